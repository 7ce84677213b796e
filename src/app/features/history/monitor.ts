/** The part of the history feature that runs in the background, once the server has responded. */
import { createErrorLogger, getErrorMessage } from '../../../util/errors';
import type { AppServices } from '../../extension-api/feature';
import type { Session } from '../../session/session';
import { createWebStorageBackend } from '../../storage/web-storage-backend';
import { sleep } from '../../ui/sleep';
import { createLiveLapReporter } from './best-laps';
import { createWarningReporter } from './disk-warnings';
import type { HistoryStore } from './history-store';
import { createMapacheServer } from './mapache-server';
import { findRelayHistory } from './relay-server';
import { RunEditQueue } from './run-edit-queue';
import { continueIntoHistory } from './scroll-back';

const POLL_INTERVAL_MS = 10_000;
const RETRY_INTERVAL_MS = 2_000;
/** A gateway may forward the streams, and fail every other request. */
const CATALOGUE_TIMEOUT_MS = 3_000;
const WAIT_STEP_MS = 25;
const LINK_NOTIFICATION_ID = 'history link';

/** Opens the run or the range that the page's URL names. */
async function openLink(services: AppServices, store: HistoryStore): Promise<void> {
  const { urlParams, notifications, sessions } = services;
  const { runId, range, vehicles } = urlParams;
  const { server, hint } = store.getState();
  const signal = sessions.live.closeSignal;
  const subject = `The ${runId ? 'run' : 'range'} in the address could not be opened`;
  if (!runId && !range) return;
  notifications.dismiss(LINK_NOTIFICATION_ID);
  if (!server) return notifications.show({ id: LINK_NOTIFICATION_ID, text: `${subject}. ${hint}` });
  try {
    const { openRange, openRun } = await import('./open-history');
    if (runId) await openRun({ ...services, server }, runId, signal);
    else await openRange({ ...services, server }, range!, vehicles, signal);
  } catch (error) {
    const action = { label: 'Try again', run: () => void openLink(services, store) };
    notifications.show({ id: LINK_NOTIFICATION_ID, text: `${subject}: ${getErrorMessage(error)}.`, action });
  }
}

/** Resolves once it is known whether the server has a catalogue, which only a relay has. */
async function waitForServer({ telemetry, source, closeSignal }: Session): Promise<void> {
  let streamingMs = 0;
  while (
    telemetry.getState().hasCatalogue === undefined &&
    streamingMs < CATALOGUE_TIMEOUT_MS &&
    !closeSignal.aborted
  ) {
    await sleep(WAIT_STEP_MS);
    if (source.nowUs() > 0) streamingMs += WAIT_STEP_MS;
  }
}

/** Finds the server's history. On a relay, it then polls for disk warnings, and sends unsent edits and best laps. */
export async function monitorHistory(services: AppServices, store: HistoryStore): Promise<void> {
  const { urlParams, liveSource, notifications, sessions } = services;
  const { live } = sessions;
  const reportWarnings = createWarningReporter(notifications);
  const reportLiveLaps = createLiveLapReporter(live);
  const logStatusError = createErrorLogger('fetch the status of history');
  const logLapError = createErrorLogger('report the best lap');
  const getAuthor = () => services.team?.status.getState().author;
  const mapacheState = { server: createMapacheServer(services) };
  const editsBackend = createWebStorageBackend(`pitwall.run-edits.v1 ${urlParams.server}`);
  const runEditQueue = new RunEditQueue(editsBackend, notifications, live.closeSignal);
  store.setState({ runEditQueue });
  const getWritableClient = () => {
    const relay = store.getState().server?.relay;
    return relay?.status.canWrite && !services.display.getState().isKiosk ? relay.client : undefined;
  };
  services.team?.status.subscribe(({ connection }) => {
    const client = getWritableClient();
    if (client && connection === 'connected') void runEditQueue.flushEdits(client);
  });
  continueIntoHistory(services, store);
  await waitForServer(live);
  for (let hasResponded = false; !live.closeSignal.aborted;) {
    try {
      const { hasCatalogue } = live.telemetry.getState();
      const relay = hasCatalogue ? await findRelayHistory(urlParams.server, liveSource.token, getAuthor) : undefined;
      reportWarnings(relay?.warnings ?? []);
      store.setState(relay?.state ?? mapacheState);
      const client = relay?.state.server?.relay?.client;
      if (client) live.analysis.setState({ saveRunNotes: (id, changes) => runEditQueue.saveEdit(client, id, changes) });
      if (!hasResponded) void openLink(services, store);
      hasResponded = true;
    } catch (error) {
      logStatusError(error);
      store.setState({ hint: `The server's runs can't be listed: ${getErrorMessage(error)}. Trying again.` });
    }
    const client = getWritableClient();
    if (client) {
      await runEditQueue.flushEdits(client);
      await reportLiveLaps(client).catch(logLapError);
    }
    await sleep(hasResponded ? POLL_INTERVAL_MS : RETRY_INTERVAL_MS);
  }
}
