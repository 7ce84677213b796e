import { createStore, type StoreApi } from 'zustand/vanilla';
import type { ConnectionStatus } from '../../client/types';
import type { PatternCoverage } from '../../coverage/types';
import type { CatalogueSignal, VehicleDescription } from '../../protocol/catalogue';
import { getUnavailableCodes } from '../../protocol/named-values';
import type { ClockState } from '../../series/car-clock';
import type { SampleColumns } from '../../series/columns';
import { Series } from '../../series/series';
import { type Span, shiftSpan } from '../../time/span';
import { maskColumns, maskSeries } from './unavailable-codes';

/** One vehicle's series. The object is mutated in place and keeps its identity for the lifetime of the session. */
export interface VehicleData {
  id: string;
  /** A sample's time on the shared axis is its `timeUs` plus `clock.offsetUs`. */
  clock: ClockState;
  /** Set on a copy that is overlaid on another session: how much of `clock.offsetUs` is the shift between the two. */
  overlayShiftUs?: number;
  /** The latest steps of the server's clock since the vehicle's first sample, on the shared axis. */
  serverClockSteps?: { atUs: number; deltaUs: number }[];
  /** Raw signals and math channels, by name. */
  signals: Map<string, Series>;
  /** Whether the vehicle's live stream is down or unhealthy. */
  isDisconnected?: boolean;
  /** When `isDisconnected` became true, on the shared axis. */
  disconnectedSinceUs?: number | undefined;
  /** By signal name, the spans of the shared axis in which the relay dropped its messages. */
  rejectedSpans?: ReadonlyMap<string, readonly Span[]>;
  /** For each entry of `signals` that is a math channel, the names of the raw signals that it is derived from. */
  channels: Map<string, readonly string[]>;
}

/** The signals that a server has for a vehicle, subscribed or not. */
export interface SignalCatalogue {
  signals: CatalogueSignal[];
  /** When the list was fetched, on the shared axis. */
  fetchedAtUs: number;
}

export interface TelemetryState {
  /** Replaced when a vehicle or signal is added, but not when samples arrive, so samples never cause a React render. */
  vehicles: ReadonlyMap<string, VehicleData>;
  connection: ConnectionStatus;
  coverage: readonly PatternCoverage[];
  /** Whether the server has a catalogue endpoint. Undefined until the server has responded. */
  hasCatalogue: boolean | undefined;
  catalogues: ReadonlyMap<string, SignalCatalogue>;
  descriptions: ReadonlyMap<string, VehicleDescription>;
  /** The retained history length, while the sample budget makes it shorter than `MAX_HISTORY_US`. */
  reducedHistoryUs: number | undefined;
  /** Whether the page's thread is too slow for the stream. Other work then yields to current values and alarms. */
  isOverloaded: boolean;
}

export type TelemetryStore = StoreApi<TelemetryState>;

/** Samples of one vehicle, grouped by signal, to merge into the store. */
export interface SeriesBatch {
  vehicle: string;
  clock: ClockState;
  signals: { name: string; columns: SampleColumns }[];
  /**
   * Whether the store may use the columns without copying them. A log's columns may share buffers, since logs are never
   * evicted.
   */
  transfersOwnership?: boolean;
}

function maskStoredSamples({ vehicles, descriptions }: TelemetryState, previous: TelemetryState): void {
  if (descriptions === previous.descriptions) return;
  for (const [id, vehicle] of vehicles) {
    const previousCodes = getUnavailableCodes(previous.descriptions.get(id));
    for (const [name, codes] of getUnavailableCodes(descriptions.get(id)) ?? []) {
      const series = vehicle.channels.has(name) ? undefined : vehicle.signals.get(name);
      if (series && String(codes) !== String(previousCodes?.get(name))) maskSeries(series, codes);
    }
  }
}

export function createTelemetryStore(): TelemetryStore {
  const store = createStore<TelemetryState>(() => ({
    vehicles: new Map(),
    connection: { state: 'connecting', detail: '', vehicles: [], warnings: [], serverWindowUs: 0 },
    coverage: [],
    hasCatalogue: undefined,
    catalogues: new Map(),
    descriptions: new Map(),
    reducedHistoryUs: undefined,
    isOverloaded: false,
  }));
  store.subscribe(maskStoredSamples);
  return store;
}

/** Whether the connection is still opening, or a vehicle has a pending backfill. */
export function isLoadingWindow({ state, vehicles }: ConnectionStatus): boolean {
  return state === 'connecting' || vehicles.some(({ isBackfilling }) => isBackfilling);
}

export function createVehicleData(id: string): VehicleData {
  return { id, clock: { offsetUs: 0, segments: [] }, signals: new Map(), channels: new Map() };
}

export function mergeBatch(telemetry: TelemetryStore, batch: SeriesBatch): void {
  const { vehicles, descriptions } = telemetry.getState();
  const codesByName = getUnavailableCodes(descriptions.get(batch.vehicle));
  const vehicle = vehicles.get(batch.vehicle) ?? createVehicleData(batch.vehicle);
  let hasNewSignal = false;
  vehicle.clock = batch.clock;
  for (const { name, columns } of batch.signals) {
    // A raw signal replaces a math channel with the same name.
    if (vehicle.channels.delete(name) || !vehicle.signals.has(name)) {
      vehicle.signals.set(name, new Series());
      hasNewSignal = true;
    }
    vehicle.signals
      .get(name)!
      [batch.transfersOwnership ? 'adopt' : 'merge'](maskColumns(columns, codesByName?.get(name)));
  }
  if (hasNewSignal) telemetry.setState({ vehicles: new Map(vehicles).set(vehicle.id, vehicle) });
}

/** A math channel's output, with the names of the vehicle's own signals that it is computed from. */
export interface DerivedSignal {
  series: Series;
  inputNames: readonly string[];
}

/** Replaces the math channels of `vehicle`. A name that the vehicle itself sends is left as it is. */
export function setDerivedSeries(
  telemetry: TelemetryStore,
  vehicle: VehicleData,
  derived: ReadonlyMap<string, DerivedSignal>,
): void {
  let hasChanged = false;
  for (const name of vehicle.channels.keys()) {
    if (derived.has(name)) continue;
    vehicle.channels.delete(name);
    hasChanged = vehicle.signals.delete(name);
  }
  for (const [name, { series, inputNames }] of derived) {
    if (vehicle.signals.has(name) && !vehicle.channels.has(name)) continue;
    hasChanged ||= vehicle.signals.get(name) !== series;
    vehicle.signals.set(name, series);
    vehicle.channels.set(name, inputNames);
  }
  if (hasChanged) telemetry.setState(({ vehicles }) => ({ vehicles: new Map(vehicles) }));
}

/** Converts a span on the shared axis to the vehicle's clock. */
export function toVehicleTime({ clock }: VehicleData, { fromUs, toUs }: Span): Span {
  return { fromUs: fromUs - clock.offsetUs, toUs: toUs - clock.offsetUs };
}

/** Converts a span on the shared axis to that of the vehicle's own session, on which its coverage and summaries are. */
export function toSourceTime({ overlayShiftUs }: VehicleData, span: Span): Span {
  return overlayShiftUs ? shiftSpan(span, -overlayShiftUs) : span;
}

/** Returns a vehicle's series, excluding math channels. */
export function getRawSeries({ signals, channels }: VehicleData): Series[] {
  return [...signals].flatMap(([name, series]) => (channels.has(name) ? [] : series));
}

export function* iterateAllSeries(
  state: TelemetryState,
): Generator<{ vehicle: VehicleData; name: string; series: Series }> {
  for (const vehicle of state.vehicles.values()) {
    for (const [name, series] of vehicle.signals) yield { vehicle, name, series };
  }
}

/** Returns the span from the oldest loaded sample to 1 µs after the newest, on the shared axis. */
export function getLoadedSpan(state: TelemetryState): Span | undefined {
  const span = { fromUs: Number.POSITIVE_INFINITY, toUs: Number.NEGATIVE_INFINITY };
  for (const { vehicle, series } of iterateAllSeries(state)) {
    if (series.length === 0) continue;
    span.fromUs = Math.min(span.fromUs, series.timeUs[0]! + vehicle.clock.offsetUs);
    span.toUs = Math.max(span.toUs, series.timeUs[series.length - 1]! + vehicle.clock.offsetUs + 1);
  }
  return span.fromUs < span.toUs ? span : undefined;
}
