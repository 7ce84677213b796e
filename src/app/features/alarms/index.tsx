import { BellPlus } from 'lucide-react';
import { useStore } from 'zustand';
import { useCommands } from '../../commands/use-commands';
import { defineFeature } from '../../extension-api/feature';
import { useDialogs } from '../../ui/dialog-store';
import { ErrorBoundary } from '../../ui/error-boundary';
import { IconButton } from '../../ui/icon-button';
import { lazy } from '../../ui/lazy';
import type { Panel } from '../../workspace/schema';
import { useWorkspace } from '../../workspace/workspace';
import { AlarmLogDialog } from './lazy-alarm-log-dialog';
import { RulesDialog } from './lazy-rules-dialog';
import { alarmLogPanel } from './log-panel';
import './alarm-strip.css';

const Banner = lazy(() => import('./banner'));
const Outline = lazy(() => import('./outline'));
const PanelRuleMenu = lazy(() => import('./panel-rule-menu'));

function useHasRules(): boolean {
  return useStore(useWorkspace(), ({ layout }) => layout.alarms.length > 0);
}

/** The strip has a fixed height whenever there are rules, so that an alarm neither moves a chart nor covers one. */
function AlarmStrip() {
  if (!useHasRules()) return null;
  return (
    <section className="alarm-strip" aria-label="Alarms">
      <ErrorBoundary name="The alarm banner">
        <Banner />
      </ErrorBoundary>
    </section>
  );
}

function AlarmOutline({ panel }: { panel: Panel }) {
  if (!useHasRules()) return null;
  return (
    <ErrorBoundary name="The alarm outline">
      <Outline panel={panel} />
    </ErrorBoundary>
  );
}

function AddRuleButton({ panel }: { panel: Panel }) {
  const dialogs = useDialogs();
  if (panel.signals.length === 0) return null;
  return (
    <IconButton
      icon={BellPlus}
      label="Add an alarm rule"
      onClick={({ currentTarget }) =>
        dialogs.open(<PanelRuleMenu key={panel.id} panel={panel} anchor={currentTarget} />)
      }
    />
  );
}

function AlarmCommands() {
  const dialogs = useDialogs();
  useCommands([
    { id: 'alarm-rules', label: 'Alarm rules', group: 'Alarms', run: () => dialogs.open(<RulesDialog />) },
    { id: 'alarm-log', label: 'Alarm log', group: 'Alarms', run: () => dialogs.open(<AlarmLogDialog />) },
  ]);
  return null;
}

export const alarmsFeature = defineFeature({
  id: 'alarms',
  panels: [alarmLogPanel],
  slots: { background: AlarmCommands, banner: AlarmStrip, panelOverlay: AlarmOutline, panelActions: AddRuleButton },
});
