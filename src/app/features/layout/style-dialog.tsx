import { useDialogs } from '../../ui/dialog-store';
import { StyleEditor } from './style-editor';

export default function StyleDialog() {
  return <StyleEditor initialPattern="" onClose={useDialogs().close} />;
}
