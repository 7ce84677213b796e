import type { DialogStore } from '../../ui/dialog-store';
import { lazy } from '../../ui/lazy';

const TeamDialog = lazy(() => import('./team-dialog'));

export function openTeamDialog(dialogs: DialogStore): void {
  dialogs.open(<TeamDialog />);
}
