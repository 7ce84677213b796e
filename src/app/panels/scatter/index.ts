import { ChartScatter } from 'lucide-react';
import { defineFeature } from '../../extension-api/feature';
import { definePanel } from '../../extension-api/panel-definition';
import { lazy } from '../../ui/lazy';
import { ScatterSettingsSchema } from './settings';

const scatterPanel = definePanel({
  id: 'xy',
  label: 'XY plot',
  icon: ChartScatter,
  maxSignals: 2,
  size: { w: 7, h: 12 },
  settings: ScatterSettingsSchema,
  View: lazy(() => import('./view').then(({ ScatterView }) => ({ default: ScatterView }))),
  Editor: lazy(() => import('./editor').then(({ ScatterEditor }) => ({ default: ScatterEditor }))),
});

export const scatterFeature = defineFeature({ id: 'xy', panels: [scatterPanel] });
