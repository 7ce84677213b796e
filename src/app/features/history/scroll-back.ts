/** Continues the live view into the server's history, and back. */
import { subtractSpans } from '../../../time/interval-set';
import { intersectSpans, type Span } from '../../../time/span';
import { MINUTE_US, SECOND_US } from '../../../time/units';
import { getErrorMessage } from '../../../util/errors';
import type { AppServices } from '../../extension-api/feature';
import { MAX_HISTORY_US } from '../../session/retention';
import type { Session } from '../../session/session';
import { getVehicleCoverage } from '../../session/trace-coverage';
import type { HistoryServer } from './history-server';
import type { HistoryStore } from './history-store';

/** The live session fetches everything from the view to the present, so it is used only this far back. */
const MAX_LIVE_BACKFILL_US = 10 * MINUTE_US;
/** A shorter span that the live session lacks is not worth changing the session for. */
const MIN_ABSENT_US = 2 * SECOND_US;
/** The session changes once the view has been still for this long, since that ends a gesture in progress. */
const DEBOUNCE_MS = 250;
const NOTIFICATION_ID = 'scroll back';

/** Whether part of `span` is in the server's history, and is neither in the live session nor near enough to backfill. */
function needsHistory(live: Session, server: HistoryServer, span: Span): boolean {
  const { coverage, reducedHistoryUs = MAX_HISTORY_US } = live.telemetry.getState();
  const { vehicles } = live.vehicleSelection.getState();
  const backfillUs = Math.max(live.view.getState().windowUs, Math.min(MAX_LIVE_BACKFILL_US, reducedHistoryUs));
  return server.getVehicleRanges().some(({ id, fromUs }) => {
    const oldPart = vehicles.includes(id) && intersectSpans(span, { fromUs, toUs: live.source.nowUs() - backfillUs });
    const absentSpans = oldPart ? subtractSpans(oldPart, getVehicleCoverage(id, coverage)) : [];
    return absentSpans.some(
      (absent) => absent.toUs - absent.fromUs >= Math.min(MIN_ABSENT_US, (span.toUs - span.fromUs) / 2),
    );
  });
}

function copyView(source: Session, target: Session): void {
  const { pausedSpan, cursorUs, referenceUs, highlight } = source.view.getState();
  target.vehicleSelection.setState({ selected: source.vehicleSelection.getState().selected });
  if (pausedSpan) target.view.showSpan(pausedSpan);
  target.view.setState({ cursorUs, referenceUs, highlight });
}

/** Returns a range of up to `maxScrollBackUs` around `span`. It ends at the present if that is near enough. */
function selectRange(live: Session, server: HistoryServer, span: Span): Span {
  const { vehicles } = live.vehicleSelection.getState();
  const oldestUs = Math.min(
    ...server.getVehicleRanges().flatMap(({ id, fromUs }) => (vehicles.includes(id) ? fromUs : [])),
  );
  const toUs = Math.min(live.source.nowUs(), span.toUs + server.maxScrollBackUs / 2);
  return { fromUs: Math.max(oldestUs, Math.min(span.fromUs, toUs - server.maxScrollBackUs)), toUs };
}

export function continueIntoHistory(
  { sessions, notifications }: Pick<AppServices, 'sessions' | 'notifications'>,
  store: HistoryStore,
): void {
  const { live } = sessions;
  let timer: ReturnType<typeof setTimeout> | undefined;
  /** Set from the first view that needs history until that is on screen. It stops the live session's own request. */
  let transition: { endDeferral(): void; controller?: AbortController } | undefined;
  let lastErrorText = '';
  const endTransition = () => {
    transition?.controller?.abort();
    transition?.endDeferral();
    transition = undefined;
  };

  const watchForReturn = (session: Session, server: HistoryServer) =>
    session.view.subscribe(({ pausedSpan }, previous) => {
      if (pausedSpan === previous.pausedSpan || session.closeSignal.aborted) return;
      clearTimeout(timer);
      if (!pausedSpan) return sessions.activate(live);
      timer = setTimeout(() => {
        const isRecent = pausedSpan.fromUs >= live.source.nowUs() - MAX_HISTORY_US;
        if (session.closeSignal.aborted || !isRecent || needsHistory(live, server, pausedSpan)) return;
        copyView(session, live);
        sessions.activate(live);
      }, DEBOUNCE_MS);
    });

  const showHistory = async (server: HistoryServer, signal: AbortSignal) => {
    const { vehicles } = live.vehicleSelection.getState();
    const range = selectRange(live, server, live.view.getSpan());
    try {
      const options = { name: vehicles.join(', '), vehicles, range, continuesLive: true };
      const { createServerSession } = await import('./open-history');
      const session = await createServerSession({ sessions, server }, options, signal);
      if (signal.aborted || sessions.active.getState() !== live) session.close();
      else {
        copyView(live, session);
        watchForReturn(session, server);
        session.closeSignal.addEventListener('abort', session.view.pause);
        sessions.activate(session);
        notifications.dismiss(NOTIFICATION_ID);
        lastErrorText = '';
        live.view.goLive();
      }
    } catch (error) {
      if (signal.aborted) return;
      const text = `Earlier history could not be loaded: ${getErrorMessage(error)}.`;
      if (text !== lastErrorText) notifications.show({ id: NOTIFICATION_ID, text });
      lastErrorText = text;
      live.subscriptions.requestRange(live.view.getSpan());
    }
    if (!signal.aborted) endTransition();
  };

  live.view.subscribe(({ pausedSpan }, previous) => {
    if (pausedSpan === previous.pausedSpan || sessions.active.getState() !== live) return;
    const { server } = store.getState();
    clearTimeout(timer);
    if (!pausedSpan || !server || !needsHistory(live, server, pausedSpan)) {
      if (transition && pausedSpan) live.subscriptions.requestRange(pausedSpan);
      return endTransition();
    }
    transition?.controller?.abort();
    const controller = new AbortController();
    transition = { endDeferral: transition?.endDeferral ?? live.subscriptions.defer(), controller };
    timer = setTimeout(() => void showHistory(server, controller.signal), DEBOUNCE_MS);
  });
}
