import { getErrorMessage } from '../../util/errors';
import type { NotificationStore } from './notification-store';

/** Shows an error that no other code handles. The browser also writes it to the console, with its stack. */
export function showUnexpectedError(notifications: NotificationStore, error: unknown): void {
  notifications.show({
    id: 'unexpected-error',
    text: `Part of Pitwall failed, so this page may be incomplete: ${getErrorMessage(error)}`,
    action: { label: 'Reload', run: () => location.reload() },
  });
}
