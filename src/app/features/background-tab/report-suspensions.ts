import * as v from 'valibot';
import { MS_US } from '../../../time/units';
import type { NotificationStore } from '../../notifications/notification-store';
import type { Session } from '../../session/session';
import { StorageItem } from '../../storage/storage-item';
import { formatDuration, formatTimeOfDay } from '../../ui/format';

/** A discarded page gets no event, so a hidden page stores the time at this interval. */
const HEARTBEAT_INTERVAL_MS = 2_000;

/** A moment on the viewer's clock, which measures the suspension, and on the shared axis, which the charts show. */
const HeartbeatSchema = v.object({ wallClockMs: v.number(), atUs: v.number() });
type Heartbeat = v.InferOutput<typeof HeartbeatSchema>;

const heartbeatStorage = new StorageItem('pitwall.heartbeat.v1', HeartbeatSchema, 'sessionStorage');

function describeSuspension({ wallClockMs, atUs }: Heartbeat): string {
  const durationUs = Math.max(0, Date.now() - wallClockMs) * MS_US;
  return ` from ${formatTimeOfDay(atUs)} to ${formatTimeOfDay(atUs + durationUs)} (${formatDuration(durationUs)})`;
}

/** Tells the user when the browser has frozen or discarded the page. */
export function reportSuspensions({ source, ticks, closeSignal }: Session, notifications: NotificationStore): void {
  let lastHeartbeat = heartbeatStorage.read();
  const writeHeartbeat = () => {
    lastHeartbeat = { wallClockMs: Date.now(), atUs: source.nowUs() || Date.now() * MS_US };
    heartbeatStorage.write(lastHeartbeat);
  };
  const showNotification = (verb: string) =>
    notifications.show({
      id: 'suspension',
      text: `The browser ${verb} this tab${lastHeartbeat ? describeSuspension(lastHeartbeat) : ''}, which stopped alarms and recording. Pitwall fetches and checks what the server still has. Keep the tab visible to prevent this.`,
    });
  if ('wasDiscarded' in document && document.wasDiscarded) showNotification('unloaded');
  for (const type of ['visibilitychange', 'freeze'])
    document.addEventListener(type, writeHeartbeat, { signal: closeSignal });
  document.addEventListener('resume', () => showNotification('froze'), { signal: closeSignal });
  ticks.subscribe(() => {
    if (document.hidden && Math.abs(Date.now() - (lastHeartbeat?.wallClockMs ?? 0)) >= HEARTBEAT_INTERVAL_MS)
      writeHeartbeat();
  });
}
