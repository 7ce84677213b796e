/** The vehicles that a panel shows: all that are followed, the one selected in the toolbar, or those with these ids. */
export type VehicleFilter = 'all' | 'chosen' | readonly string[];

/** The ids of the vehicles that a session follows, and the one that is selected. */
export interface VehicleSelection {
  vehicles: readonly string[];
  /**
   * The id selected in the toolbar. `getSelectedVehicle` falls back to the first vehicle if this is not in `vehicles`.
   */
  selected: string | undefined;
}

export function getSelectedVehicle({ vehicles, selected }: VehicleSelection): string | undefined {
  return selected !== undefined && vehicles.includes(selected) ? selected : vehicles[0];
}

export function resolvePanelVehicles(filter: VehicleFilter, vehicleSelection: VehicleSelection): readonly string[] {
  if (filter === 'all') return vehicleSelection.vehicles;
  if (filter !== 'chosen') return filter;
  const selectedId = getSelectedVehicle(vehicleSelection);
  return selectedId === undefined ? [] : [selectedId];
}
