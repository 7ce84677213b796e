import type { AlarmRecords } from './alarm-records';
import { IDLE_TIMEOUT_US, type VehicleTotals, VehicleTotalsSchema } from './worker/messages';

const RECORD_KIND = 'alarm-totals';

/** Stores each vehicle's integrals, so that a rule on a total such as energy used is still right after a restart. */
export class TotalsStore {
  readonly #totalsByVehicle = new Map<string, VehicleTotals>();

  constructor(private readonly records: AlarmRecords) {}

  async load(): Promise<void> {
    for (const totals of await this.records.load(RECORD_KIND, VehicleTotalsSchema))
      this.#totalsByVehicle.set(totals.vehicle, totals);
  }

  listTotals(): VehicleTotals[] {
    return [...this.#totalsByVehicle.values()];
  }

  /** Also deletes the totals of the vehicles that have been idle for too long to continue them. */
  setTotals(totals: VehicleTotals): void {
    this.#totalsByVehicle.set(totals.vehicle, totals);
    this.records.save(RECORD_KIND, totals.vehicle, totals);
    for (const [vehicle, { lastSampleUs }] of this.#totalsByVehicle) {
      if (totals.lastSampleUs - lastSampleUs < IDLE_TIMEOUT_US) continue;
      this.#totalsByVehicle.delete(vehicle);
      this.records.save(RECORD_KIND, vehicle, undefined);
    }
  }
}
