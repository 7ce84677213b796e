import type { LapSettings } from '../../../../analysis/definitions';
import { normalizeLap } from '../../../../analysis/laps/overlay';
import {
  computeSectorTimes,
  MAX_TRACED_LAPS,
  measureTrack,
  selectTracedLaps,
  selectTrackTrace,
  summarizeSectors,
} from '../../../../analysis/laps/sectors';
import { getDistanceSource } from '../../../../analysis/laps/settings';
import { SECOND_US } from '../../../../time/units';
import type { AnalysisResults } from '../../../session/analysis';
import { DASH, formatElapsed } from '../../../ui/format';
import { formatStatistic } from '../../../ui/format-statistic';
import type { ReportTable } from './document';

const formatLapTime = (timeUs: number) => (Number.isNaN(timeUs) ? DASH : formatElapsed(timeUs));
const formatSeconds = (timeS: number) => formatStatistic(timeS, 3);

function createSectorTable({ analysis }: AnalysisResults, settings: LapSettings): Omit<ReportTable, 'heading'> {
  const laps = selectTracedLaps(analysis.getFinishedLaps()).map((lap) => ({
    lap,
    trace: analysis.getLapTrace(lap.startUs, []),
  }));
  const trackTrace = selectTrackTrace(laps);
  const emptyText = getDistanceSource(settings)
    ? 'No timed lap has complete distance data.'
    : 'The lap settings have no distance source.';
  if (!trackTrace) return { header: [], rows: [], emptyText };
  const { lengthM, boundaries } = measureTrack(trackTrace, settings.sectors);
  const starts = [0, ...boundaries];
  const timedLaps = laps.map(({ lap, trace }) => {
    const normalized = trace && normalizeLap(trace, lengthM);
    if (normalized)
      return {
        lap,
        timesS: computeSectorTimes(lap, normalized, boundaries),
        note: trace.hasLostData ? 'data gap' : '',
      };
    return {
      lap,
      timesS: starts.map(() => Number.NaN),
      note: trace ? `${Math.round(trace.distanceM.at(-1)!)} m lap` : 'not loaded',
    };
  });
  const { bestS, spreadS, idealLapS } = summarizeSectors(
    timedLaps.map(({ timesS }) => timesS),
    starts.length,
  );
  return {
    header: [
      'Lap',
      'Time',
      ...starts.map((start, index) => `S${index + 1}\nfrom ${Math.round(start * lengthM)} m`),
      'Notes',
    ],
    rows: [
      ...timedLaps.map(({ lap, timesS, note }) => [
        String(lap.number),
        formatLapTime(lap.timeUs),
        ...timesS.map((timeS, index) => `${timeS === bestS[index] ? '★ ' : ''}${formatSeconds(timeS)}`),
        note,
      ]),
      ['Ideal', formatLapTime(idealLapS * SECOND_US), ...bestS.map(formatSeconds), ''],
      ['Spread', '', ...spreadS.map(formatSeconds), ''],
    ],
    emptyText,
    warning: laps.length >= MAX_TRACED_LAPS && `The last ${MAX_TRACED_LAPS} laps and the best.`,
  };
}

/** Returns a table of sector times for each vehicle, with the same laps and sectors as the sector table panel. */
export function createSectorTables(vehicleResults: readonly AnalysisResults[], settings: LapSettings): ReportTable[] {
  return vehicleResults.map((results) => ({
    heading: vehicleResults.length > 1 ? `Sectors of ${results.vehicle.id}` : 'Sectors',
    ...createSectorTable(results, settings),
  }));
}
