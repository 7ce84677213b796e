import { useDialogs } from '../../ui/dialog-store';
import { Modal } from '../../ui/modal';
import { SourcesView } from './sources-view';

export default function SourcesDialog() {
  return (
    <Modal title="Sources" isWide onClose={useDialogs().close}>
      <SourcesView />
    </Modal>
  );
}
