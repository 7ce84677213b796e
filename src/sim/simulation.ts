import type { WireSignal } from '../protocol/signal';
import { SECOND_US } from '../time/units';
import { Circuit } from './circuit';
import { HISTORY_S } from './incidents';
import { STEPS_PER_SECOND } from './math';
import { type PublishSample, toWireSignal } from './simulated-sample';
import { MAX_LAG_US, SimulatedVehicle, type VehicleSetup } from './simulated-vehicle';

export const VEHICLE_SETUPS: VehicleSetup[] = [
  { id: 'pw01', friction: 1.17, startBeforeLineM: 60, clockAheadUs: 184_000 },
  { id: 'pw02', friction: 1.13, startBeforeLineM: 170, clockAheadUs: -327_000 },
];

const STEP_US = SECOND_US / STEPS_PER_SECOND;
/** A larger clock jump means that the machine was suspended or its clock was set. The skipped time is not simulated. */
const MAX_CATCH_UP_US = 5 * SECOND_US;
const HISTORY_SLICE_US = SECOND_US / 5;

/** The demo's cars. `seed` determines every value; the clock determines only when each is published. */
export class Simulation {
  /** The ingest time at which the history starts. */
  readonly startUs: number;
  private readonly vehicles: SimulatedVehicle[];
  private stepIndex = 0;
  private stepUs: number;

  /** `getNowUs` returns the ingest time, in integer µs since 1970. */
  constructor(
    seed: number,
    private readonly getNowUs: () => number,
  ) {
    const circuit = new Circuit();
    this.vehicles = VEHICLE_SETUPS.map((setup, index) => new SimulatedVehicle(setup, circuit, seed, index));
    this.startUs = getNowUs() - HISTORY_S * SECOND_US;
    this.stepUs = this.startUs;
  }

  /**
   * Publishes the next slice of the initial history, and returns true once it has reached the present. Call it until
   * then, and call `advance` afterwards.
   */
  catchUp(publish: PublishSample): boolean {
    const nowUs = this.getNowUs();
    const untilUs = Math.min(nowUs, this.stepUs + HISTORY_SLICE_US);
    this.simulateUntil(untilUs, publish);
    return untilUs === nowUs;
  }

  /** Publishes what has been ingested since the last call. */
  advance(publish: (signal: Required<WireSignal>) => void): void {
    const nowUs = this.getNowUs();
    if (Math.abs(nowUs - this.stepUs) > MAX_CATCH_UP_US) this.stepUs = nowUs;
    this.simulateUntil(nowUs, (sample) => publish(toWireSignal(sample)));
  }

  private simulateUntil(nowUs: number, publish: PublishSample): void {
    for (; this.stepUs + MAX_LAG_US <= nowUs; this.stepUs += STEP_US, this.stepIndex++) {
      for (const vehicle of this.vehicles) vehicle.step(this.stepIndex, this.stepUs, publish);
    }
  }
}
