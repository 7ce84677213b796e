import { type PointerEvent, useRef, useState } from 'react';
import type { Run } from '../../../protocol/history';
import type { Summary } from '../../../series/summary';
import { getBoundingSpan, type Span, widenToGrid } from '../../../time/span';
import { MINUTE_US, SECOND_US } from '../../../time/units';
import { clamp } from '../../../util/clamp';
import { fractionToTimeUs, timeToFraction } from '../../session/view';
import { formatTimeOfDay } from '../../ui/format';
import type { HistoryServer } from './history-server';
import { getRunTitle } from './open-history';
import { RangeForm } from './range-form';
import { useOverview } from './use-overview';

const TICK_STEPS_US = [1, 2, 5, 10, 15, 30, 60, 120, 240, 720, 1440].map((minutes) => minutes * MINUTE_US);
const MAX_TICK_COUNT = 7;
/** While a run grows, its trace is fetched again at this interval. */
const REFRESH_GRID_US = 10 * SECOND_US;
/** The trace's coordinates are in a square of this size, which is stretched to the element. */
const VIEW_SIZE = 1_000;
/** A shorter drag is a click. */
const MIN_DRAG_FRACTION = 0.005;

interface DayTimelineProps {
  server: HistoryServer;
  /** One vehicle's runs of one day. */
  runs: readonly Run[];
  onOpenRun(run: Run): void;
  onOpenRange(range: Span): void;
}

/** Returns an SVG path with a vertical stroke from each bucket's minimum to its maximum, joined where adjacent. */
function createTracePath({ fromUs, bucketUs, min, max }: Summary, span: Span): string {
  const [lowest, highest] = [Math.min(...min), Math.max(...max)];
  const toY = (value: number) =>
    Math.round(VIEW_SIZE * (highest > lowest ? 0.95 - (0.9 * (value - lowest)) / (highest - lowest) : 0.5));
  return Array.from(min, (low, index) => {
    if (low > max[index]!) return '';
    const x = (timeToFraction(span, fromUs + (index + 0.5) * bucketUs) * VIEW_SIZE).toFixed(1);
    return `${min[index - 1]! <= max[index - 1]! ? 'L' : 'M'}${x} ${toY(low)}V${toY(max[index]!)}`;
  }).join('');
}

/** Shows a day's runs above an overview trace. A click opens a run, and a drag over the trace selects a range. */
export function DayTimeline({ server, runs, onOpenRun, onOpenRange }: DayTimelineProps) {
  const { vehicle } = runs[0]!;
  const runSpan = runs.reduce<Span | undefined>(getBoundingSpan, undefined)!;
  const stepUs =
    TICK_STEPS_US.find((us) => runSpan.toUs - runSpan.fromUs <= us * (MAX_TICK_COUNT - 2)) ??
    runSpan.toUs - runSpan.fromUs;
  const span = widenToGrid({ ...runSpan, toUs: runSpan.toUs + 1 }, stepUs);
  const isGrowing = runs.some(({ isOpen }) => isOpen);
  const newestUs = isGrowing ? runSpan.toUs - (runSpan.toUs % REFRESH_GRID_US) : runSpan.toUs;
  const [preferredName, setPreferredName] = useState<string>();
  const {
    names,
    name,
    summary,
    missingSpans = [],
    error,
  } = useOverview(server, vehicle, { fromUs: runSpan.fromUs, toUs: newestUs }, preferredName);
  const [selection, setSelection] = useState<Span>();
  const anchorFraction = useRef(0);
  const toStyle = ({ fromUs, toUs }: Span) => ({
    left: `${100 * timeToFraction(span, fromUs)}%`,
    width: `${(100 * (toUs - fromUs)) / (span.toUs - span.fromUs)}%`,
  });
  const handlePointer = ({ type, currentTarget, pointerId, clientX }: PointerEvent<HTMLElement>) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const fraction = clamp((clientX - left) / width, 0, 1);
    if (type === 'pointerdown') {
      currentTarget.setPointerCapture(pointerId);
      anchorFraction.current = fraction;
    }
    if (!currentTarget.hasPointerCapture(pointerId)) return;
    const [fromUs, toUs] = [anchorFraction.current, fraction]
      .sort((a, b) => a - b)
      .map((end) => fractionToTimeUs(span, end));
    const isDrag = Math.abs(fraction - anchorFraction.current) >= MIN_DRAG_FRACTION;
    setSelection(isDrag ? widenToGrid({ fromUs: fromUs!, toUs: toUs! }, SECOND_US) : undefined);
  };
  const ticksUs = Array.from(
    { length: Math.round((span.toUs - span.fromUs) / stepUs) },
    (_, index) => span.fromUs + index * stepUs,
  );
  return (
    <figure className="day-timeline" aria-label={`Timeline of ${vehicle}`}>
      <figcaption>
        <strong>{vehicle}</strong>
        <span className={error ? 'error' : 'hint'}>
          {error ? `No trace: ${error}.` : 'Drag across the trace to choose a range.'}
        </span>
        {name !== undefined && (
          <select
            className="input"
            aria-label="Overview signal"
            value={name}
            onChange={({ target }) => setPreferredName(target.value)}
          >
            {names.map((option) => (
              <option key={option} value={option}>
                {option}
              </option>
            ))}
          </select>
        )}
      </figcaption>
      <div className="day-runs">
        {runs.toReversed().map((run) => (
          <button
            key={run.id}
            type="button"
            style={toStyle(run)}
            title={getRunTitle(run)}
            aria-label={`Open ${getRunTitle(run)}`}
            onClick={() => onOpenRun(run)}
          >
            {run.name || formatTimeOfDay(run.fromUs).slice(0, 5)}
          </button>
        ))}
      </div>
      <div className="day-trace" onPointerDown={handlePointer} onPointerMove={handlePointer}>
        {missingSpans.map((missing) => (
          <div key={missing.fromUs} className="day-missing" title="Not on server" style={toStyle(missing)} />
        ))}
        <svg
          viewBox={`0 0 ${VIEW_SIZE} ${VIEW_SIZE}`}
          preserveAspectRatio="none"
          role="img"
          aria-label={name ? `Overview of ${name}` : 'No overview'}
        >
          {summary && <path d={createTracePath(summary, span)} />}
        </svg>
        {selection && <div className="day-selection" style={toStyle(selection)} />}
      </div>
      <div className="day-ticks" aria-hidden>
        {ticksUs.map((atUs) => (
          <span key={atUs}>{formatTimeOfDay(atUs).slice(0, 5)}</span>
        ))}
      </div>
      {selection && (
        <RangeForm key={`${selection.fromUs} ${selection.toUs}`} initialRange={selection} onOpen={onOpenRange} />
      )}
    </figure>
  );
}
