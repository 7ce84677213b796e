import { useEffect } from 'react';
import { useStore } from 'zustand';
import type { QueryServiceStatus } from '../../../client/types';
import { useCommands } from '../../commands/use-commands';
import { defineFeature } from '../../extension-api/feature';
import { useNotifications } from '../../notifications/notification-store';
import { useLiveSession } from '../../session/session-manager';
import { useDialogs } from '../../ui/dialog-store';
import { lazy } from '../../ui/lazy';

const SettingsDialog = lazy(() => import('./settings-dialog'));
const NOTIFICATION_ID = 'query-service';

function getAdvice({ state, url }: QueryServiceStatus): string {
  return state === 'unauthorized'
    ? "Mapache's database may have the missing data, but it needs a valid token."
    : `Mapache's database may have the missing data, but its query service does not answer at ${url}.`;
}

/** While the live server lacks data that the query service might have, shows what would enable the service. */
function QueryServiceNotice() {
  const notifications = useNotifications();
  const dialogs = useDialogs();
  const status = useStore(useLiveSession().telemetry, ({ connection: { queryService } }) =>
    queryService?.isNeeded ? queryService : undefined,
  );
  const text = status && getAdvice(status);
  const label = status?.state === 'unauthorized' ? 'Enter a token' : 'Enter its address';
  useCommands([
    { id: 'query-service', label: 'Mapache history', group: 'Connection', run: () => dialogs.open(<SettingsDialog />) },
  ]);
  useEffect(() => {
    if (!text) return;
    notifications.show({ id: NOTIFICATION_ID, text, action: { label, run: () => dialogs.open(<SettingsDialog />) } });
    return () => notifications.dismiss(NOTIFICATION_ID);
  }, [text, label, notifications, dialogs]);
  return null;
}

export const queryServiceFeature = defineFeature({ id: 'query-service', slots: { background: QueryServiceNotice } });
