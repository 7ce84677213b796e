import { useDialogs } from '../../ui/dialog-store';
import { Modal } from '../../ui/modal';
import { ConnectForm } from './connect-form';

export default function ConnectDialog() {
  return (
    <Modal title="Connection" onClose={useDialogs().close}>
      <ConnectForm />
    </Modal>
  );
}
