import { createStore, type StoreApi } from 'zustand/vanilla';
import { createServiceContext } from '../ui/service-context';

/** A message that is shown under the toolbar until the user or its sender dismisses it. */
export interface UserNotification {
  id: string;
  text: string;
  action?: { label: string; run(): void };
  /** A kiosk counts a collapsed notification in its bar, and does not show the text. */
  isCollapsed?: boolean;
}

export interface NotificationStore extends StoreApi<{ notifications: readonly UserNotification[] }> {
  /** Replaces any notification with the same `id`. */
  show(notification: UserNotification): void;
  dismiss(id: string): void;
}

export function createNotificationStore(): NotificationStore {
  const store = createStore<{ notifications: readonly UserNotification[] }>(() => ({ notifications: [] }));
  const listOthers = (id: string) => store.getState().notifications.filter((notification) => notification.id !== id);
  return {
    ...store,
    show: (notification) => store.setState({ notifications: [...listOthers(notification.id), notification] }),
    dismiss: (id) => store.setState({ notifications: listOthers(id) }),
  };
}

export const [provideNotifications, useNotifications] = createServiceContext<NotificationStore>('NotificationStore');
