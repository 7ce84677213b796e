import { GitCompareArrows } from 'lucide-react';
import * as v from 'valibot';
import { definePanel } from '../../../extension-api/panel-definition';
import { lazy } from '../../../ui/lazy';
import { MAX_LANES } from './max-lanes';

export const lapOverlayPanel = definePanel({
  id: 'overlay',
  label: 'Lap overlay',
  icon: GitCompareArrows,
  size: { w: 14, h: 12 },
  settings: v.object({}),
  // With no signals, it shows only the time difference.
  needsNoSignals: true,
  takesSignals: true,
  maxSignals: MAX_LANES,
  View: lazy(() => import('./view').then(({ LapOverlayView }) => ({ default: LapOverlayView }))),
  Editor: lazy(() => import('../settings-button').then(({ LapSettingsButton }) => ({ default: LapSettingsButton }))),
});
