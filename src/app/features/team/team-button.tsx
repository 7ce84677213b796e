import { CloudOff, Users } from 'lucide-react';
import { useStore } from 'zustand';
import { useCommands } from '../../commands/use-commands';
import { useTeam } from '../../storage/use-team';
import { useDialogs } from '../../ui/dialog-store';
import { IconButton } from '../../ui/icon-button';
import { useShowToEveryone } from './moments';
import { openTeamDialog } from './open-team-dialog';
import './team.css';

export default function TeamButton() {
  const dialogs = useDialogs();
  const isOffline = useStore(useTeam()!.status, ({ connection }) => connection === 'offline');
  const showToEveryone = useShowToEveryone();
  const openDialog = () => openTeamDialog(dialogs);
  useCommands([
    { id: 'team', label: 'Team', group: 'Team', run: openDialog },
    { id: 'show-to-everyone', label: 'Show this to everyone', group: 'Team', run: showToEveryone },
  ]);
  return (
    <IconButton
      icon={isOffline ? CloudOff : Users}
      label={isOffline ? 'Team (offline)' : 'Team'}
      className={isOffline ? 'team-warning' : ''}
      onClick={openDialog}
    />
  );
}
