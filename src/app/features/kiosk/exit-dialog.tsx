import { useDialogs } from '../../ui/dialog-store';
import { Modal } from '../../ui/modal';

/** Asks before leaving kiosk mode, so that an accidental touch cannot leave it. */
export default function ExitDialog({ onExit }: { onExit(): void }) {
  const dialogs = useDialogs();
  const confirmExit = () => {
    dialogs.close();
    onExit();
  };
  return (
    <Modal title="Leave the wall?" onClose={dialogs.close}>
      <div className="form">
        <p className="hint">This screen will show the toolbar, and will no longer return to live by itself.</p>
        <div className="row actions">
          <button type="button" className="button" onClick={dialogs.close}>
            Stay
          </button>
          <button type="button" className="button primary" onClick={confirmExit}>
            Leave
          </button>
        </div>
      </div>
    </Modal>
  );
}
