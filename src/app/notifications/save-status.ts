import type { NotificationStore } from './notification-store';

/** Returns a callback that shows a notice while `subject`, a plural noun phrase, cannot be saved. */
export function createSaveStatusReporter(
  notifications: NotificationStore,
  subject: string,
): (isSaved: boolean) => void {
  const id = `unsaved ${subject}`;
  const text = `The latest ${subject} may be lost on a reload, because this browser's storage is full or blocked.`;
  return (isSaved) => (isSaved ? notifications.dismiss(id) : notifications.show({ id, text }));
}
