import { useStore } from 'zustand';
import { defineFeature } from '../../extension-api/feature';
import { ErrorBoundary } from '../../ui/error-boundary';
import { lazy } from '../../ui/lazy';
import { useWorkspace } from '../../workspace/workspace';

const Alerts = lazy(() => import('./alerts'));

function AlertsIfRules() {
  if (!useStore(useWorkspace(), ({ layout }) => layout.alarms.length > 0)) return null;
  return (
    <ErrorBoundary name="Alarm notifications">
      <Alerts />
    </ErrorBoundary>
  );
}

/** Signals live alarms outside the page: in the tab's title, by vibration and by a system notification. */
export const alarmAlertsFeature = defineFeature({ id: 'alarm-alerts', slots: { background: AlertsIfRules } });
