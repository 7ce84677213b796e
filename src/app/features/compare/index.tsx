import { ListChecks } from 'lucide-react';
import * as v from 'valibot';
import { useStore } from 'zustand';
import { useCommands } from '../../commands/use-commands';
import { defineFeature } from '../../extension-api/feature';
import { definePanel } from '../../extension-api/panel-definition';
import { useSessions } from '../../session/session-manager';
import { useDialogs } from '../../ui/dialog-store';
import { lazy } from '../../ui/lazy';
import { ComparisonDialog } from './lazy-dialog';

const ComparisonBar = lazy(() => import('./comparison-bar'));

function ComparisonBanner() {
  const dialogs = useDialogs();
  useCommands([
    { id: 'compare', label: 'Compare runs', group: 'Files', run: () => dialogs.open(<ComparisonDialog />) },
  ]);
  return useStore(useSessions().compared, ({ length }) => length > 0) && <ComparisonBar />;
}

const setupPanel = definePanel({
  id: 'setup',
  label: 'Set-up differences',
  icon: ListChecks,
  size: { w: 8, h: 8 },
  settings: v.object({}),
  needsNoSignals: true,
  View: lazy(() => import('./setup-panel')),
});

export const compareFeature = defineFeature({
  id: 'compare',
  panels: [setupPanel],
  slots: { banner: ComparisonBanner },
});
