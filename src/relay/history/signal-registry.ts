import type { Catalogue, CatalogueSignal, VehicleDescription } from '../../protocol/catalogue';
import { SECOND_US } from '../../time/units';
import type { RelayLimits } from '../limits';

/** The limit that each error of the registry refers to. */
export const LIMITS_BY_ERROR = {
  too_many_vehicles: 'maxVehicles',
  too_many_signals: 'maxSignals',
  too_many_vehicle_signals: 'maxVehicleSignals',
} as const;

export type RegistryLimitError = keyof typeof LIMITS_BY_ERROR;

const RATE_WINDOW_US = 3 * SECOND_US;

/** The latest value and sample rate of one signal. All of its cached samples share this entry's `name` string. */
export class SignalEntry {
  value = Number.NaN;
  ingestUs = 0;
  /** The last timestamp that the relay assigned to a sample of this signal. */
  lastAssignedTimestampUs = 0;
  /** The last ingest time that was taken from the arrival time instead of `created_at`. */
  lastArrivalUs = 0;
  #rateHz = 0;
  #windowStartUs = 0;
  #windowSampleCount = 0;
  #hasCompleteWindow = false;

  constructor(
    readonly vehicle: string,
    readonly name: string,
  ) {}

  get rateHz(): number {
    return Number(this.#rateHz.toPrecision(3));
  }

  /** Takes the state that an earlier process left, unless a sample has arrived since. */
  restore({ value, rateHz, ageUs }: CatalogueSignal, nowUs: number): void {
    if (this.ingestUs > 0) return;
    this.value = value;
    this.ingestUs = nowUs - ageUs;
    this.#rateHz = rateHz;
  }

  recordSample(value: number, ingestUs: number): void {
    this.value = value;
    this.ingestUs = Math.max(this.ingestUs, ingestUs);
    if (this.#windowStartUs === 0) {
      this.#windowStartUs = ingestUs;
      return;
    }
    this.#windowSampleCount++;
    const elapsedUs = this.ingestUs - this.#windowStartUs;
    const isWindowComplete = elapsedUs >= RATE_WINDOW_US;
    if (isWindowComplete || (!this.#hasCompleteWindow && elapsedUs > 0))
      this.#rateHz = (this.#windowSampleCount * SECOND_US) / elapsedUs;
    if (isWindowComplete) {
      this.#hasCompleteWindow = true;
      this.#windowStartUs = this.ingestUs;
      this.#windowSampleCount = 0;
    }
  }
}

/** The recently received vehicles and signals, bounded by `maxVehicles`, `maxVehicleSignals` and `maxSignals`. */
export class SignalRegistry {
  readonly #vehicles = new Map<string, Map<string, SignalEntry>>();
  readonly #descriptions = new Map<string, VehicleDescription>();
  #signalCount = 0;

  constructor(private readonly limits: RelayLimits) {}

  get vehicleCount(): number {
    return this.#vehicles.size;
  }

  get signalCount(): number {
    return this.#signalCount;
  }

  hasVehicle(vehicle: string): boolean {
    return this.#vehicles.has(vehicle);
  }

  registerSignal(vehicle: string, name: string): SignalEntry | RegistryLimitError {
    const signals = this.#vehicles.get(vehicle);
    const existingEntry = signals?.get(name);
    if (existingEntry) return existingEntry;
    if (!signals && this.#vehicles.size >= this.limits.maxVehicles) return 'too_many_vehicles';
    const vehicleSignalCount = signals?.size ?? 0;
    if (vehicleSignalCount >= this.limits.maxVehicleSignals) return 'too_many_vehicle_signals';
    if (this.#signalCount >= this.limits.maxSignals && !this.#evictFromLargestVehicle(vehicleSignalCount + 1))
      return 'too_many_signals';
    const entry = new SignalEntry(vehicle, name);
    this.#vehicles.set(vehicle, (signals ?? new Map<string, SignalEntry>()).set(name, entry));
    this.#signalCount++;
    return entry;
  }

  /**
   * Sets or deletes the description of `vehicle`. At `maxVehicles`, it evicts the description of a vehicle with no
   * recent samples.
   */
  setDescription(vehicle: string, description: VehicleDescription | undefined): RegistryLimitError | undefined {
    this.#descriptions.delete(vehicle);
    if (!description) return undefined;
    if (this.#descriptions.size >= this.limits.maxVehicles) {
      const idleVehicle = [...this.#descriptions.keys()].find((id) => !this.#vehicles.has(id));
      if (idleVehicle === undefined) return 'too_many_vehicles';
      this.#descriptions.delete(idleVehicle);
    }
    this.#descriptions.set(vehicle, description);
    return undefined;
  }

  getDescription(vehicle: string): VehicleDescription | undefined {
    return this.#descriptions.get(vehicle);
  }

  /** Adds what an earlier process knew at `nowUs`, within the limits. It replaces nothing. */
  restoreCatalogue({ vehicles }: Catalogue, nowUs: number): void {
    for (const { id, signals, description } of vehicles) {
      if (description && !this.#descriptions.has(id) && this.#descriptions.size < this.limits.maxVehicles)
        this.#descriptions.set(id, description);
      for (const signal of signals) {
        const entry = this.registerSignal(id, signal.name);
        if (typeof entry !== 'string') entry.restore(signal, nowUs);
      }
    }
  }

  evictBefore(ingestUs: number): void {
    for (const [vehicle, signals] of this.#vehicles) {
      for (const entry of signals.values()) {
        if (entry.ingestUs < ingestUs && signals.delete(entry.name)) this.#signalCount--;
      }
      if (signals.size === 0) this.#vehicles.delete(vehicle);
    }
  }

  getCatalogue(nowUs: number): Catalogue {
    return {
      vehicles: [...this.#vehicles.keys()].sort().map((id) => ({
        id,
        signals: [...this.#vehicles.get(id)!.values()].map(({ name, value, rateHz, ingestUs }) => ({
          name,
          value,
          rateHz,
          ageUs: Math.max(0, nowUs - ingestUs),
        })),
        description: this.#descriptions.get(id),
      })),
    };
  }

  /**
   * Removes the newest entry of the vehicle with the most signals, if it has more than `minSignalCount`. This shares
   * `maxSignals` fairly, whichever vehicle came first. Returns whether an entry was removed.
   */
  #evictFromLargestVehicle(minSignalCount: number): boolean {
    const signals = this.#vehicles.values().reduce((largest, next) => (next.size > largest.size ? next : largest));
    if (signals.size <= minSignalCount) return false;
    signals.delete([...signals.keys()].at(-1)!);
    this.#signalCount--;
    return true;
  }
}
