/** Writes queued notifications as one message of plain text. */
import type { Severity } from '../../../analysis/definitions';
import { MS_US, SECOND_US } from '../../../time/units';
import {
  type AlarmNotification,
  countOccurrences,
  mergeNotifications,
  type NotificationQueue,
  SEVERITY_RANKS,
} from './notification-queue';

/** With the summary line, this is within Discord's 2,000 characters and, in any script, ntfy's 4,096 bytes. */
const MAX_TEXT_LENGTH = 1_250;
const MAX_FIELD_LENGTH = 80;

export interface WebhookMessage {
  text: string;
  /** The highest severity among the alarms that started, if any did. */
  severity: Severity | undefined;
}

/** Makes a user's text a short part of one line. */
function formatField(text: string): string {
  const line = text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, ' ');
  return (line.length > MAX_FIELD_LENGTH ? `${line.slice(0, MAX_FIELD_LENGTH - 1)}…` : line).toWellFormed();
}

/** A message may be delivered days late, so a time has its date and zone. */
function formatTime(atUs: number): string {
  return new Date(atUs / MS_US).toLocaleString('en-GB', {
    day: 'numeric',
    month: 'short',
    hour: '2-digit',
    minute: '2-digit',
    second: '2-digit',
    timeZoneName: 'short',
  });
}

function formatLine({ kind, alarm, unit, count, firstUs, atUs }: AlarmNotification): string {
  const { vehicle, name, signal, severity, peak, startUs } = alarm;
  const value = peak === undefined ? '' : `${Number(peak.toPrecision(7))} ${formatField(unit)}`.trim();
  const author = formatField(alarm.acknowledgement?.author ?? '');
  const [label, ...details] = {
    start: [severity.toUpperCase(), value, alarm.isLate && 'data arrived late'],
    end: [
      `Ended (${severity})`,
      value && `peak ${value}`,
      `lasted ${((atUs - startUs) / SECOND_US).toFixed(1)} s`,
      alarm.hasGap && 'some data is missing',
    ],
    acknowledgement: [`Acknowledged (${severity})`, author && `by ${author}`],
    cancellation: [`No longer checked (${severity})`, 'its rule was removed or disabled'],
  }[kind];
  const subject = `${formatField(name)} on ${formatField(vehicle)}`;
  const time = `${count > 1 ? `${count} times from ${formatTime(firstUs)} to` : 'at'} ${formatTime(atUs)}`;
  const lastDetails = details.filter(Boolean).join(', ');
  const detailText = count > 1 && lastDetails ? `last: ${lastDetails}` : lastDetails;
  return `${label}: ${[subject, formatField(signal), time, detailText].filter(Boolean).join(' · ')}`;
}

/** Repeats are merged into one line. If the lines do not fit, the most severe and newest are kept, and the rest counted. */
export function createMessage(queue: NotificationQueue): WebhookMessage {
  const notifications = mergeNotifications(queue.notifications);
  const getRank = ({ alarm }: AlarmNotification) => SEVERITY_RANKS[alarm.severity];
  const byPriority = notifications.toReversed().sort((a, b) => getRank(b) - getRank(a));
  const linesByNotification = new Map<AlarmNotification, string>();
  let length = 0;
  let omittedCount = countOccurrences(queue);
  for (const notification of byPriority) {
    const line = formatLine(notification);
    length += line.length + 1;
    if (length > MAX_TEXT_LENGTH) break;
    linesByNotification.set(notification, line);
    omittedCount -= notification.count;
  }
  const lines = notifications.flatMap((notification) => linesByNotification.get(notification) ?? []);
  if (omittedCount > 0) lines.push(`And ${omittedCount} more. See the alarm log in Pitwall.`);
  return { text: lines.join('\n'), severity: byPriority.find(({ kind }) => kind === 'start')?.alarm.severity };
}
