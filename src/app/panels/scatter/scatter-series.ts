import { getVehicleColour } from '../../rendering/traces/colour-scheme';
import { MAIN_OVERLAY_COLOUR } from '../../rendering/traces/overlays';
import type { Trace } from '../../rendering/traces/traces';
import { getSignalNames, groupByVehicle } from '../../rendering/traces/vehicles';
import type { TraceColour } from '../../ui/theme';
import type { ScatterSettings } from './settings';

/** The two traces that give one vehicle's points. */
export interface ScatterSeries {
  id: string;
  colour: TraceColour;
  x: Trace;
  y: Trace;
}

export function findScatterSeries(
  traces: readonly Trace[],
  settings: ScatterSettings,
  selectedIds: readonly string[],
  /** The name of the main run while it has one vehicle and is compared with others. */
  mainLabel?: string,
): ScatterSeries[] {
  const names = getSignalNames(traces);
  const xName = settings.x ?? names.find((name) => name !== settings.y);
  const yName = settings.y ?? names.find((name) => name !== xName);
  return groupByVehicle(traces).flatMap((vehicleTraces): ScatterSeries | [] => {
    const [x, y] = [xName, yName].map((signalName) => vehicleTraces.find(({ name }) => name === signalName));
    if (!x || !y) return [];
    if (mainLabel && !x.overlay) return { id: mainLabel, colour: MAIN_OVERLAY_COLOUR, x, y };
    return { id: x.vehicle.id, colour: x.overlay?.colour ?? getVehicleColour(x.vehicle.id, selectedIds), x, y };
  });
}
