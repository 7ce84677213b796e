import { useCommands } from '../../commands/use-commands';
import { defineFeature } from '../../extension-api/feature';
import { useTeam } from '../../storage/use-team';
import { useDialogs } from '../../ui/dialog-store';
import { useIsKiosk } from '../../ui/display-store';
import { lazy } from '../../ui/lazy';

const WallsDialog = lazy(() => import('./walls-dialog'));

function WallCommands() {
  const dialogs = useDialogs();
  useCommands([{ id: 'walls', label: 'Connected walls', group: 'Team', run: () => dialogs.open(<WallsDialog />) }]);
  return null;
}

function WallCommandsOnLaptop() {
  const isKiosk = useIsKiosk();
  return useTeam() && !isKiosk && <WallCommands />;
}

export const wallsFeature = defineFeature({ id: 'walls', slots: { background: WallCommandsOnLaptop } });
