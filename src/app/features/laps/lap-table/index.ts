import { Timer } from 'lucide-react';
import * as v from 'valibot';
import { definePanel } from '../../../extension-api/panel-definition';
import { lazy } from '../../../ui/lazy';

export const lapTablePanel = definePanel({
  id: 'laps',
  label: 'Lap table',
  icon: Timer,
  size: { w: 10, h: 10 },
  settings: v.object({}),
  needsNoSignals: true,
  View: lazy(() => import('./view').then(({ LapTableView }) => ({ default: LapTableView }))),
  Editor: lazy(() => import('../settings-button').then(({ LapSettingsButton }) => ({ default: LapSettingsButton }))),
});
