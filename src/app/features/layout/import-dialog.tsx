import { useId, useState } from 'react';
import { useDialogs } from '../../ui/dialog-store';
import { Modal } from '../../ui/modal';
import { useWorkspace } from '../../workspace/workspace';
import { ImportModeChooser } from './import-mode';
import './dialogs.css';
import type { Layout } from '../../workspace/schema';
import { readLayoutFile } from './layout-file';

export default function ImportDialog() {
  const workspace = useWorkspace();
  const dialogs = useDialogs();
  const id = useId();
  const [result, setResult] = useState<{ layout?: Layout; error?: string }>({});
  const openFile = (file: File | undefined) => {
    setResult({});
    if (!file) return;
    readLayoutFile(file).then(
      (layout) => setResult({ layout }),
      ({ message }: Error) =>
        setResult({ error: `${file.name} can't be opened: ${message}. Your layout is unchanged.` }),
    );
  };
  return (
    <Modal title="Open a layout file" onClose={dialogs.close}>
      <div className="form">
        <div className="field">
          <label htmlFor={id}>Layout file</label>
          <input
            id={id}
            className="layout-file"
            type="file"
            accept=".json,application/json"
            onChange={({ target }) => openFile(target.files?.[0])}
          />
          <p className="hint">Nothing changes until you choose to add it or to replace yours.</p>
        </div>
        {result.error && (
          <p className="error" role="alert">
            {result.error}
          </p>
        )}
        {result.layout && (
          <ImportModeChooser
            layout={result.layout}
            applyEdit={workspace.getState().transientLayout?.switchToSaved ?? workspace.edit}
          />
        )}
      </div>
    </Modal>
  );
}
