import { useMemo, useRef } from 'react';
import { useStore } from 'zustand';
import { useActiveSession } from '../../session/session-manager';
import { resolvePanelVehicles } from '../../session/vehicle-selection';
import type { Panel } from '../../workspace/schema';
import { useWorkspace } from '../../workspace/workspace';
import { useSignalStyles, useStyleResolver } from './signal-styles';
import { isSameTrace, resolveTraces, type Trace } from './traces';

/**
 * Returns the traces that `patterns` match on a panel's vehicles. The array keeps its identity until its contents
 * change.
 */
export function useTraces(patterns: readonly string[], vehicleFilter: Panel['vehicles']): readonly Trace[] {
  const { getColourScheme } = useSignalStyles();
  const session = useActiveSession();
  const vehicles = useStore(session.telemetry, (state) => state.vehicles);
  const vehicleSelection = useStore(session.vehicleSelection);
  const resolveStyle = useStyleResolver();
  // The scheme's other inputs are the stores above, whose changes also cause a render.
  const colours = useStore(useWorkspace(), () => getColourScheme());
  const previousTraces = useRef<readonly Trace[]>([]);
  return useMemo(() => {
    const traces = resolveTraces(patterns, resolvePanelVehicles(vehicleFilter, vehicleSelection), {
      vehicles,
      resolveStyle,
      colours,
    });
    const isSame =
      traces.length === previousTraces.current.length &&
      traces.every((trace, index) => isSameTrace(trace, previousTraces.current[index]!));
    if (!isSame) previousTraces.current = traces;
    return previousTraces.current;
  }, [patterns, vehicleFilter, vehicleSelection, vehicles, resolveStyle, colours]);
}
