import { Eye } from 'lucide-react';
import { useStore } from 'zustand';
import { useTeam } from '../../storage/use-team';
import { useDialogs } from '../../ui/dialog-store';
import { openTeamDialog } from './open-team-dialog';

/** Says that this screen may only read, before its user makes a change that would not be shared. */
export default function ReadOnlyStatus() {
  const dialogs = useDialogs();
  const isReadOnly = useStore(useTeam()!.status, ({ writeError }) => writeError !== undefined);
  if (!isReadOnly) return null;
  return (
    <button
      type="button"
      className="button"
      title="Your changes stay on this screen"
      onClick={() => openTeamDialog(dialogs)}
    >
      <Eye size="1em" aria-hidden /> Read-only
    </button>
  );
}
