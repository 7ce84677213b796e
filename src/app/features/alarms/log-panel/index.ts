import { BellRing } from 'lucide-react';
import * as v from 'valibot';
import { definePanel } from '../../../extension-api/panel-definition';
import { lazy } from '../../../ui/lazy';

export const alarmLogPanel = definePanel({
  id: 'alarms',
  label: 'Alarm log',
  icon: BellRing,
  size: { w: 12, h: 8 },
  settings: v.object({}),
  needsNoSignals: true,
  View: lazy(() => import('./view').then(({ AlarmLogView }) => ({ default: AlarmLogView }))),
});
