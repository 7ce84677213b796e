import { Star } from 'lucide-react';
import { useMemo, useState } from 'react';
import type { LapSettings } from '../../../../analysis/definitions';
import { MAX_TRACED_LAPS, summarizeSectors } from '../../../../analysis/laps/sectors';
import type { Span } from '../../../../time/span';
import { SECOND_US } from '../../../../time/units';
import type { PanelProps } from '../../../extension-api/panel-definition';
import { useStyleResolver } from '../../../rendering/traces/signal-styles';
import { useFrame } from '../../../rendering/use-frame';
import type { AnalysisResults } from '../../../session/analysis';
import { useActiveSession } from '../../../session/session-manager';
import { DASH, formatElapsed } from '../../../ui/format';
import { formatStatistic } from '../../../ui/format-statistic';
import { resolveDisplayUnit, toDisplayValue } from '../../../workspace/display-units';
import { DistancePanel, type DistancePanelProps } from '../distance-panel';
import { type Track, useTracedLaps, useTrack } from '../use-traced-laps';
import { type CornerSignals, createSectorRow, type Measure, type SectorRow } from './rows';
import './sector-table.css';

const MEASURES = {
  time: { label: 'Sector times', decimals: 3 },
  speed: { label: 'Minimum speeds', decimals: 1 },
  braking: { label: 'Braking points', decimals: 0 },
};
const BRAKE_PATTERN = /brake|brk/i;

const formatLapTime = (timeUs: number) => (Number.isNaN(timeUs) ? DASH : formatElapsed(timeUs));

function findCornerSignals(names: readonly string[], { distance }: LapSettings): CornerSignals {
  const distanceSpeed = distance?.kind === 'speed' ? distance.signal : undefined;
  const brake = names.find((name) => BRAKE_PATTERN.test(name)) ?? names[1];
  return { speed: names.find((name) => name !== brake) ?? distanceSpeed, brake };
}

interface TableProps {
  results: AnalysisResults;
  rows: readonly SectorRow[];
  track: Track;
  measure: Measure;
}

function SectorTable({ results: { vehicle }, rows, track, measure }: TableProps) {
  const { view } = useActiveSession();
  const [cellAtCursor, setCellAtCursor] = useState<Span>();
  useFrame(({ shouldUpdateReadouts, cursorUs = Number.NaN }) => {
    if (!shouldUpdateReadouts) return;
    const atUs = cursorUs - vehicle.clock.offsetUs;
    const containsCursor = ({ fromUs, toUs }: Span) => fromUs <= atUs && atUs < toUs;
    const cell = rows.find(({ cells }) => cells.some(containsCursor))?.cells.find(containsCursor);
    if (cell !== cellAtCursor) setCellAtCursor(cell);
  });
  const showSpan = ({ fromUs, toUs }: Span) => {
    if (Number.isNaN(fromUs + toUs)) return;
    view.setState({ cursorUs: undefined });
    view.showSpan({ fromUs: fromUs + vehicle.clock.offsetUs, toUs: toUs + vehicle.clock.offsetUs });
  };
  const isTime = measure === 'time';
  const { decimals } = MEASURES[measure];
  const fractions = isTime ? [0, ...track.boundaries] : track.corners.map(({ apex }) => apex);
  // The best speed is the highest and the best braking point the latest, so they are summarized as negative values.
  const sign = isTime ? 1 : -1;
  const { bestS, spreadS, idealLapS } = useMemo(
    () =>
      summarizeSectors(
        rows.map(({ cells }) => cells.map(({ value }) => sign * value)),
        fractions.length,
      ),
    [rows, sign, fractions.length],
  );
  const renderSummary = (label: string, values: readonly number[], lapText: string) => (
    <tr>
      <th scope="row" className="results-text">
        {label}
      </th>
      <td>{lapText}</td>
      {values.map((value, index) => (
        <td key={index}>{formatStatistic(value, decimals)}</td>
      ))}
      <td />
    </tr>
  );
  const bestLabel = { time: 'Ideal', speed: 'Highest', braking: 'Latest' }[measure];
  return (
    <div className="results-scroller">
      <table className="results sector-table" aria-label={`${MEASURES[measure].label} of ${vehicle.id}`}>
        <thead>
          <tr>
            <th className="results-text">
              Lap <small>{vehicle.id}</small>
            </th>
            <th>Time</th>
            {fractions.map((fraction, index) => (
              <th key={index}>
                {`${isTime ? 'S' : 'T'}${index + 1}`}
                <small>{`${isTime ? 'from' : 'at'} ${Math.round(fraction * track.lengthM)} m`}</small>
              </th>
            ))}
            <th>
              <span className="visually-hidden">Notes</span>
            </th>
          </tr>
        </thead>
        <tbody className="sector-summary">
          {renderSummary(
            bestLabel,
            bestS.map((value) => sign * value),
            isTime ? formatLapTime(idealLapS * SECOND_US) : '',
          )}
          {renderSummary('Spread', spreadS, '')}
        </tbody>
        <tbody>
          {rows.map(({ lap, cells, note }) => (
            <tr key={lap.startUs}>
              <th scope="row" className="results-text">
                <button
                  type="button"
                  title="Show this lap"
                  onClick={() => showSpan({ fromUs: lap.startUs, toUs: lap.endUs! })}
                >
                  {lap.number}
                </button>
              </th>
              <td data-best={lap.isBest}>{formatLapTime(lap.timeUs)}</td>
              {cells.map((cell, index) => {
                const isBest = isTime && cell.value === bestS[index];
                return (
                  <td key={index} data-best={isBest} aria-current={cell === cellAtCursor}>
                    <button type="button" onClick={() => showSpan(cell)}>
                      {isBest && <Star role="img" aria-label="Best" fill="currentColor" />}{' '}
                      {formatStatistic(cell.value, decimals)}
                    </button>
                  </td>
                );
              })}
              <td>
                <span className="results-flag">{note}</span>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function VehicleSectors({ results, settings, traces }: DistancePanelProps) {
  const [measure, setMeasure] = useState<Measure>('time');
  const { speed, brake } = findCornerSignals(
    traces.map(({ name }) => name),
    settings,
  );
  const laps = useTracedLaps(results, settings, [speed ?? [], brake ?? []].flat());
  const track = useTrack(laps, settings);
  const resolveStyle = useStyleResolver();
  const speedUnit = useMemo(() => {
    const { distance } = settings;
    const style = resolveStyle(results.vehicle.id, speed ?? '');
    if (speed && style.unit) return style;
    const isDistanceSource = distance?.kind === 'speed' && distance.signal === speed;
    return resolveDisplayUnit(isDistanceSource ? distance.unit : speed ? '' : 'km/h', style.displayUnits);
  }, [resolveStyle, results.vehicle, speed, settings]);
  const rows = useMemo(() => {
    const sourceRows = track ? laps.map((lap) => createSectorRow(lap, track, measure, { speed, brake })).reverse() : [];
    if (measure !== 'speed') return sourceRows;
    return sourceRows.map((row) => ({
      ...row,
      cells: row.cells.map((cell) => ({ ...cell, value: toDisplayValue(speedUnit, cell.value) })),
    }));
  }, [laps, track, measure, speed, brake, speedUnit]);
  if (!track) return <p className="empty">Sectors appear after the first timed lap with complete distance data.</p>;
  const hints = {
    time: `Seconds. ${settings.sectors ? 'Edit the sectors' : 'Proposed from the corners. Edit them'} on a track map`,
    speed: [speedUnit.unit, `from ${speed ?? 'distance'}`].filter(Boolean).join(', '),
    braking: `Metres from the start line, from ${brake ?? 'the fall in speed'}`,
  };
  const hint =
    measure !== 'time' && track.corners.length === 0 ? 'The car does not slow for any corner' : hints[measure];
  return (
    <>
      <div className="sector-toolbar">
        <select
          className="input"
          aria-label="Show"
          value={measure}
          onChange={(event) => setMeasure(event.target.value as Measure)}
        >
          {Object.entries(MEASURES).map(([key, { label }]) => (
            <option key={key} value={key}>
              {label}
            </option>
          ))}
        </select>
        <span className="hint">
          {hint}
          {laps.length >= MAX_TRACED_LAPS && `. Last ${MAX_TRACED_LAPS} laps and the best`}
        </span>
      </div>
      <SectorTable results={results} rows={rows} track={track} measure={measure} />
    </>
  );
}

export function SectorTableView({ panel, traces }: PanelProps<object>) {
  return <DistancePanel panel={panel} traces={traces} maxTraces={2} View={VehicleSectors} />;
}
