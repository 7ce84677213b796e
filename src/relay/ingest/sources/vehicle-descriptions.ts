import { StateTable } from '../../../decoders/state-table';
import type { SignalDescription, VehicleDescription } from '../../../protocol/catalogue';
import type { HistoryStore } from '../../history/history-store';
import type { RegistryLimitError, SignalEntry } from '../../history/signal-registry';
import type { RelayLimits } from '../../limits';

interface DecodedSignals {
  descriptions: Map<string, SignalDescription>;
  /** For the signals that have sent a state word. */
  stateTables: Map<string, StateTable>;
}

/** Returns `preferred`, with what it lacks taken from `other`. */
function mergeSignalDescriptions(
  preferred: SignalDescription,
  other: SignalDescription | undefined,
): SignalDescription {
  if (!preferred.states || !other?.states) return { ...other, ...preferred };
  const values = new Set(preferred.states.map(([value]) => value));
  return {
    ...other,
    ...preferred,
    states: [...preferred.states, ...other.states.filter(([value]) => !values.has(value))],
  };
}

/**
 * Combines each vehicle's published description with the units and state names that the decoders find, and stores the
 * result in the history. The published one takes precedence.
 */
export class VehicleDescriptions {
  readonly #published = new Map<string, VehicleDescription>();
  readonly #decoded = new Map<string, DecodedSignals>();
  /** The stored signals with states, for each vehicle whose published description replaced them before any was used. */
  readonly #replacedSignals = new Map<string, SignalDescription[]>();
  readonly #unstoredVehicles = new Set<string>();
  readonly #unsharedVehicles = new Set<string>();

  constructor(
    private readonly history: Pick<HistoryStore, 'setDescription' | 'getDescription' | 'hasVehicle'>,
    private readonly limits: RelayLimits,
  ) {}

  setPublished(vehicle: string, description: VehicleDescription | undefined): RegistryLimitError | undefined {
    if (!this.#published.has(vehicle) && !this.#decoded.has(vehicle) && !this.#replacedSignals.has(vehicle)) {
      this.#evictIdleVehicle(this.#replacedSignals);
      this.#replacedSignals.set(
        vehicle,
        this.history.getDescription(vehicle)?.signals?.filter(({ states }) => states) ?? [],
      );
    }
    const error = this.history.setDescription(vehicle, this.#merge(vehicle, description));
    this.#published.delete(vehicle);
    if (!description || error) return error;
    this.#evictIdleVehicle(this.#published);
    this.#published.set(vehicle, description);
    return undefined;
  }

  /** Adds what a decoder has found. It is cheap if nothing has changed. */
  describeSignal(vehicle: string, description: SignalDescription): void {
    const { descriptions } = this.#getDecoded(vehicle);
    const previous = descriptions.get(description.name);
    if (previous?.unit === description.unit && (!description.states || previous?.states === description.states)) return;
    if (!previous && descriptions.size >= this.limits.maxVehicleSignals) return;
    descriptions.set(description.name, { ...previous, ...description });
    this.#unstoredVehicles.add(vehicle);
    this.#unsharedVehicles.add(vehicle);
  }

  /** Adds what another replica has found, so that both give a state word the same value. */
  mergeShared(vehicle: string, signals: readonly SignalDescription[]): void {
    const { descriptions, stateTables } = this.#getDecoded(vehicle);
    for (const signal of signals) {
      const local = descriptions.get(signal.name);
      if (!local && descriptions.size >= this.limits.maxVehicleSignals) continue;
      stateTables.get(signal.name)?.merge(signal.states ?? []);
      descriptions.set(signal.name, local ? mergeSignalDescriptions(local, signal) : signal);
    }
    this.#unstoredVehicles.add(vehicle);
  }

  /** Returns the value of `word` for the signal of `entry`, or undefined if it cannot be a state of that signal. */
  getStateValue({ vehicle, name, value: lastValue }: SignalEntry, word: string): number | undefined {
    const { descriptions, stateTables } = this.#getDecoded(vehicle);
    let table = stateTables.get(name);
    if (!table) {
      if (stateTables.size >= this.limits.maxVehicleSignals) return undefined;
      table = new StateTable();
      table.merge(this.#published.get(vehicle)?.signals?.find((signal) => signal.name === name)?.states ?? []);
      table.merge(descriptions.get(name)?.states ?? []);
      stateTables.set(name, table);
    }
    const knownValue = table.findValue(word);
    if (knownValue !== undefined) return knownValue;
    const value = table.addWord(word, lastValue);
    if (value !== undefined) this.describeSignal(vehicle, { name, states: table.states });
    return value;
  }

  /** A number that equals the value of one of the signal's state words must not be shown as that word. */
  handleNumber({ vehicle, name }: SignalEntry, value: number): void {
    const table = this.#decoded.get(vehicle)?.stateTables.get(name);
    if (table?.deleteValue(value)) this.describeSignal(vehicle, { name, states: table.states });
  }

  /** Writes the changed descriptions to the history. */
  flush(): void {
    for (const vehicle of this.#unstoredVehicles)
      this.history.setDescription(vehicle, this.#merge(vehicle, this.#published.get(vehicle)));
    this.#unstoredVehicles.clear();
  }

  markAllUnshared(): void {
    for (const vehicle of this.#decoded.keys()) this.#unsharedVehicles.add(vehicle);
  }

  /** Returns the decoded descriptions that have changed locally since the last call. */
  takeUnshared(): [vehicle: string, signals: SignalDescription[]][] {
    const vehicles = [...this.#unsharedVehicles];
    this.#unsharedVehicles.clear();
    return vehicles.map((vehicle) => [vehicle, [...(this.#decoded.get(vehicle)?.descriptions.values() ?? [])]]);
  }

  #merge(vehicle: string, published: VehicleDescription | undefined): VehicleDescription | undefined {
    const signals = new Map(this.#decoded.get(vehicle)?.descriptions);
    if (signals.size === 0) return published;
    for (const signal of published?.signals ?? [])
      signals.set(signal.name, mergeSignalDescriptions(signal, signals.get(signal.name)));
    // An empty list of states would still make the dashboard treat the signal as discrete.
    const merged = Array.from(signals.values(), ({ states, ...rest }) => (states?.length ? { ...rest, states } : rest));
    return { ...published, signals: merged };
  }

  #getDecoded(vehicle: string): DecodedSignals {
    let decoded = this.#decoded.get(vehicle);
    if (decoded) return decoded;
    // A description that was stored before a restart keeps the values of its state words.
    const storedSignals =
      this.#replacedSignals.get(vehicle) ??
      (this.#published.has(vehicle) ? undefined : this.history.getDescription(vehicle)?.signals);
    if (this.#replacedSignals.delete(vehicle)) this.#unstoredVehicles.add(vehicle);
    decoded = {
      descriptions: new Map(storedSignals?.map((signal) => [signal.name, signal])),
      stateTables: new Map(),
    };
    this.#evictIdleVehicle(this.#decoded);
    this.#decoded.set(vehicle, decoded);
    return decoded;
  }

  #evictIdleVehicle(entries: Map<string, unknown>): void {
    if (entries.size < this.limits.maxVehicles) return;
    const idleVehicle = entries.keys().find((vehicle) => !this.history.hasVehicle(vehicle));
    entries.delete(idleVehicle ?? entries.keys().next().value!);
  }
}
