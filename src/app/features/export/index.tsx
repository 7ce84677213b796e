import { Download, ImageDown } from 'lucide-react';
import { useCommands } from '../../commands/use-commands';
import { defineFeature } from '../../extension-api/feature';
import { useNotifications } from '../../notifications/notification-store';
import { useSignalStyles } from '../../rendering/traces/signal-styles';
import { useActiveSession } from '../../session/session-manager';
import { useDialogs } from '../../ui/dialog-store';
import { useDisplay } from '../../ui/display-store';
import { IconButton } from '../../ui/icon-button';
import { lazy } from '../../ui/lazy';
import type { Panel } from '../../workspace/schema';
import { useWorkspace } from '../../workspace/workspace';
import './png-button.css';

const ExportDialog = lazy(() => import('./export-dialog'));
const TableButton = lazy(() => import('./table-button'));

function useSavePng(): (panel: HTMLElement | null) => Promise<void> {
  const session = useActiveSession();
  const workspace = useWorkspace();
  const notifications = useNotifications();
  return async (panel) => {
    if (panel) await (await import('./panel-png')).savePanelPng(session, workspace, panel);
    else notifications.show({ id: 'save-png', text: 'This page has no chart to save as a picture.' });
  };
}

function ExportButton() {
  const dialogs = useDialogs();
  const savePng = useSavePng();
  const [session, workspace, display, signalStyles] = [
    useActiveSession(),
    useWorkspace(),
    useDisplay(),
    useSignalStyles(),
  ];
  const saveReport = async () =>
    (await import('./report/save-report')).saveReport(session, workspace, display, signalStyles.resolver.getState());
  const openExportDialog = () => dialogs.open(<ExportDialog />);
  const findChart = (selector: string) => document.querySelector<HTMLElement>(`.panel${selector}:has(canvas)`);
  useCommands([
    { id: 'export', label: 'Export as CSV or Parquet', group: 'Files', run: openExportDialog },
    {
      id: 'save-png',
      label: 'Save the chart as PNG',
      group: 'Files',
      run: () => void savePng(findChart('[data-active="true"]') ?? findChart('')),
    },
    { id: 'save-report', label: 'Save a run report', group: 'Files', run: () => void saveReport() },
  ]);
  return <IconButton icon={Download} label="Export" showsLabel onClick={openExportDialog} />;
}

/** Its style sheet hides it in a panel that has no canvas. */
function PngButton() {
  const savePng = useSavePng();
  return (
    <IconButton
      icon={ImageDown}
      label="Save as PNG"
      className="panel-save-png"
      onClick={(event) => void savePng(event.currentTarget.closest('.panel'))}
    />
  );
}

function PanelExportButton({ panel: { kind, vehicles } }: { panel: Panel }) {
  return kind === 'laps' || kind === 'alarms' ? <TableButton table={kind} vehicles={vehicles} isIcon /> : <PngButton />;
}

export const exportFeature = defineFeature({
  id: 'export',
  slots: { toolbarEnd: ExportButton, panelActions: PanelExportButton, tableExport: TableButton },
});
