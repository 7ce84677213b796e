import { getRequiredPatterns } from '../../analysis/patterns';
import type { VehicleDescription } from '../../protocol/catalogue';
import type { NameMatcher } from '../../protocol/glob';
import { getUnavailableCodes } from '../../protocol/named-values';
import { MS_US } from '../../time/units';
import type { IngestedSample } from '../history/sample';
import { createMemoizedMatcher } from '../ingest/sample-hub';
import type { AlarmConfig, SampleRows } from './worker/messages';

const MAX_PENDING_SAMPLES = 500_000;
const HEARTBEAT_INTERVAL_US = 100 * MS_US;
const MAX_HEARTBEAT_SIGNALS = 32;
const MAX_HEARTBEAT_VEHICLES = 10_000;

/**
 * Buffers the samples that the rules need, until the alarm thread takes them. A no-data rule counts only the time in
 * which the vehicle sends something, so it also needs a few other signals as a heartbeat.
 */
export class SampleCollector {
  #rowsByVehicle = new Map<string, SampleRows>();
  #sampleCount = 0;
  #droppedFromUs: number | undefined;
  #isRequired: NameMatcher = () => false;
  #needsHeartbeat = false;
  readonly #heartbeats = new Map<string, { names: Set<string>; lastUs: number }>();

  constructor(private readonly getDescription: (vehicle: string) => VehicleDescription | undefined) {}

  configure(config: AlarmConfig): void {
    this.#isRequired = createMemoizedMatcher(getRequiredPatterns(config));
    this.#needsHeartbeat = config.alarms.some(({ kind }) => kind === 'no-data');
  }

  /** `samples` must all be of one vehicle. */
  addSamples(samples: readonly IngestedSample[]): void {
    if (this.#sampleCount >= MAX_PENDING_SAMPLES) {
      this.#droppedFromUs ??= samples[0]!.ingestUs;
      return;
    }
    const { vehicle } = samples[0]!;
    const rows = this.#rowsByVehicle.get(vehicle) ?? { names: [], carUs: [], ingestUs: [], values: [] };
    for (const sample of samples) {
      if (!this.#isRequired(sample.name) && !(this.#needsHeartbeat && this.#isHeartbeat(sample))) continue;
      rows.names.push(sample.name);
      rows.carUs.push(sample.carUs);
      rows.ingestUs.push(sample.ingestUs);
      rows.values.push(sample.value);
      this.#sampleCount++;
    }
    if (rows.names.length > 0) this.#rowsByVehicle.set(vehicle, rows);
  }

  /** Empties the buffer. A "not available" code becomes NaN. `droppedFromUs` is set if it has been full since that time. */
  takeRows(): { rowsByVehicle: Map<string, SampleRows>; droppedFromUs: number | undefined } {
    for (const [vehicle, { names, values }] of this.#rowsByVehicle) {
      const codesByName = getUnavailableCodes(this.getDescription(vehicle));
      if (!codesByName?.size) continue;
      for (const [index, name] of names.entries())
        if (codesByName.get(name)?.includes(values[index]!)) values[index] = Number.NaN;
    }
    const result = { rowsByVehicle: this.#rowsByVehicle, droppedFromUs: this.#droppedFromUs };
    this.#rowsByVehicle = new Map();
    this.#sampleCount = 0;
    this.#droppedFromUs = undefined;
    if (this.#heartbeats.size > MAX_HEARTBEAT_VEHICLES) this.#heartbeats.clear();
    return result;
  }

  /** A signal joins the heartbeat if its sample arrives while the heartbeat's signals are silent. */
  #isHeartbeat({ vehicle, name, ingestUs }: IngestedSample): boolean {
    if (!this.#heartbeats.has(vehicle)) this.#heartbeats.set(vehicle, { names: new Set(), lastUs: 0 });
    const heartbeat = this.#heartbeats.get(vehicle)!;
    const { names } = heartbeat;
    if (!names.has(name) && ingestUs - heartbeat.lastUs <= HEARTBEAT_INTERVAL_US) return false;
    if (names.add(name).size > MAX_HEARTBEAT_SIGNALS) names.delete(names.values().next().value!);
    heartbeat.lastUs = ingestUs;
    return true;
  }
}
