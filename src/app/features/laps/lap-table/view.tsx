import { Pin, Star } from 'lucide-react';
import { useMemo, useRef } from 'react';
import type { LapStatistic } from '../../../../analysis/definitions';
import type { Lap } from '../../../../analysis/results';
import { SECOND_US } from '../../../../time/units';
import { getPartialLapNumber } from '../../../analysis-runner/partial-lap';
import { getStatisticUnit } from '../../../analysis-runner/statistic-unit';
import { useLapResults, useLapSettings } from '../../../analysis-runner/use-analysis-results';
import { useStyleResolver } from '../../../rendering/traces/signal-styles';
import type { AnalysisResults } from '../../../session/analysis';
import { useActiveSession } from '../../../session/session-manager';
import { MIN_WINDOW_US } from '../../../session/view';
import { formatSigned, formatStatistic, getDecimalPlaces } from '../../../ui/format-statistic';
import { useShowMore } from '../../../ui/show-more';
import { type DisplayUnit, toDisplayValue } from '../../../workspace/display-units';
import '../laps.css';
import type { PanelProps } from '../../../extension-api/panel-definition';
import { useFrame } from '../../../rendering/use-frame';
import { setText } from '../../../ui/dom';
import { DASH, formatElapsed } from '../../../ui/format';
import { usePinnedLaps } from '../references';
import { LapSettingsPrompt, NO_LAPS_MESSAGE } from '../settings-button';
import './lap-table.css';

const LOST_DATA_LABEL = 'lost data';

interface LapTableProps {
  results: AnalysisResults;
  statistics: readonly LapStatistic[];
}

const readStatistic = (lap: Lap | undefined, units: readonly DisplayUnit[], index: number) =>
  toDisplayValue(units[index]!, lap?.statistics[index] ?? Number.NaN);

function useShowLap({ vehicle }: AnalysisResults) {
  const { view, vehicleSelection, source } = useActiveSession();
  return (lap: Lap | undefined) => {
    vehicleSelection.setState({ selected: vehicle.id });
    if (!lap || (lap.endUs === undefined && source.isLive)) return view.goLive();
    const { offsetUs } = vehicle.clock;
    view.setState({ cursorUs: undefined });
    const availableRange = source.getAvailableRange();
    // An out lap starts at the first sample of the lap settings' signals, and a log's lap marks use no signal.
    const fromUs = lap.number === 0 && !source.isLive ? availableRange.fromUs : lap.startUs + offsetUs;
    const toUs = lap.endUs === undefined ? availableRange.toUs : lap.endUs + offsetUs;
    view.showSpan({ fromUs, toUs: lap.number === 0 ? Math.max(toUs, fromUs + MIN_WINDOW_US) : toUs });
  };
}

function CurrentLapRow({
  results,
  statistics,
  decimals,
  units,
}: LapTableProps & { decimals: number[]; units: DisplayUnit[] }) {
  const { source } = useActiveSession();
  const showLap = useShowLap(results);
  const row = useRef<HTMLTableRowElement>(null);
  const { analysis, vehicle } = results;
  useFrame(({ shouldUpdateReadouts }) => {
    if (!shouldUpdateReadouts || !row.current) return;
    const lap = analysis.getCurrentLap();
    const elapsedUs = source.getAvailableRange().toUs - vehicle.clock.offsetUs - (lap?.startUs ?? 0);
    // Until the loaded samples have been searched, they all appear to be one out lap.
    const isSearching = analysis.isDetectingLaps && !lap?.number;
    const texts = isSearching
      ? [DASH, DASH, 'finding laps']
      : [
          lap?.number ? String(lap.number) : 'Out',
          lap?.number ? formatElapsed(elapsedUs, 1) : DASH,
          source.isLive ? 'running' : 'unfinished',
          ...statistics.map((_, index) =>
            formatStatistic(readStatistic(lap, units, index), decimals[index] || undefined),
          ),
          lap?.hasLostData ? LOST_DATA_LABEL : '',
        ];
    for (const [index, cell] of row.current.querySelectorAll('[data-text]').entries())
      setText(cell, texts[index] ?? '');
  });
  return (
    <tr ref={row} className="lap-running" onClick={() => showLap(analysis.getCurrentLap())}>
      <th scope="row" className="results-text">
        <button type="button" data-text title="Show the last lap" />
      </th>
      <td data-text />
      <td data-text />
      {statistics.map((_, index) => (
        <td key={index} data-text />
      ))}
      <td>
        <span className="results-flag" data-text />
      </td>
    </tr>
  );
}

function LapTable({ results, statistics }: LapTableProps) {
  const resolveStyle = useStyleResolver();
  const pins = usePinnedLaps();
  const showLap = useShowLap(results);
  const { id } = results.vehicle;
  const laps = useMemo(() => results.analysis.getFinishedLaps().toReversed(), [results]);
  const { rows, showMoreButton } = useShowMore(laps);
  const partialLapLabel = getPartialLapNumber(results.analysis) || 'Out';
  const units = statistics.map(({ signal, statistic }) => getStatisticUnit(resolveStyle(id, signal), statistic));
  const decimals = statistics.map((_, index) => getDecimalPlaces(laps.map((lap) => readStatistic(lap, units, index))));
  return (
    <div className="results-scroller">
      <table className="results lap-table" aria-label={`Laps of ${id}`}>
        <thead>
          <tr>
            <th className="results-text">
              Lap <small>{id}</small>
            </th>
            <th>Time</th>
            <th>To best</th>
            {statistics.map(({ signal, statistic }, index) => {
              const { label } = resolveStyle(id, signal);
              const { unit } = units[index]!;
              return (
                <th key={index}>
                  {label}
                  <small>{unit ? `${statistic}, ${unit}` : statistic}</small>
                </th>
              );
            })}
            <th>
              <span className="visually-hidden">Notes and reference</span>
            </th>
          </tr>
        </thead>
        <tbody>
          <CurrentLapRow results={results} statistics={statistics} decimals={decimals} units={units} />
          {rows.map((lap) => {
            const isPinned = pins.isPinned(results, lap);
            return (
              <tr key={lap.startUs} data-best={lap.isBest} onClick={() => showLap(lap)}>
                <th scope="row" className="results-text">
                  <button type="button" aria-label={`Show lap ${lap.number || partialLapLabel}`}>
                    {lap.number || partialLapLabel}
                  </button>
                </th>
                <td className="lap-time">{Number.isNaN(lap.timeUs) ? DASH : formatElapsed(lap.timeUs)}</td>
                <td className="lap-gap">
                  {lap.isBest && <Star aria-hidden fill="currentColor" />}
                  {lap.isBest ? ' Best' : formatSigned(lap.deltaToBestUs / SECOND_US, 3)}
                </td>
                {statistics.map((_, index) => (
                  <td key={index}>{formatStatistic(readStatistic(lap, units, index), decimals[index])}</td>
                ))}
                <td>
                  {lap.hasLostData && <span className="results-flag">{LOST_DATA_LABEL}</span>}
                  <button
                    type="button"
                    className="lap-pin"
                    disabled={lap.number === 0}
                    aria-label={`Pin lap ${lap.number} as the reference`}
                    title={isPinned ? 'Unpin' : 'Pin as the reference'}
                    aria-pressed={isPinned}
                    onClick={(event) => {
                      event.stopPropagation();
                      pins.setPinned(results, lap, !isPinned);
                    }}
                  >
                    <Pin aria-hidden fill={isPinned ? 'currentColor' : 'none'} />
                  </button>
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {showMoreButton}
    </div>
  );
}

export function LapTableView({ panel }: PanelProps<object>) {
  const allResults = useLapResults(panel.vehicles);
  const settings = useLapSettings();
  if (!settings) return <LapSettingsPrompt>{NO_LAPS_MESSAGE}</LapSettingsPrompt>;
  if (allResults.length === 0) return <p className="empty">No data</p>;
  return (
    <div className="laps-cars">
      {allResults.map((results) => (
        <LapTable key={results.vehicle.id} results={results} statistics={settings.figures ?? []} />
      ))}
    </div>
  );
}
