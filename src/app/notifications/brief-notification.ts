import type { NotificationStore, UserNotification } from './notification-store';

const DISPLAY_DURATION_MS = 8_000;

/** Shows the result of an action, and dismisses it after `DISPLAY_DURATION_MS` unless it has been replaced. */
export function showBriefNotification(notifications: NotificationStore, notification: UserNotification): void {
  notifications.show(notification);
  setTimeout(() => {
    if (notifications.getState().notifications.includes(notification)) notifications.dismiss(notification.id);
  }, DISPLAY_DURATION_MS);
}
