/** The lap table, the alarm log and the markers, as rows for a spreadsheet. */

import type { LapStatistic } from '../../../analysis/definitions';
import type { CsvCell } from '../../../logs/formats/csv-export/write-table';
import { formatWideHeading } from '../../../logs/formats/table/escape';
import type { LoggedAlarm } from '../../../protocol/alarms';
import { MS_US, SECOND_US } from '../../../time/units';
import { getStatisticUnit } from '../../analysis-runner/statistic-unit';
import { listAlarmRows } from '../../session/alarm-log-rows';
import type { AnalysisResults } from '../../session/analysis';
import { numberMarkers } from '../../session/marker-numbers';
import type { Marker } from '../../session/view';
import { formatDate, formatTimeOfDay } from '../../ui/format';
import { type DisplayUnit, toDisplayValue } from '../../workspace/display-units';
import { listLaps } from './export-laps';

export interface ResultTable {
  header: string[];
  /** Oldest first. */
  rows: CsvCell[][];
}

/** Returns the unit in which a table has a signal's values. */
type UnitResolver = (vehicle: string, name: string) => DisplayUnit;

const toSeconds = (durationUs: number) => Math.round(durationUs) / SECOND_US;
const joinNotes = (notes: (string | false)[]) => notes.filter(Boolean).join(', ');

/** Formats a time on the shared axis as the page shows it, in ISO 8601 with the UTC offset, or else as seconds. */
function toTimeCell(atUs: number): CsvCell {
  const date = formatDate(atUs);
  if (date === '') return toSeconds(atUs);
  const offsetMinutes = -new Date(atUs / MS_US).getTimezoneOffset();
  const offsetText = new Date(Math.abs(offsetMinutes) * 60_000).toISOString().slice(11, 16);
  return `${date}T${formatTimeOfDay(atUs, 3)}${offsetMinutes < 0 ? '-' : '+'}${offsetText}`;
}

export function createLapTable(
  vehicleResults: readonly AnalysisResults[],
  statistics: readonly LapStatistic[],
  resolveUnit: UnitResolver,
): ResultTable {
  const getUnit = (vehicle: string, { signal, statistic }: LapStatistic) =>
    getStatisticUnit(resolveUnit(vehicle, signal), statistic);
  const statisticHeadings = statistics.map((column) =>
    formatWideHeading(
      `${column.signal} ${column.statistic}`,
      getUnit(vehicleResults[0]?.vehicle.id ?? '', column).unit,
    ),
  );
  return {
    header: ['vehicle', 'lap', 'start', 'time [s]', 'to best [s]', ...statisticHeadings, 'notes'],
    rows: vehicleResults.flatMap(({ vehicle, analysis }) =>
      listLaps(analysis).map((lap) => [
        vehicle.id,
        lap.number,
        // With a log's lap marks, the start of the out lap is unknown.
        lap.startUs === lap.endUs ? undefined : toTimeCell(lap.startUs + vehicle.clock.offsetUs),
        toSeconds(lap.timeUs),
        toSeconds(lap.deltaToBestUs),
        ...statistics.map((column, index) =>
          toDisplayValue(getUnit(vehicle.id, column), lap.statistics[index] ?? Number.NaN),
        ),
        joinNotes([
          lap.isBest && 'best',
          lap.number === 0 && 'out lap',
          lap.endUs === undefined && 'unfinished',
          lap.hasLostData && 'lost data',
        ]),
      ]),
    ),
  };
}

export function createAlarmTable(
  vehicleResults: readonly AnalysisResults[],
  resolveUnit: UnitResolver,
  relayAlarms: readonly LoggedAlarm[] = [],
): ResultTable {
  const events = listAlarmRows(vehicleResults, relayAlarms)
    .sort((a, b) => a.atUs - b.atUs)
    .map((row) => {
      const results = vehicleResults.find(({ vehicle }) => vehicle.id === row.vehicle.id) ?? vehicleResults[0];
      const peakSignal = results?.analysis.getPeakSignal(row.event) ?? row.event.signal;
      return { ...row, peakUnit: peakSignal ? resolveUnit(row.vehicle.id, peakSignal) : { unit: '' } };
    });
  return {
    header: ['vehicle', 'alarm', 'severity', 'signal', 'start', 'end', 'duration [s]', 'peak', 'unit', 'notes'],
    rows: events.map(
      ({ vehicle, event: { name, severity, signal, startUs, endUs, peak, isLate, hasGap }, peakUnit, atUs }) => [
        vehicle.id,
        name,
        severity,
        signal,
        toTimeCell(atUs),
        endUs === undefined ? undefined : toTimeCell(endUs + vehicle.clock.offsetUs),
        endUs === undefined ? undefined : toSeconds(endUs - startUs),
        toDisplayValue(peakUnit, peak),
        peakUnit.unit,
        joinNotes([endUs === undefined && 'ongoing', isLate && 'late data', hasGap && 'gap']),
      ],
    ),
  };
}

export function createMarkerTable(markers: readonly Marker[]): ResultTable {
  return {
    header: ['marker', 'time', 'note'],
    rows: numberMarkers(markers)
      .toSorted((a, b) => a.atUs - b.atUs)
      .map(({ number, atUs, note }) => [`M${number}`, toTimeCell(atUs), note]),
  };
}
