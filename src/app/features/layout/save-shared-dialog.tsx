import { useDialogs } from '../../ui/dialog-store';
import { Modal } from '../../ui/modal';
import { useWorkspace } from '../../workspace/workspace';
import { ImportModeChooser } from './import-mode';
import './dialogs.css';
import { omitTemporaryPages } from '../../workspace/edits';

export default function SaveSharedDialog() {
  const workspace = useWorkspace();
  const dialogs = useDialogs();
  const { layout, transientLayout } = workspace.getState();
  if (!transientLayout) return null;
  const returnToSavedLayout = () => {
    dialogs.close();
    transientLayout.switchToSaved((savedLayout) => savedLayout);
  };
  return (
    <Modal title="Keep these pages" onClose={dialogs.close}>
      <div className="form">
        <p className="dialog-text">
          These pages came with the {transientLayout.origin}, and last until this tab is closed. Your saved layout is
          unchanged.
        </p>
        <ImportModeChooser layout={omitTemporaryPages(layout)} applyEdit={transientLayout.switchToSaved}>
          <button type="button" className="button" onClick={returnToSavedLayout}>
            Back to my layout
          </button>
        </ImportModeChooser>
      </div>
    </Modal>
  );
}
