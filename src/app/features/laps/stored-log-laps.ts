import { getLapOverrideStorage } from '../../analysis-runner/stored-lap-override';
import type { NotificationStore } from '../../notifications/notification-store';
import { createSaveStatusReporter } from '../../notifications/save-status';
import type { Session } from '../../session/session';

/** Restores the `lapOverride` of a log, and stores each change to it. */
export function persistLogLapSettings({ source, analysis }: Session, notifications: NotificationStore): void {
  if (source.storageKey === undefined) return;
  const item = getLapOverrideStorage(source.storageKey);
  const reportSaveStatus = createSaveStatusReporter(notifications, 'lap settings of this log');
  const stored = item.read();
  if (stored) analysis.setState({ isRequested: true, lapOverride: { settings: stored.settings } });
  analysis.subscribe(({ lapOverride }, previous) => {
    if (lapOverride !== previous.lapOverride)
      reportSaveStatus(item.write(lapOverride ? { settings: lapOverride.settings } : null));
  });
}
