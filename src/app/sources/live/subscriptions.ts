import type { Subscription } from '../../../client/types';
import { SECOND_US } from '../../../time/units';
import { isEqual } from '../../../util/equality';
import { getErrorMessage } from '../../../util/errors';
import type { NotificationStore } from '../../notifications/notification-store';
import type { Session } from '../../session/session';
import type { LiveSource } from './live-source';

/** While the user pans or zooms, history is requested only after the view has been still for this long. */
const RANGE_DEBOUNCE_MS = 150;
const NOTIFICATION_ID = 'subscription';

/** Subscribes the live source to the registry's patterns for the followed vehicles, and requests the visible range. */
export function syncSubscriptions(
  { source, subscriptions, telemetry, vehicleSelection, view }: Session<LiveSource>,
  notifications: NotificationStore,
): void {
  let lastSubscriptions: Subscription[] | undefined;
  /** Once set, signals are also subscribed by name, which exempts them from the limit and backfills them. */
  let isSignalLimitReached = false;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const requestVisibleRange = () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      const { fromUs, toUs } = view.getSpan();
      const nowUs = source.nowUs();
      // The live stream delivers the last second. Until the clock is known, the client requests its first window itself.
      if (nowUs > 0 && !subscriptions.isDeferred)
        subscriptions.requestRange({ fromUs, toUs: Math.min(toUs, nowUs - SECOND_US) });
    }, RANGE_DEBOUNCE_MS);
  };
  const updateSubscriptions = () => {
    if (subscriptions.isDeferred) return;
    const patterns = subscriptions.getPatterns(isSignalLimitReached);
    const nextSubscriptions = vehicleSelection.getState().vehicles.map((vehicle) => ({ vehicle, patterns }));
    if (isEqual(nextSubscriptions, lastSubscriptions)) return;
    lastSubscriptions = nextSubscriptions;
    source.subscribe(patterns.length > 0 ? nextSubscriptions : []).then(
      () => notifications.dismiss(NOTIFICATION_ID),
      (error: unknown) => {
        const text = `Newly added signals are not being received: ${getErrorMessage(error)}.`;
        notifications.show({ id: NOTIFICATION_ID, text });
      },
    );
    requestVisibleRange();
  };
  subscriptions.changes.subscribe(updateSubscriptions);
  vehicleSelection.subscribe(updateSubscriptions);
  telemetry.subscribe(({ connection }) => {
    if (isSignalLimitReached || !connection.vehicles.some(({ signalLimitWarning }) => signalLimitWarning)) return;
    isSignalLimitReached = true;
    updateSubscriptions();
  });
  view.subscribe(({ pausedSpan, windowUs }, previous) => {
    if (!subscriptions.isDeferred && (pausedSpan !== previous.pausedSpan || windowUs !== previous.windowUs))
      requestVisibleRange();
  });
  updateSubscriptions();
}
