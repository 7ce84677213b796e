import type { Run } from '../../../protocol/history';
import type { Span } from '../../../time/span';
import { useSessions } from '../../session/session-manager';
import { useUrlParams } from '../../session/url-params';
import { useDialogs } from '../../ui/dialog-store';
import type { JobControl } from '../../ui/job';
import { useWorkspace } from '../../workspace/workspace';
import { explainFailure } from './explain-failure';
import type { HistoryServer } from './history-server';
import type { ListEntry } from './list-entries';
import { openRange, openRun } from './open-history';
import { useRunEdits } from './use-run-edits';

/** Returns what the list can do with the server's runs. Each edit ends with `refresh`, and rejects with user text. */
export function useRunActions(server: HistoryServer | undefined, refresh: () => Promise<void>) {
  const sessions = useSessions();
  const workspace = useWorkspace();
  const dialogs = useDialogs();
  const { vehicles } = useUrlParams();
  const { queue } = useRunEdits();
  if (!server) return undefined;
  const services = { sessions, workspace, server };
  const client = server.relay?.status.canWrite ? server.relay.client : undefined;
  const finishEdit = (request: Promise<unknown>, subject: string) => request.then(refresh, explainFailure(subject));
  return {
    toEntry: (run: Run): ListEntry => ({
      run,
      id: run.id,
      name: run.name,
      fromUs: run.fromUs,
      toUs: run.toUs,
      origin: server.label,
      vehicles: [run.vehicle],
      isRecording: run.isOpen,
      open: ({ signal }, mode) =>
        openRun(services, run.id, signal, mode).then(dialogs.close, explainFailure('The run could not be opened')),
      rename:
        client &&
        ((name, previousName) =>
          finishEdit(
            queue!.saveEdit(client, run.id, { name, previous: { name: previousName } }),
            'The name was not saved',
          )),
      remove: client && (() => finishEdit(client.deleteRun(run.id), 'The run was not deleted')),
    }),
    /** Opens `range` of the vehicles in the page's URL and `vehicle`, or of all if the URL names none. */
    openRange(range: Span, vehicle: string | undefined, { signal }: JobControl): Promise<void> {
      const ids = vehicles.length > 0 && vehicle ? [...new Set([vehicle, ...vehicles])] : vehicles;
      return openRange(services, range, ids, signal).then(() => {
        if (vehicle) sessions.active.getState().vehicleSelection.setState({ selected: vehicle });
        dialogs.close();
      }, explainFailure('The range could not be opened'));
    },
    mergeRuns: client && ((ids: string[]) => finishEdit(client.mergeRuns(ids), 'The runs were not merged')),
    startRun: client && ((vehicle: string) => finishEdit(client.startRun(vehicle), 'No run was started')),
  };
}
