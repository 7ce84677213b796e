import { LAP_CHANNELS } from '../../../analysis/laps/channel-names';
import { findPositionSignals } from '../../../series/position-signals';
import { getVehicleColour } from '../../rendering/traces/colour-scheme';
import type { Trace } from '../../rendering/traces/traces';
import { getSignalNames, groupByVehicle } from '../../rendering/traces/vehicles';
import { getSelectedVehicle, type VehicleSelection } from '../../session/vehicle-selection';
import type { TraceColour } from '../../ui/theme';
import type { MapSettings } from './settings';

export interface MapVehicle {
  id: string;
  colour: TraceColour;
  latitude: Trace;
  longitude: Trace;
  /** The signal that colours the trail. Only one vehicle has it, since their trails overlap. */
  colourBy: Trace | undefined;
}

/**
 * Returns the vehicles that have position signals. The one selected in the toolbar comes first, if it is among them.
 */
export function findMapVehicles(
  traces: readonly Trace[],
  settings: MapSettings,
  vehicleSelection: VehicleSelection,
): MapVehicle[] {
  const getSelectionRank = (vehicle: MapVehicle) => Number(vehicle.id === getSelectedVehicle(vehicleSelection));
  return groupByVehicle(traces)
    .flatMap((vehicleTraces): MapVehicle[] => {
      const names = findPositionSignals(getSignalNames(vehicleTraces), settings);
      const latitude = vehicleTraces.find(({ name }) => name === names.latitude);
      const longitude = vehicleTraces.find(({ name }) => name === names.longitude);
      if (!latitude || !longitude) return [];
      const { id } = latitude.vehicle;
      const colourName = settings.showsTimeLoss ? LAP_CHANNELS.delta.name : settings.colourBy;
      const colourBy = vehicleTraces.find((trace) =>
        colourName ? trace.name === colourName : trace !== latitude && trace !== longitude,
      );
      return [{ id, colour: getVehicleColour(id, vehicleSelection.vehicles), latitude, longitude, colourBy }];
    })
    .sort((a, b) => getSelectionRank(b) - getSelectionRank(a))
    .map((vehicle, index) => (index === 0 ? vehicle : { ...vehicle, colourBy: undefined }));
}
