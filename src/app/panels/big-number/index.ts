import { Gauge } from 'lucide-react';
import { defineFeature } from '../../extension-api/feature';
import { definePanel } from '../../extension-api/panel-definition';
import { lazy } from '../../ui/lazy';
import { NumberSettingsSchema } from './settings';

const numberPanel = definePanel({
  id: 'number',
  label: 'Big number',
  icon: Gauge,
  size: { w: 6, h: 5 },
  settings: NumberSettingsSchema,
  View: lazy(() => import('./view').then(({ NumberView }) => ({ default: NumberView }))),
  Editor: lazy(() => import('./editor').then(({ NumberEditor }) => ({ default: NumberEditor }))),
});

export const numberFeature = defineFeature({ id: 'number', panels: [numberPanel] });
