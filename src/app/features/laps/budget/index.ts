import { Fuel } from 'lucide-react';
import * as v from 'valibot';
import { definePanel } from '../../../extension-api/panel-definition';
import { lazy } from '../../../ui/lazy';

export const energyBudgetPanel = definePanel({
  id: 'budget',
  label: 'Energy or fuel',
  icon: Fuel,
  size: { w: 8, h: 8 },
  settings: v.object({}),
  needsNoSignals: true,
  View: lazy(() => import('./view').then(({ BudgetView }) => ({ default: BudgetView }))),
  Editor: lazy(() => import('../settings-button').then(({ LapSettingsButton }) => ({ default: LapSettingsButton }))),
});
