import type { Trace } from './traces';

/** Each vehicle's traces, in the order that the vehicles first appear. */
export function groupByVehicle(traces: readonly Trace[]): Trace[][] {
  const ids = new Set(traces.map(({ vehicle }) => vehicle.id));
  return [...ids].map((id) => traces.filter(({ vehicle }) => vehicle.id === id));
}

export function getSignalNames(traces: readonly Trace[]): string[] {
  return [...new Set(traces.map(({ name }) => name))];
}
