import { useStore } from 'zustand';
import { useCommands } from '../../commands/use-commands';
import { defineFeature } from '../../extension-api/feature';
import { createSaveStatusReporter } from '../../notifications/save-status';
import { useDialogs } from '../../ui/dialog-store';
import { lazy } from '../../ui/lazy';
import { energyBudgetPanel } from './budget';
import { lapTablePanel } from './lap-table';
import { LapsDialog } from './lazy-dialogs';
import { lapOverlayPanel } from './overlay';
import { BEST_LAP_KEY, createReferenceStore, provideReferenceStore, useReferenceStore } from './reference-store';
import { sectorTablePanel } from './sector-table';
import { persistLogLapSettings } from './stored-log-laps';

const ChannelReference = lazy(() => import('./channel-reference'));

function LapsBackground() {
  const dialogs = useDialogs();
  useCommands([{ id: 'laps', label: 'Lap settings', group: 'Laps', run: () => dialogs.open(<LapsDialog />) }]);
  const hasOtherReference = useStore(useReferenceStore(), ({ selectedKey }) => selectedKey !== BEST_LAP_KEY);
  return hasOtherReference && <ChannelReference />;
}

export const lapsFeature = defineFeature({
  id: 'laps',
  panels: [lapTablePanel, lapOverlayPanel, sectorTablePanel, energyBudgetPanel],
  slots: { background: LapsBackground, mapOverlay: lazy(() => import('./map/map-overlay')) },
  start({ sessions, notifications }) {
    sessions.opened.subscribe((session) => persistLogLapSettings(session, notifications));
    return provideReferenceStore(createReferenceStore(createSaveStatusReporter(notifications, 'reference laps')));
  },
});
