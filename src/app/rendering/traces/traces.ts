import type { UnitConversion } from '../../../analysis/units';
import { compilePatterns, isGlob } from '../../../protocol/glob';
import { Series } from '../../../series/series';
import type { Span } from '../../../time/span';
import type { Session } from '../../session/session';
import { createVehicleData, type VehicleData } from '../../session/telemetry';
import { compareNatural } from '../../ui/format';
import { mixColours, type Palette, type TraceColour } from '../../ui/theme';
import type { SignalStyle, StyleResolver } from '../../workspace/signal-style';
import { assignPanelColours, type ColourScheme, getVehicleColour, getVehicleIndex } from './colour-scheme';

/** One signal of one vehicle, as displayed in a panel. */
export interface Trace {
  key: string;
  vehicle: VehicleData;
  name: string;
  /** Empty if the panel names a signal that has never been received. */
  series: Series;
  style: SignalStyle;
  /** The style's label, with the vehicle id if the panel shows several, and `name` if another signal has the label. */
  label: string;
  colour: TraceColour;
  /** Selects a variant of `colour`, so that traces with the same `colour` differ. 0 is the colour itself. */
  shadeIndex: number;
  /** Selects the line's dash pattern. In a panel with several vehicles, it is the vehicle's index. 0 is solid. */
  dashIndex: number;
  /** Set if the trace is of a compared run or lap. `vehicle` is then the overlay's. */
  overlay?: Overlay;
}

/** One vehicle of a compared run, or one of its laps, shifted onto the main session's time axis. */
export interface Overlay extends Pick<Trace, 'colour' | 'dashIndex'> {
  session: Session;
  /** The id of the vehicle in `session`. */
  vehicleId: string;
  /** A copy of that vehicle with a shifted clock. Its `id` is the overlay's label. */
  vehicle: VehicleData;
  resolveStyle: StyleResolver;
  /** By name, for the signals that the run has in another unit than the main one. `vehicle` has them converted. */
  conversions: ReadonlyMap<string, UnitConversion>;
  /** For a lap, its span in vehicle time. It replaces the visible span, and has no end while the lap is running. */
  lapSpan?: Span;
  /** Says which data of the signals `names` is missing in `span` of the shared axis, or returns an empty string. */
  describeMissingData(names: readonly string[], span: Span): string;
}

export interface TraceContext {
  vehicles: ReadonlyMap<string, VehicleData>;
  resolveStyle: StyleResolver;
  colours: ColourScheme;
}

export const EMPTY_SERIES = new Series();

/** Returns a function that lists the names that patterns select, ordered by pattern and then in natural order. */
export function createNameExpander(vehicles: readonly VehicleData[]): (patterns: readonly string[]) => string[] {
  const namesByGlob = new Map<string, string[]>();
  const findMatchingNames = (glob: string) => {
    if (!namesByGlob.has(glob)) {
      const names = vehicles.flatMap(({ signals }) => [...signals.keys()]);
      namesByGlob.set(glob, names.filter(compilePatterns([glob])).sort(compareNatural));
    }
    return namesByGlob.get(glob)!;
  };
  return (patterns) => [
    ...new Set(patterns.flatMap((pattern) => (isGlob(pattern) ? findMatchingNames(pattern) : pattern))),
  ];
}

/**
 * Returns the traces that `patterns` select, ordered by pattern, then by name in natural order, then by vehicle. One
 * signal of several vehicles has the vehicles' colours. Otherwise the colour identifies the signal.
 */
export function resolveTraces(
  patterns: readonly string[],
  vehicleIds: readonly string[],
  context: TraceContext,
): Trace[] {
  const { resolveStyle, colours } = context;
  const vehicles = vehicleIds.map((id) => context.vehicles.get(id) ?? createVehicleData(id));
  const names = createNameExpander(vehicles)(patterns);
  const vehicleSignals = names.flatMap((name) => {
    const vehiclesWithSignal = vehicles.filter(({ signals }) => signals.has(name));
    return (vehiclesWithSignal.length > 0 ? vehiclesWithSignal : vehicles.slice(0, 1)).map((vehicle) => ({
      vehicle,
      name,
      style: resolveStyle(vehicle.id, name),
    }));
  });
  const vehiclesWithSignals = vehicles.filter(({ signals }) => names.some((name) => signals.has(name)));
  const comparesVehicles = vehiclesWithSignals.length > 1;
  const signalColours = assignPanelColours(
    new Map(vehicleSignals.map(({ name, style }) => [name, style.colour])),
    colours,
  );
  const vehicleIndexes = new Map(vehicleIds.map((id) => [id, getVehicleIndex(id, colours.vehicleIds)]));
  const signalsByLabel = Map.groupBy(vehicleSignals, ({ style }) => style.label);
  const colourCounts = new Map<TraceColour, number>();
  return vehicleSignals.map(({ vehicle, name, style }) => {
    const colour =
      comparesVehicles && names.length === 1
        ? getVehicleColour(vehicle.id, colours.vehicleIds)
        : signalColours.get(name)!;
    const shadeIndex = colourCounts.get(colour) ?? 0;
    colourCounts.set(colour, shadeIndex + 1);
    const labelSignals = signalsByLabel.get(style.label)!;
    const isLabelShared = labelSignals[0]!.name !== labelSignals.at(-1)!.name && style.label !== name;
    const label = isLabelShared ? `${style.label} (${name})` : style.label;
    return {
      key: JSON.stringify([vehicle.id, name]),
      vehicle,
      name,
      series: vehicle.signals.get(name) ?? EMPTY_SERIES,
      style,
      label: vehicles.length > 1 ? `${vehicle.id} · ${label}` : label,
      colour,
      shadeIndex,
      dashIndex: comparesVehicles ? vehicleIndexes.get(vehicle.id)! : shadeIndex,
    };
  });
}

export function isSameTrace(a: Trace, b: Trace): boolean {
  return (
    a.key === b.key &&
    a.series === b.series &&
    a.style === b.style &&
    a.label === b.label &&
    a.colour === b.colour &&
    a.shadeIndex === b.shadeIndex &&
    a.dashIndex === b.dashIndex
  );
}

/** The palette entry that each repeat of a colour is mixed with, and its fraction. */
const SHADES = [
  ['text', 0.45],
  ['panel', 0.3],
  ['text', 0.7],
  ['muted', 0.5],
] as const;

/** Returns the trace's colour as `#rrggbb`. */
export function getTraceColour({ colour, shadeIndex }: Pick<Trace, 'colour' | 'shadeIndex'>, palette: Palette): string {
  if (shadeIndex === 0) return palette[colour];
  const [target, fraction] = SHADES[(shadeIndex - 1) % SHADES.length]!;
  return mixColours(palette[colour], palette[target], fraction);
}

/** One period of each pattern, in steps of equal length. 1 is a step that is drawn. */
const DASH_PATTERNS = ['1', '11100', '10', '11110100', '1100', '11111100', '101000'].map((pattern) =>
  [...pattern].map((step) => step === '1'),
);

export function getDashPattern({ dashIndex }: Pick<Trace, 'dashIndex'>): readonly boolean[] {
  return DASH_PATTERNS[dashIndex % DASH_PATTERNS.length]!;
}
