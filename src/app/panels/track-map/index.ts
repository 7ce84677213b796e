import { Route } from 'lucide-react';
import { defineFeature } from '../../extension-api/feature';
import { definePanel } from '../../extension-api/panel-definition';
import { lazy } from '../../ui/lazy';
import { MapSettingsSchema } from './settings';

const mapPanel = definePanel({
  id: 'map',
  label: 'Track map',
  icon: Route,
  maxSignals: 3,
  size: { w: 8, h: 12 },
  settings: MapSettingsSchema,
  View: lazy(() => import('./view').then(({ MapView }) => ({ default: MapView }))),
  Editor: lazy(() => import('./editor').then(({ MapEditor }) => ({ default: MapEditor }))),
});

export const mapFeature = defineFeature({ id: 'map', panels: [mapPanel] });
