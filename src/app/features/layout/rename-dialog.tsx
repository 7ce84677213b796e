import { type FormEvent, useState } from 'react';
import { useDialogs } from '../../ui/dialog-store';
import { TextField } from '../../ui/fields';
import { Modal } from '../../ui/modal';
import { updatePage } from '../../workspace/edits';
import type { Page } from '../../workspace/schema';
import { useWorkspace } from '../../workspace/workspace';

export default function RenameDialog({ page }: { page: Page }) {
  const workspace = useWorkspace();
  const dialogs = useDialogs();
  const [name, setName] = useState(page.name);
  const handleSubmit = (event: FormEvent) => {
    event.preventDefault();
    workspace.edit((layout) => updatePage(layout, page.id, (current) => ({ ...current, name: name.trim() })));
    dialogs.close();
  };
  return (
    <Modal title="Rename the page" onClose={dialogs.close}>
      <form className="form" onSubmit={handleSubmit}>
        <TextField label="Name" value={name} onChange={setName} />
        <div className="row actions">
          <button type="submit" className="button primary" disabled={name.trim() === ''}>
            Rename
          </button>
        </div>
      </form>
    </Modal>
  );
}
