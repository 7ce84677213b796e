import { compareNatural } from '../../ui/format';
import { TRACE_COLOURS, type TraceColour } from '../../ui/theme';

/**
 * The automatic colours. They depend on the layout and on which signals and vehicles exist, but not on the order in
 * which they arrived or were viewed, so all screens with one layout agree.
 */
export interface ColourScheme {
  /** The colour of each signal that is in a panel with at most one signal for each colour. */
  signalColours: ReadonlyMap<string, TraceColour>;
  /** The followed vehicles, in natural order. A vehicle's index selects its colour and its dash pattern. */
  vehicleIds: readonly string[];
}

const CORNER_COLOURS = new Map<string, TraceColour>([
  ['fl', 'blue'],
  ['fr', 'green'],
  ['rl', 'pink'],
  ['rr', 'sand'],
]);

function getCornerColour(name: string): TraceColour | undefined {
  return CORNER_COLOURS.get(/(?:^|[^a-z])([fr][lr])(?:$|[^a-z])/.exec(name.toLowerCase())?.[1] ?? '');
}

/** Counts how often each colour is used. */
class ColourCounter {
  private readonly counts = TRACE_COLOURS.map(() => 0);

  addColour(colour: TraceColour): void {
    this.counts[TRACE_COLOURS.indexOf(colour)]!++;
  }

  hasColour(colour: TraceColour): boolean {
    return this.counts[TRACE_COLOURS.indexOf(colour)]! > 0;
  }

  findLeastUsedColour(): TraceColour {
    return TRACE_COLOURS[this.counts.indexOf(Math.min(...this.counts))]!;
  }
}

/**
 * Gives each signal the colour that is least used by the signals that share a panel with it. `panelNames` has each
 * panel's signal names, in layout order.
 */
export function createColourScheme(
  panelNames: readonly (readonly string[])[],
  vehicleIds: readonly string[],
  getStyleColour: (name: string) => TraceColour | undefined,
): ColourScheme {
  const neighbourNames = new Map<string, Set<string>>();
  for (const names of panelNames.filter(({ length }) => length <= TRACE_COLOURS.length)) {
    for (const name of names) {
      const neighbours = neighbourNames.get(name) ?? new Set();
      for (const neighbour of names) neighbours.add(neighbour);
      neighbourNames.set(name, neighbours);
    }
  }
  const signalColours = new Map<string, TraceColour>();
  for (const name of neighbourNames.keys()) {
    const colour = getStyleColour(name) ?? getCornerColour(name);
    if (colour) signalColours.set(name, colour);
  }
  for (const [name, neighbours] of neighbourNames) {
    if (signalColours.has(name)) continue;
    const counter = new ColourCounter();
    for (const neighbour of neighbours)
      if (signalColours.has(neighbour)) counter.addColour(signalColours.get(neighbour)!);
    signalColours.set(name, counter.findLeastUsedColour());
  }
  return { signalColours, vehicleIds: vehicleIds.toSorted(compareNatural) };
}

/**
 * Returns the colours of one panel's signals. `styleColours` has every name, with the colour that a style rule sets,
 * which always applies. Any other signal has its usual colour unless that is taken, and then the least used one.
 */
export function assignPanelColours(
  styleColours: ReadonlyMap<string, TraceColour | undefined>,
  { signalColours }: ColourScheme,
): Map<string, TraceColour> {
  const colours = new Map<string, TraceColour>();
  const counter = new ColourCounter();
  const assignColours = (selectColour: (name: string) => TraceColour | undefined) => {
    for (const name of styleColours.keys()) {
      const colour = colours.has(name) ? undefined : selectColour(name);
      if (!colour) continue;
      colours.set(name, colour);
      counter.addColour(colour);
    }
  };
  assignColours((name) => styleColours.get(name));
  assignColours((name) => {
    const usualColour = getCornerColour(name) ?? signalColours.get(name);
    return usualColour && !counter.hasColour(usualColour) ? usualColour : undefined;
  });
  assignColours(() => counter.findLeastUsedColour());
  return colours;
}

/** A vehicle that is not followed has no samples, and comes last. */
export function getVehicleIndex(id: string, followedIds: readonly string[]): number {
  return followedIds.includes(id) ? followedIds.toSorted(compareNatural).indexOf(id) : followedIds.length;
}

const VEHICLE_COLOURS: readonly TraceColour[] = [...new Set(['blue', 'pink', 'silver', ...TRACE_COLOURS] as const)];

/** Returns the colour that identifies a vehicle in a panel that compares vehicles. */
export function getVehicleColour(id: string, followedIds: readonly string[]): TraceColour {
  return VEHICLE_COLOURS[getVehicleIndex(id, followedIds) % VEHICLE_COLOURS.length]!;
}
