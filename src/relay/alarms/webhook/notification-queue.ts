import * as v from 'valibot';
import { getAlarmKey, LoggedAlarmSchema } from '../../../protocol/alarms';

export const MAX_QUEUE_LENGTH = 500;

const NotificationSchema = v.object({
  /** `cancellation`: the alarm was active when its rule was removed or disabled. */
  kind: v.picklist(['start', 'end', 'acknowledgement', 'cancellation']),
  alarm: LoggedAlarmSchema,
  unit: v.string(),
  /** It stands for `count` occurrences from `firstUs` to `atUs`, and `alarm` is that of the last. */
  count: v.number(),
  firstUs: v.number(),
  atUs: v.number(),
  /** Whether it follows a gap in this relay's ingest, so that another replica may have seen it earlier. */
  isAfterGap: v.boolean(),
});

/** The stored form of the queue. The keys must not change. */
export const NotificationQueueSchema = v.object({
  notifications: v.array(NotificationSchema),
  /** The number of occurrences that did not fit, which are reported only as a count. */
  overflowCount: v.number(),
});

export type AlarmNotification = v.InferOutput<typeof NotificationSchema>;
export type NotificationKind = AlarmNotification['kind'];
export type NotificationQueue = v.InferOutput<typeof NotificationQueueSchema>;

export const SEVERITY_RANKS = { info: 0, warning: 1, critical: 2 } as const;

export const getNotificationKey = ({ kind, alarm }: Pick<AlarmNotification, 'kind' | 'alarm'>): string =>
  `${kind} ${getAlarmKey(alarm)}`;

export const countOccurrences = ({ notifications, overflowCount }: NotificationQueue): number =>
  notifications.reduce((sum, { count }) => sum + count, overflowCount);

/** Merges the notifications that have the same kind, rule and signal, and sorts the result by time. */
export function mergeNotifications(notifications: readonly AlarmNotification[]): AlarmNotification[] {
  const merged = new Map<string, AlarmNotification>();
  for (const notification of notifications) {
    const key = getNotificationKey(notification);
    const other = merged.get(key);
    const latest = other && other.atUs > notification.atUs ? other : notification;
    const firstUs = Math.min(notification.firstUs, other?.firstUs ?? Number.POSITIVE_INFINITY);
    merged.set(key, { ...latest, firstUs, count: notification.count + (other?.count ?? 0) });
  }
  return [...merged.values()].sort((a, b) => a.atUs - b.atUs);
}

/** Bounds `queue`, and preserves its count of occurrences. The most severe and newest notifications retain their details. */
export function compactQueue(queue: NotificationQueue): NotificationQueue {
  if (queue.notifications.length <= MAX_QUEUE_LENGTH) return queue;
  const merged = mergeNotifications(queue.notifications);
  merged.sort((a, b) => SEVERITY_RANKS[a.alarm.severity] - SEVERITY_RANKS[b.alarm.severity]);
  const removed = merged.splice(0, merged.length - 0.8 * MAX_QUEUE_LENGTH);
  return { notifications: merged, overflowCount: countOccurrences({ ...queue, notifications: removed }) };
}
