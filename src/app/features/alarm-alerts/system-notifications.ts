import * as v from 'valibot';
import { StorageItem } from '../../storage/storage-item';
import type { Alert } from './alert-scheduler';

export const enabledStorage = new StorageItem('pitwall.alarm-notifications.v1', v.boolean());

const isSupported = (): boolean => 'Notification' in window && window.isSecureContext;

export function areNotificationsEnabled(): boolean {
  return isSupported() && Notification.permission === 'granted' && enabledStorage.read() === true;
}

/** Call it only on a user's action. Resolves to why the browser does not allow notifications, if it does not. */
export async function requestNotificationPermission(): Promise<string | undefined> {
  if (!window.isSecureContext) return 'The browser allows notifications only on an https:// address or on localhost.';
  if (!isSupported()) return 'This browser has no notifications.';
  if ((await Notification.requestPermission()) === 'granted') return undefined;
  return 'The browser blocks notifications for this site. Allow them in its site settings, and try again.';
}

/** Throws in a browser that allows only a service worker to show one. The tag merges those of several tabs. */
export function showSystemNotification({ key, vehicle, summary: { name, severity, events } }: Alert): Notification {
  const notification = new Notification(`${name} on ${vehicle}`, {
    body: [severity.toUpperCase(), events[0]?.signal].filter(Boolean).join(' · '),
    tag: key,
    requireInteraction: severity === 'critical',
  });
  notification.onclick = () => {
    window.focus();
    notification.close();
  };
  return notification;
}
