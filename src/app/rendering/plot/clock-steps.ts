import type { ClockState } from '../../../series/car-clock';
import type { Series } from '../../../series/series';
import type { Span } from '../../../time/span';
import { SECOND_US } from '../../../time/units';
import { toVehicleTime, type VehicleData } from '../../session/telemetry';
import { formatDuration } from '../../ui/format';
import type { Trace } from '../traces/traces';
import type { Annotation } from './annotations';
import { isServerClockStep, listServerClockSteps } from './server-clock-steps';

export type ClockedTrace = Pick<Trace, 'vehicle' | 'name' | 'series'>;

/** A change of clock segment between two samples of a series. `timeUs` is the later one's, in vehicle time. */
interface SegmentChange {
  timeUs: number;
  fromId: number;
  toId: number;
}

/** A series that returns to its previous segment within this time had a stray timestamp, and not two steps. */
const MAX_STRAY_DURATION_US = SECOND_US;

const changeCache = new WeakMap<Series, { version: number; changes: SegmentChange[] }>();

/** Returns the segment changes of `series` in time order. It scans only the samples that changed since the last call. */
function getSegmentChanges(series: Series): SegmentChange[] {
  const cached = changeCache.get(series) ?? { version: Number.NEGATIVE_INFINITY, changes: [] };
  const { timeUs, segmentIds, length, version } = series;
  let { changes } = cached;
  for (const span of series.getChangesSince(cached.version)) {
    // The sample after the span has a new predecessor.
    const endIndex = series.findIndexAtOrAfter(span.toUs);
    const untilUs = endIndex < length ? timeUs[endIndex]! : span.toUs;
    changes = changes.filter((change) => change.timeUs < span.fromUs || change.timeUs > untilUs);
    for (
      let index = Math.max(1, series.findIndexAtOrAfter(span.fromUs));
      index <= endIndex && index < length;
      index++
    ) {
      if (segmentIds[index] !== segmentIds[index - 1])
        changes.push({ timeUs: timeUs[index]!, fromId: segmentIds[index - 1]!, toId: segmentIds[index]! });
    }
  }
  changeCache.set(series, { version, changes: changes.sort((a, b) => a.timeUs - b.timeUs) });
  return changes;
}

/** Returns the steps of `series` in a span of vehicle time. A stray timestamp counts as one step. */
function findSteps(series: Series, fromUs: number, toUs: number): (SegmentChange & { isStray: boolean })[] {
  const changes = getSegmentChanges(series);
  const steps = [];
  for (let index = 0; index < changes.length; index++) {
    const change = changes[index]!;
    const next = changes[index + 1];
    const isStray = next?.toId === change.fromId && next.timeUs - change.timeUs <= MAX_STRAY_DURATION_US;
    if (isStray) index++;
    if (change.timeUs >= fromUs && change.timeUs <= toUs) steps.push({ ...change, isStray });
  }
  return steps;
}

/** Returns how far the car's clock stepped, or NaN if either segment has been evicted. */
function getStepUs({ segments }: ClockState, { fromId, toId }: SegmentChange): number {
  const getShiftUs = (segmentId: number) => segments.findLast(({ id }) => id === segmentId)?.shiftUs ?? Number.NaN;
  return getShiftUs(fromId) - getShiftUs(toId);
}

/** If a step affects only some of `traces`, which are of `vehicle`, its label names the first of those. */
function createCarStepAnnotations(vehicle: VehicleData, traces: ClockedTrace[], span: Span): Annotation[] {
  const { id, clock } = vehicle;
  if (clock.segments.length < 2) return [];
  const { fromUs, toUs } = toVehicleTime(vehicle, span);
  const steps = traces
    .flatMap(({ name, series }) => findSteps(series, fromUs, toUs).map((step) => ({ ...step, name })))
    .sort((a, b) => a.timeUs - b.timeUs);
  return [...Map.groupBy(steps, ({ toId }) => toId).values()].flatMap((sameSteps): Annotation | [] => {
    const step = sameSteps[0]!;
    const stepUs = getStepUs(clock, step);
    if (isServerClockStep(vehicle, stepUs)) return [];
    const size = Number.isNaN(stepUs) ? '' : ` ${stepUs > 0 ? '+' : ''}${formatDuration(stepUs)}`;
    const nameCount = new Set(sameSteps.map(({ name }) => name)).size;
    const names = nameCount < traces.length ? ` (${step.name}${nameCount > 1 ? ', …' : ''})` : '';
    return {
      kind: 'clock',
      atUs: step.timeUs + clock.offsetUs,
      label: `${id} ${step.isStray ? 'stray timestamp' : 'clock step'}${size}${names}`,
    };
  });
}

/** Creates an annotation for each step of the server's clock, and for each clock step of `traces` in `span`. */
export function createClockAnnotations(traces: readonly ClockedTrace[], span: Span): Annotation[] {
  const tracesByVehicle = Map.groupBy(traces, ({ vehicle }) => vehicle);
  return [
    ...listServerClockSteps([...tracesByVehicle.keys()]).map((step): Annotation => ({ kind: 'clock', ...step })),
    ...[...tracesByVehicle].flatMap(([vehicle, ownTraces]) => createCarStepAnnotations(vehicle, ownTraces, span)),
  ];
}
