import { ListPlus } from 'lucide-react';
import { useStore } from 'zustand';
import { getErrorMessage } from '../../../util/errors';
import { useCommands } from '../../commands/use-commands';
import { useNotifications } from '../../notifications/notification-store';
import { useLiveSession } from '../../session/session-manager';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import { useDialogs } from '../../ui/dialog-store';
import { IconButton } from '../../ui/icon-button';
import { lazy } from '../../ui/lazy';
import { useHistory } from './history-store';

const RunDialog = lazy(() => import('./run-dialog'));

const NOTIFICATION_ID = 'new run';

/** Starts a run of the selected vehicle, and offers to name it. */
export default function NewRunButton() {
  const history = useHistory();
  const dialogs = useDialogs();
  const notifications = useNotifications();
  const vehicle = useStore(useLiveSession().vehicleSelection, getSelectedVehicle);
  const startRun = async () => {
    const client = history.getState().server?.relay?.client;
    if (!client || !vehicle) return;
    try {
      const run = await client.startRun(vehicle);
      const editDetails = () => {
        notifications.dismiss(NOTIFICATION_ID);
        dialogs.open(<RunDialog initialRun={run} />);
      };
      const action = { label: 'Name it', run: editDetails };
      notifications.show({ id: NOTIFICATION_ID, text: `A new run of ${vehicle} has started.`, action });
    } catch (error) {
      notifications.show({ id: NOTIFICATION_ID, text: `No run was started: ${getErrorMessage(error)}.` });
    }
  };
  const label = 'Start a new run';
  useCommands([{ id: 'new-run', label, group: 'Files', run: () => void startRun() }]);
  return <IconButton icon={ListPlus} label={label} onClick={() => void startRun()} />;
}
