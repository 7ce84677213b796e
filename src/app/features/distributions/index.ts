import { AudioWaveform, ChartColumn } from 'lucide-react';
import { escapeSignalName } from '../../../protocol/glob';
import { defineFeature } from '../../extension-api/feature';
import { definePanel } from '../../extension-api/panel-definition';
import { lazy } from '../../ui/lazy';
import { HistogramSettingsSchema, SpectrumSettingsSchema } from './settings';

const histogramPanel = definePanel({
  id: 'histogram',
  label: 'Histogram',
  icon: ChartColumn,
  size: { w: 8, h: 10 },
  settings: HistogramSettingsSchema,
  getExtraPatterns: ({ conditionSignal }) => (conditionSignal ? [escapeSignalName(conditionSignal)] : []),
  View: lazy(() => import('./histogram-view')),
  Editor: lazy(() => import('./editors').then(({ HistogramEditor }) => ({ default: HistogramEditor }))),
});

const spectrumPanel = definePanel({
  id: 'spectrum',
  label: 'Spectrum',
  icon: AudioWaveform,
  size: { w: 8, h: 10 },
  settings: SpectrumSettingsSchema,
  View: lazy(() => import('./spectrum-view')),
  Editor: lazy(() => import('./editors').then(({ SpectrumEditor }) => ({ default: SpectrumEditor }))),
});

export const distributionsFeature = defineFeature({ id: 'distributions', panels: [histogramPanel, spectrumPanel] });
