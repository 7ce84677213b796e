import { useMemo } from 'react';
import { useStore } from 'zustand';
import { type Span, shiftSpan } from '../../../time/span';
import { addOverlayTraces, useComparedTraces } from './overlays';
import { useSignalStyles } from './signal-styles';
import type { Trace } from './traces';

export const NO_LAP_OVERLAY_MESSAGE = 'This shows the laps of a lap overlay. Add one to this page.';

/**
 * Returns `traces` for each lap of the page's lap overlay if `showsLaps` is true, and otherwise for each compared run.
 * It is undefined if the laps are needed and the page has no lap overlay.
 */
export function useRunOrLapTraces(traces: readonly Trace[], showsLaps: boolean): readonly Trace[] | undefined {
  const comparedTraces = useComparedTraces(traces);
  const laps = useStore(useSignalStyles().overlaidLaps, ({ overlays }) => (showsLaps ? overlays : undefined));
  const lapTraces = useMemo(
    () => laps && addOverlayTraces(traces, laps, '').filter(({ overlay }) => overlay),
    [traces, laps],
  );
  return showsLaps ? lapTraces : comparedTraces;
}

/** Returns the span of the shared axis that a panel draws of `trace`: its lap's, or else `visibleSpan`. */
export function getTraceSpan({ overlay, vehicle, series }: Trace, visibleSpan: Span): Span {
  if (!overlay?.lapSpan) return visibleSpan;
  const { fromUs, toUs } = overlay.lapSpan;
  const newestUs = Math.max(fromUs, (series.timeUs[series.length - 1] ?? fromUs) + 1);
  return shiftSpan({ fromUs, toUs: Number.isFinite(toUs) ? toUs : newestUs }, vehicle.clock.offsetUs);
}
