import { useEffect, useState } from 'react';
import type { Severity } from '../../../analysis/definitions';
import { getErrorMessage } from '../../../util/errors';
import { useCommands } from '../../commands/use-commands';
import { useNotifications } from '../../notifications/notification-store';
import type { Session } from '../../session/session';
import { useLiveSession } from '../../session/session-manager';
import { setTitlePart } from '../../ui/tab-title';
import { type Alert, AlertScheduler, listAlerts } from './alert-scheduler';
import {
  areNotificationsEnabled,
  enabledStorage,
  requestNotificationPermission,
  showSystemNotification,
} from './system-notifications';

const VIBRATION_PATTERNS_MS: Record<Severity, number[]> = {
  info: [100],
  warning: [200, 100, 200],
  critical: [400, 100, 400, 100, 400],
};

function formatTitle([first, ...others]: readonly Alert[]): string {
  return first ? `⚠ ${first.summary.name}${others.length > 0 ? ` +${others.length}` : ''} ·` : '';
}

/** Follows the alarms of `live`, also while the page is hidden. Returns the function that stops. */
function watchAlarms(live: Session, onNotificationError: (error: unknown) => void): () => void {
  const scheduler = new AlertScheduler();
  const openNotifications = new Map<string, Notification>();
  const showAlerts = (alerts: Alert[]) => {
    setTitlePart('prefix', formatTitle(alerts));
    for (const [key, notification] of openNotifications) {
      if (alerts.some((alert) => alert.key === key)) continue;
      notification.close();
      openNotifications.delete(key);
    }
    const dueAlerts = scheduler.selectDueAlerts(alerts, performance.now());
    if (!dueAlerts[0]) return;
    // Chrome logs an error for a vibration before the first click.
    if (navigator.userActivation?.hasBeenActive)
      navigator.vibrate?.(VIBRATION_PATTERNS_MS[dueAlerts[0].summary.severity]);
    if (document.hasFocus() || !areNotificationsEnabled()) return;
    try {
      for (const alert of dueAlerts) {
        // A notification that replaces one with the same tag is silent.
        openNotifications.get(alert.key)?.close();
        openNotifications.set(alert.key, showSystemNotification(alert));
      }
    } catch (error) {
      onNotificationError(error);
    }
  };
  const unsubscribe = live.ticks.subscribe(() => {
    const { results } = live.analysis.getState();
    const { vehicles } = live.vehicleSelection.getState();
    showAlerts(listAlerts(vehicles.map((vehicle) => [vehicle, results.get(vehicle)?.alarmSummaries ?? []])));
  });
  return () => {
    unsubscribe();
    showAlerts([]);
  };
}

export default function Alerts() {
  const live = useLiveSession();
  const notifications = useNotifications();
  const [isEnabled, setEnabled] = useState(areNotificationsEnabled);
  useEffect(
    () =>
      watchAlarms(live, (error) => {
        enabledStorage.write(false);
        setEnabled(false);
        const text = `This browser could not show an alarm notification, so they are now off. (${getErrorMessage(error)})`;
        notifications.show({ id: 'alarm-notifications', text });
      }),
    [live, notifications],
  );
  const toggleNotifications = async () => {
    const refusal = isEnabled ? undefined : await requestNotificationPermission();
    const shouldEnable = !isEnabled && refusal === undefined;
    enabledStorage.write(shouldEnable);
    setEnabled(shouldEnable);
    const result = shouldEnable ? 'on. They appear while you are in another window or tab' : 'off';
    notifications.show({ id: 'alarm-notifications', text: refusal ?? `Alarm notifications are ${result}.` });
  };
  useCommands([
    {
      id: 'alarm-notifications',
      label: `Turn alarm notifications ${isEnabled ? 'off' : 'on'}`,
      group: 'Alarms',
      run: () => void toggleNotifications(),
    },
  ]);
  return null;
}
