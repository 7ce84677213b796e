import { Grid3x3 } from 'lucide-react';
import { defineFeature } from '../../extension-api/feature';
import { definePanel } from '../../extension-api/panel-definition';
import { lazy } from '../../ui/lazy';
import { HeatmapSettingsSchema } from './settings';

const heatmapPanel = definePanel({
  id: 'heat',
  label: 'Heat grid',
  icon: Grid3x3,
  size: { w: 12, h: 9 },
  settings: HeatmapSettingsSchema,
  View: lazy(() => import('./view').then(({ HeatmapView }) => ({ default: HeatmapView }))),
  Editor: lazy(() => import('./editor').then(({ HeatmapEditor }) => ({ default: HeatmapEditor }))),
});

export const heatmapFeature = defineFeature({ id: 'heat', panels: [heatmapPanel] });
