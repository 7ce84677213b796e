import { hasUnloadedSamples } from '../../../series/summary';
import type { Span } from '../../../time/span';
import { toSourceTime } from '../../session/telemetry';
import type { Trace } from './traces';

/** Whether the source has samples of `trace`, or of a math channel's inputs, in `span` that are not loaded. */
export function isTraceUnloaded(
  { vehicle, name, series }: Pick<Trace, 'vehicle' | 'name' | 'series'>,
  span: Span,
): boolean {
  const inputs = vehicle.channels.get(name)?.flatMap((inputName) => vehicle.signals.get(inputName) ?? []);
  return (inputs ?? [series]).some((input) => hasUnloadedSamples(input, toSourceTime(vehicle, span)));
}

/** Returns the message of a plot that has nothing to draw in `span`. */
export function describeEmptyPlot(traces: readonly Trace[], span: Span): string {
  return traces.some((trace) => isTraceUnloaded(trace, span)) ? 'Not loaded' : 'No data';
}
