import { ChartNoAxesGantt } from 'lucide-react';
import { defineFeature } from '../../extension-api/feature';
import { definePanel } from '../../extension-api/panel-definition';
import { lazy } from '../../ui/lazy';
import { StatesSettingsSchema } from './settings';

const statesPanel = definePanel({
  id: 'states',
  label: 'States and bits',
  icon: ChartNoAxesGantt,
  size: { w: 12, h: 6 },
  settings: StatesSettingsSchema,
  View: lazy(() => import('./view').then(({ StatesView }) => ({ default: StatesView }))),
  Editor: lazy(() => import('./editor').then(({ StatesEditor }) => ({ default: StatesEditor }))),
});

export const statesFeature = defineFeature({ id: 'states', panels: [statesPanel] });
