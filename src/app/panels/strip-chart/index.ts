import { ChartLine } from 'lucide-react';
import { defineFeature } from '../../extension-api/feature';
import { definePanel } from '../../extension-api/panel-definition';
import { StripChartSettingsSchema } from '../../rendering/strip-chart/settings';
import { lazy } from '../../ui/lazy';
import { StripChartPanelView } from './view';

const stripChartPanel = definePanel({
  id: 'strip',
  label: 'Strip chart',
  icon: ChartLine,
  size: { w: 12, h: 6 },
  settings: StripChartSettingsSchema,
  View: StripChartPanelView,
  Editor: lazy(() => import('./editor').then(({ StripChartEditor }) => ({ default: StripChartEditor }))),
});

export const stripChartFeature = defineFeature({ id: 'strip', panels: [stripChartPanel] });
