import type { HistoryStatus } from '../../../protocol/history';
import type { NotificationStore } from '../../notifications/notification-store';

const toNotificationId = (code: string): string => `disk history ${code}`;

/** Returns a function that shows the relay's current warnings. One that the user dismissed returns only if it recurs. */
export function createWarningReporter(notifications: NotificationStore): (warnings: HistoryStatus['warnings']) => void {
  let activeIds = new Set<string>();
  return (warnings) => {
    const ids = new Set(warnings.map(({ code }) => toNotificationId(code)));
    for (const id of activeIds) if (!ids.has(id)) notifications.dismiss(id);
    for (const { code, message: text } of warnings) {
      const id = toNotificationId(code);
      const shown = notifications.getState().notifications.find((notification) => notification.id === id);
      if (shown ? shown.text !== text : !activeIds.has(id)) notifications.show({ id, text });
    }
    activeIds = ids;
  };
}
