import { FileDown } from 'lucide-react';
import { useStore } from 'zustand';
import { formatCsvTable } from '../../../logs/formats/csv-export/write-table';
import { resolveLapSettings } from '../../analysis-runner/config';
import { useAnalysisResults } from '../../analysis-runner/use-analysis-results';
import type { TableExportProps } from '../../extension-api/slots';
import { showBriefNotification } from '../../notifications/brief-notification';
import { useNotifications } from '../../notifications/notification-store';
import { useStyleResolver } from '../../rendering/traces/signal-styles';
import { applyRecordedDefinitions } from '../../session/recorded-definitions';
import { useActiveSession } from '../../session/session-manager';
import { getLoadedSpan } from '../../session/telemetry';
import { useRelayAlarms } from '../../sources/live/use-relay-alarms';
import { createFileName } from '../../ui/file-name';
import { IconButton } from '../../ui/icon-button';
import { saveFile } from '../../ui/save-file';
import { getSourceUnit } from '../../workspace/display-units';
import { useWorkspace } from '../../workspace/workspace';
import { createAlarmTable, createLapTable, createMarkerTable } from './result-tables';

const TABLE_NAMES = { laps: 'Lap table', alarms: 'Alarm log', markers: 'Markers' };

/** Downloads a table of results as CSV. It is disabled while the table has no rows. */
export default function TableButton({
  table,
  session,
  vehicles = 'all',
  isIcon,
}: TableExportProps & { isIcon?: boolean }) {
  const activeSession = useActiveSession();
  const targetSession = session ?? activeSession;
  const workspace = useWorkspace();
  const notifications = useNotifications();
  const resolveStyle = useStyleResolver();
  const vehicleResults = useAnalysisResults(vehicles, targetSession);
  const relayAlarms = useRelayAlarms(table === 'alarms' ? vehicles : [], targetSession)?.alarms;
  const markers = useStore(targetSession.view, (state) => state.markers);
  const hasRows = {
    laps: () => vehicleResults.some(({ analysis }) => analysis.getFinishedLaps().length > 0),
    // In a panel this renders with every result, and listing the events is slow.
    alarms: () =>
      isIcon ||
      relayAlarms?.[0] !== undefined ||
      vehicleResults.some(({ analysis }) => analysis.getAlarmEvents().length > 0),
    markers: () => markers.length > 0,
  }[table]();
  const getLapStatistics = () =>
    resolveLapSettings(
      targetSession,
      applyRecordedDefinitions(workspace.getState().layout, targetSession.analysis.getState().recordedDefinitions),
      targetSession.analysis.getState().lapOverride,
    )?.figures ?? [];
  const resolveSourceUnit = (vehicle: string, name: string) => ({ unit: getSourceUnit(resolveStyle(vehicle, name)) });
  const saveTable = () => {
    const { header, rows } = {
      laps: () => createLapTable(vehicleResults, getLapStatistics(), resolveSourceUnit),
      alarms: () => createAlarmTable(vehicleResults, resolveSourceUnit, relayAlarms),
      markers: () => createMarkerTable(markers),
    }[table]();
    const subject = [...vehicleResults.map(({ vehicle }) => vehicle.id), table].join(' ');
    const name = createFileName(subject, getLoadedSpan(targetSession.telemetry.getState())?.fromUs ?? 0, '.csv');
    saveFile(new Blob([formatCsvTable([header, ...rows])], { type: 'text/csv' }), name);
    const isIncomplete = vehicleResults.some(({ analysis, alarmLag }) =>
      table === 'laps' ? analysis.isDetectingLaps : table === 'alarms' && (alarmLag.isCheckingHistory || !relayAlarms),
    );
    const text = `Earlier data is still being checked, so ${name} may lack some ${table}.`;
    if (isIncomplete) showBriefNotification(notifications, { id: 'export-table', text });
  };
  const buttonProps = { disabled: !hasRows, onClick: saveTable };
  if (isIcon) return <IconButton icon={FileDown} label="Save as CSV" {...buttonProps} />;
  return (
    <button type="button" className="button" {...buttonProps}>
      <FileDown aria-hidden />
      {TABLE_NAMES[table]} as CSV
    </button>
  );
}
