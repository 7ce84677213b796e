import type { RunSetup } from '../../../analysis/setup/run-setups';
import { RelayHistoryClient } from '../../../client/servers/relay/history-client';
import { getErrorMessage } from '../../../util/errors';
import type { NotificationStore } from '../../notifications/notification-store';
import { createSaveStatusReporter } from '../../notifications/save-status';
import type { Session } from '../../session/session';
import type { TeamClient } from '../../storage/team-client';
import { sleep } from '../../ui/sleep';
import { syncBrowserSetups } from './browser-setups';
import { syncRelaySetups } from './relay-setups';
import { fromRecordedSetups, toRecordedSetups } from './stored-setups';

const RETRY_INTERVAL_MS = 1_000;
/** A gateway may forward Mapache's streams, and fail every other request. */
const MAX_CATALOGUE_ATTEMPTS = 3;

/** Resolves with undefined if the server of `live` stores no set-up notes. It retries until `session` closes. */
async function findRelay(session: Session, { source, telemetry }: Session, team: TeamClient | undefined) {
  const getAuthor = () => team?.status.getState().author;
  const client = new RelayHistoryClient({ baseUrl: source.name, token: source.token, getAuthor });
  for (let attemptCount = 0; !session.closeSignal.aborted; await sleep(RETRY_INTERVAL_MS)) {
    const { hasCatalogue } = telemetry.getState();
    if (hasCatalogue === false) break;
    if (hasCatalogue === undefined && (source.nowUs() === 0 || ++attemptCount <= MAX_CATALOGUE_ATTEMPTS || team))
      continue;
    try {
      const status = await client.fetchStatus(session.closeSignal);
      return status && status.storage !== 'none' ? { client, status } : undefined;
    } catch (error) {
      if (!hasCatalogue) break;
      session.analysis.setState({ setup: { error: getErrorMessage(error) } });
    }
  }
  return undefined;
}

/** Publishes the set-up notes of `session` to its analysis store, and stores them with its recording. */
export async function loadSetup(
  session: Session,
  live: Session,
  notifications: NotificationStore,
  team: TeamClient | undefined,
): Promise<void> {
  let recorded: readonly RunSetup[] = [];
  session.persistedState.register('setup', {
    save: () => toRecordedSetups(session.analysis.getState().setup?.runs ?? recorded),
    restore(stored) {
      recorded = fromRecordedSetups(stored);
    },
  });
  const isFromServer = session.source.storageKey === undefined;
  const relay = isFromServer ? await findRelay(session, live, team) : undefined;
  if (session.closeSignal.aborted) return;
  if (relay) return syncRelaySetups(session, live, relay.client, relay.status, team);
  const reportSaveStatus = createSaveStatusReporter(notifications, 'set-up notes');
  syncBrowserSetups(session, isFromServer ? live.source.name : undefined, recorded, reportSaveStatus);
}
