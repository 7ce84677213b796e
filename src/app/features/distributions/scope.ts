import { getMissingUs } from '../../../analysis/distributions/held-intervals';
import { type Span, shiftSpan } from '../../../time/span';
import { SECOND_US } from '../../../time/units';
import type { RenderFrame } from '../../rendering/frame-loop';
import { getTraceSpan } from '../../rendering/traces/lap-traces';
import type { Trace } from '../../rendering/traces/traces';
import { isTraceUnloaded } from '../../rendering/traces/unloaded';
import type { Session } from '../../session/session';
import { getLoadedSpan, toVehicleTime } from '../../session/telemetry';
import { formatDuration } from '../../ui/format';
import type { Scope } from './settings';

const CURSOR_SCOPE_US = 5 * SECOND_US;
/** The newest samples are still in transit for about this long. */
const MIN_REPORTED_MISSING_US = SECOND_US;

/** A trace, and the span of the shared axis that is summarized for it. */
export interface ScopedTrace {
  trace: Trace;
  span: Span;
  /** Names the span, unless it is the same for every trace. */
  label: string;
}

function findLapScope({ analysis }: Session, trace: Trace, { readoutUs, nowUs }: RenderFrame): ScopedTrace {
  const { offsetUs } = trace.vehicle.clock;
  const vehicleAnalysis = analysis.getState().results.get(trace.overlay?.vehicleId ?? trace.vehicle.id)?.analysis;
  const laps = vehicleAnalysis ? [...vehicleAnalysis.getFinishedLaps(), vehicleAnalysis.getCurrentLap()] : [];
  const lap = laps.findLast((candidate) => candidate && candidate.startUs + offsetUs < readoutUs);
  if (!lap) return { trace, span: { fromUs: 0, toUs: 0 }, label: 'No timed lap' };
  const span = { fromUs: lap.startUs + offsetUs, toUs: lap.endUs === undefined ? nowUs : lap.endUs + offsetUs };
  return { trace, span, label: lap.number > 0 ? `Lap ${lap.number}` : 'Out lap' };
}

export function resolveScope(
  session: Session,
  scope: Scope,
  traces: readonly Trace[],
  frame: RenderFrame,
): ScopedTrace[] {
  if (scope === 'lap') return traces.map((trace) => findLapScope(trace.overlay?.session ?? session, trace, frame));
  const span =
    scope === 'cursor'
      ? { fromUs: frame.readoutUs - CURSOR_SCOPE_US, toUs: frame.readoutUs }
      : (scope === 'all' && getLoadedSpan(session.telemetry.getState())) || frame.span;
  return traces.map((trace) => {
    const runSpan = scope === 'all' && trace.overlay && getLoadedSpan(trace.overlay.session.telemetry.getState());
    return {
      trace,
      span: runSpan ? shiftSpan(runSpan, trace.vehicle.overlayShiftUs!) : getTraceSpan(trace, span),
      label: '',
    };
  });
}

/** Says how much of its span `trace` lacks. `name` is for a trace that the legend does not name. */
export function describeMissingTime({ trace, span }: Omit<ScopedTrace, 'label'>, name = ''): string {
  if (isTraceUnloaded(trace, span)) return `${name} not fully loaded`.trim();
  const missingUs = getMissingUs(trace.series, toVehicleTime(trace.vehicle, span));
  return missingUs < MIN_REPORTED_MISSING_US ? '' : `${formatDuration(missingUs)} without ${name || 'data'}`;
}
