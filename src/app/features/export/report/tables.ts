import { getMissingUs } from '../../../../analysis/distributions/held-intervals';
import { LAP_CHANNEL_NAMES } from '../../../../analysis/laps/channel-names';
import type { CoverageKind } from '../../../../coverage/types';
import type { CsvCell } from '../../../../logs/formats/csv-export/write-table';
import { compilePatterns } from '../../../../protocol/glob';
import { hasUnloadedSamples } from '../../../../series/summary';
import { intersectSpans, type Span } from '../../../../time/span';
import { SECOND_US } from '../../../../time/units';
import { resolveLapSettings } from '../../../analysis-runner/config';
import type { RunDescription } from '../../../session/data-source';
import { applyRecordedDefinitions } from '../../../session/recorded-definitions';
import type { Session } from '../../../session/session';
import { iterateAllSeries, toVehicleTime } from '../../../session/telemetry';
import { getVehicleCoverage } from '../../../session/trace-coverage';
import { formatDateTime, formatDuration, formatElapsed, formatNumber } from '../../../ui/format';
import type { StyleResolver } from '../../../workspace/signal-style';
import { getCurrentPage, type Workspace } from '../../../workspace/workspace';
import { formatPeriod } from '../format-period';
import { createAlarmTable, createLapTable, createMarkerTable, type ResultTable } from '../result-tables';
import type { ReportTable } from './document';
import { createSectorTables } from './sector-tables';

const DETAIL_LABELS: Record<Exclude<keyof RunDescription, 'setupNotes'>, string> = {
  driver: 'Driver',
  vehicle: 'Vehicle',
  venue: 'Venue',
  session: 'Session',
  date: 'Date in the file',
  comment: 'Comment',
};
const INCOMPLETE_COVERAGE: [CoverageKind, string][] = [
  ['lost', 'Lost'],
  ['pending', 'Still loading'],
  ['uncertain', 'Times uncertain'],
  ['silent', 'Car silent'],
];
const TIME_HEADINGS = ['start', 'end', 'time'];

/** A heading that starts with a signal's name, such as `ecu_speed`, is left as it is. */
const capitalize = (text: string) => text.replace(/^[a-z](?=[a-z]*(?: |$))/, (letter) => letter.toUpperCase());

/** Formats a cell of a table made for a spreadsheet as the page shows it. */
function formatCell(cell: CsvCell, heading: string): string {
  if (typeof cell !== 'number') return TIME_HEADINGS.includes(heading) ? (cell?.slice(11, 23) ?? '') : (cell ?? '');
  if (Number.isNaN(cell)) return '';
  if (heading === 'time [s]' || TIME_HEADINGS.includes(heading)) return formatElapsed(cell * SECOND_US);
  return heading.endsWith('[s]') ? formatNumber(cell, 3) : String(Number(cell.toPrecision(5)));
}

function toReportTable({ header, rows }: ResultTable): Pick<ReportTable, 'header' | 'rows'> {
  return {
    header: header.map((heading) => capitalize(heading.replace('time [s]', 'time'))),
    rows: rows.map((cells) => cells.map((cell, index) => formatCell(cell, header[index]!))),
  };
}

/** Lists the set-up notes of each run in `span`. They are newer than those that a run was opened with. */
function listSetupRows({ analysis, source, vehicleSelection }: Session, span: Span): string[][] {
  const { runs } = analysis.getState().setup ?? {};
  if (!runs) return [['Set-up', source.details?.setupNotes ?? 'Not loaded']];
  const setups = vehicleSelection
    .getState()
    .vehicles.flatMap((id) =>
      runs
        .filter(({ vehicle }) => vehicle === id)
        .filter(({ fromUs }, index, all) => fromUs < span.toUs && (all[index + 1]?.fromUs ?? span.toUs) > span.fromUs),
    );
  return setups
    .filter(({ notes }) => notes !== source.details?.comment)
    .map(({ vehicle, fromUs, notes }) => [
      setups.length > 1 ? `Set-up of ${vehicle} ${formatDateTime(fromUs)}`.trim() : 'Set-up',
      notes,
    ]);
}

function createDetailsTable(session: Session, span: Span): ReportTable {
  const { source, vehicleSelection } = session;
  const details = Object.entries(DETAIL_LABELS).map(([key, label]) => [
    label,
    source.details?.[key as keyof RunDescription] ?? '',
  ]);
  const rows = [
    ['Data', vehicleSelection.getState().vehicles.join(', ')],
    ['Time', `${formatPeriod(span)} (${formatDuration(span.toUs - span.fromUs)})`],
    ...details,
    ...listSetupRows(session, span),
  ];
  return { heading: 'Details', header: [], rows: rows.filter(([, value]) => value !== ''), emptyText: '' };
}

/** Lists each vehicle's spans that are not confirmed, and the time for which each signal of the page has no value. */
function createCompletenessTable({ telemetry, source }: Session, workspace: Workspace, span: Span): ReportTable {
  const state = telemetry.getState();
  const coverageRows = [...state.vehicles.keys()].flatMap((id) =>
    INCOMPLETE_COVERAGE.flatMap(([kind, label]) => {
      // A source that loads on demand leaves pending every signal that nothing shows.
      if (kind === 'pending' && source.loadSamples) return [];
      const parts = getVehicleCoverage(id, state.coverage).flatMap(
        (part) => (part.kind === kind && intersectSpans(part, span)) || [],
      );
      const durationUs = parts.reduce((total, { fromUs, toUs }) => total + toUs - fromUs, 0);
      return parts.length > 0 ? [[id, 'All signals', `${label}: ${formatDuration(durationUs)}`]] : [];
    }),
  );
  const isOnPage = compilePatterns(getCurrentPage(workspace.getState()).panels.flatMap(({ signals }) => signals));
  const signalRows = [...iterateAllSeries(state)].flatMap(({ vehicle, name, series }) => {
    // A lap channel has no samples until there is a lap and a reference, although no data is missing.
    if (!isOnPage(name) || (vehicle.channels.has(name) && LAP_CHANNEL_NAMES.includes(name))) return [];
    if (hasUnloadedSamples(series, span)) return [[vehicle.id, name, 'Not fully loaded, so not checked']];
    const missingUs = getMissingUs(series, toVehicleTime(vehicle, span));
    return missingUs >= SECOND_US ? [[vehicle.id, name, `No data for ${formatDuration(missingUs)}`]] : [];
  });
  return {
    heading: 'Data completeness',
    header: ['Vehicle', 'Signal', 'Missing'],
    rows: [...coverageRows, ...signalRows],
    emptyText: "No loss is known, and none of this page's signals lacks a second or more.",
  };
}

/** `span` is the time that the report covers. */
export function createReportTables(
  session: Session,
  workspace: Workspace,
  resolveStyle: StyleResolver,
  span: Span,
): ReportTable[] {
  const { results, lapOverride, recordedDefinitions } = session.analysis.getState();
  const layout = applyRecordedDefinitions(workspace.getState().layout, recordedDefinitions);
  const vehicleResults = [...results.values()];
  const lapSettings = resolveLapSettings(session, layout, lapOverride);
  const { analysisInputState = 'complete' } = session.source;
  const describeIncomplete = (isBusy: boolean) =>
    (isBusy || analysisInputState !== 'complete') &&
    'Some data was not yet loaded or checked, so this may be incomplete.';
  const uncheckedRules = vehicleResults.flatMap(({ vehicle, uncheckedRules }) =>
    uncheckedRules.map(({ name, reason }) => `${name} is not checked for ${vehicle.id}: ${reason}.`),
  );
  const alarmWarning = describeIncomplete(
    vehicleResults.some(({ alarmLag }) => alarmLag.isCheckingHistory) || vehicleResults.length === 0,
  );
  return [
    createDetailsTable(session, span),
    {
      heading: 'Laps',
      ...toReportTable(createLapTable(vehicleResults, lapSettings?.figures ?? [], resolveStyle)),
      emptyText: lapSettings ? 'No laps.' : 'Laps are not timed.',
      warning:
        lapSettings !== undefined &&
        describeIncomplete(vehicleResults.some(({ analysis }) => analysis.isDetectingLaps)),
    },
    ...(lapSettings ? createSectorTables(vehicleResults, lapSettings) : []),
    {
      heading: 'Alarms',
      ...toReportTable(createAlarmTable(vehicleResults, resolveStyle)),
      emptyText: layout.alarms.length > 0 ? 'No alarm went off.' : 'No alarm rules are defined.',
      warning: layout.alarms.length > 0 && [alarmWarning, ...uncheckedRules].filter(Boolean).join(' '),
    },
    {
      heading: 'Markers',
      ...toReportTable(createMarkerTable(session.view.getState().markers)),
      emptyText: 'No markers.',
    },
    createCompletenessTable(session, workspace, span),
  ];
}
