import { useMemo } from 'react';
import { useStore } from 'zustand';
import type { Span } from '../../../time/span';
import type { TraceColour } from '../../ui/theme';
import { useSignalStyles } from './signal-styles';
import { EMPTY_SERIES, type Overlay, type Trace } from './traces';

/** The colour of the main run or lap, where colour identifies the run. */
export const MAIN_OVERLAY_COLOUR: TraceColour = 'blue';

/**
 * Follows the traces of each signal with one for each of `overlays`, also if it lacks the signal. With one signal the
 * colour identifies the run, and otherwise the signal. The dash pattern always identifies the run.
 */
export function addOverlayTraces(traces: readonly Trace[], overlays: readonly Overlay[], mainLabel: string): Trace[] {
  const tracesByName = Map.groupBy(traces, ({ name }) => name);
  const hasOneVehicle = traces.every(({ vehicle }) => vehicle.id === traces[0]!.vehicle.id);
  return [...tracesByName].flatMap(([name, mainTraces]) => [
    ...mainTraces.map(
      (trace): Trace => ({
        ...trace,
        label: hasOneVehicle ? `${mainLabel} · ${trace.label}` : trace.label,
        ...(hasOneVehicle && { dashIndex: 0 }),
        ...(traces.length === 1 && { colour: MAIN_OVERLAY_COLOUR, shadeIndex: 0 }),
      }),
    ),
    ...overlays.map((overlay, index): Trace => {
      const { vehicle, colour, dashIndex } = overlay;
      const style = overlay.resolveStyle(overlay.vehicleId, name);
      return {
        ...mainTraces[0]!,
        ...(tracesByName.size === 1 ? { colour, shadeIndex: 0 } : { shadeIndex: dashIndex && index + 1 }),
        key: JSON.stringify(['overlay', vehicle.id, name]),
        label: `${vehicle.id} · ${style.label}`,
        series: vehicle.signals.get(name) ?? EMPTY_SERIES,
        ...{ vehicle, style, dashIndex, overlay },
      };
    }),
  ]);
}

/** Returns `traces` with those of the compared runs, or `traces` itself if nothing is compared. */
export function useComparedTraces(traces: readonly Trace[]): readonly Trace[] {
  const { overlays, mainLabel } = useStore(useSignalStyles().comparison);
  return useMemo(
    () => (overlays.length > 0 ? addOverlayTraces(traces, overlays, mainLabel) : traces),
    [traces, overlays, mainLabel],
  );
}

/** Says where the compared runs among `traces` lack data in `span`. */
export function describeOverlayGaps(traces: readonly Trace[], span: Span): string {
  return [...Map.groupBy(traces, ({ overlay }) => overlay)]
    .flatMap(([overlay, ownTraces]) => {
      const text = overlay?.describeMissingData(
        ownTraces.map(({ name }) => name),
        span,
      );
      return text ? `${overlay!.vehicle.id}: ${text}` : [];
    })
    .join(' · ');
}
