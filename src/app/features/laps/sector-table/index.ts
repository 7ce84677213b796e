import { Split } from 'lucide-react';
import * as v from 'valibot';
import { definePanel } from '../../../extension-api/panel-definition';
import { lazy } from '../../../ui/lazy';

export const sectorTablePanel = definePanel({
  id: 'sectors',
  label: 'Sector table',
  icon: Split,
  size: { w: 14, h: 10 },
  settings: v.object({}),
  // A speed and a brake signal make the corner measurements more exact.
  needsNoSignals: true,
  takesSignals: true,
  maxSignals: 2,
  View: lazy(() => import('./view').then(({ SectorTableView }) => ({ default: SectorTableView }))),
  Editor: lazy(() => import('../settings-button').then(({ LapSettingsButton }) => ({ default: LapSettingsButton }))),
});
