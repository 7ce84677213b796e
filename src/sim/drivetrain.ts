import { clamp } from '../util/clamp';
import { AMBIENT_C, GEAR_RATIO, WHEEL_RADIUS_M } from './car-parameters';
import { STEP_S, stepLowPass } from './math';

const MAX_TORQUE_NM = 160;
const MAX_REGEN_W = 24_000;
/** The rules allow 80 kW at the pack. */
export const POWER_LIMIT_W = 76_000;
const OVERSHOOT_W = 86_000;
const OVERSHOOT_DURATION_S = 0.3;
const PUMPS_AND_FANS_W = 280;
const EFFICIENCY = 0.92;
export const NEWTONS_PER_NM = GEAR_RATIO / WHEEL_RADIUS_M;

/** The sequence of fault bits in an inverter trip: over-current, then a gate driver fault, then the torque cut. */
const TRIP_BITS = [
  { bit: 2, afterS: 0 },
  { bit: 5, afterS: 0.15 },
  { bit: 0, afterS: 0.35 },
];
const TRIP_DURATION_S = 1.6;

/** The motor, its inverter and their cooling loop. */
export class Drivetrain {
  radPerS = 0;
  requestedNm = 0;
  torqueNm = 0;
  /** Drawn from the pack; negative while regenerating. */
  powerW = 0;
  faults = 0;
  motorC = 68;
  inverterC = 50;
  coolantC = 39;
  /** The heat flow into the coolant. */
  coolingW = 2000;
  /** An armed fault triggers only near full power, as a real one would. */
  isOvershootArmed = false;
  isTripArmed = false;
  private sinceOvershootS = Number.POSITIVE_INFINITY;
  private sinceTripS = Number.POSITIVE_INFINITY;

  get fullThrottleNm(): number {
    return Math.min(MAX_TORQUE_NM, this.computeTorqueNm(POWER_LIMIT_W));
  }

  /** `brakingN` is the total braking force that the pedal requests. Regeneration supplies part of it. */
  step(radPerS: number, throttle: number, brakingN: number, airMps: number): void {
    this.radPerS = radPerS;
    this.stepFaults();
    const isOvershooting = this.sinceOvershootS < OVERSHOOT_DURATION_S;
    const drivingNm = isOvershooting ? this.computeTorqueNm(OVERSHOOT_W) : throttle * this.fullThrottleNm;
    const regenNm = Math.min((0.25 * brakingN) / NEWTONS_PER_NM, MAX_REGEN_W / Math.max(1, radPerS));
    this.requestedNm = drivingNm - regenNm * clamp((radPerS - 25) / 50, 0, 1);
    this.torqueNm = stepLowPass(this.torqueNm, this.faults ? 0 : this.requestedNm, 0.015);

    const shaftW = this.torqueNm * radPerS;
    const lossW = Math.abs(shaftW) * (1 / EFFICIENCY - 1);
    this.powerW = shaftW + lossW + PUMPS_AND_FANS_W;
    this.coolingW = stepLowPass(this.coolingW, lossW, 10);
    this.motorC = stepLowPass(this.motorC, this.coolantC + 0.008 * lossW + 0.0025 * this.torqueNm ** 2, 55);
    this.inverterC = stepLowPass(this.inverterC, this.coolantC + 0.0055 * lossW, 6);
    this.coolantC = stepLowPass(this.coolantC, AMBIENT_C + this.coolingW / (45 + 4 * airMps), 70);
  }

  private computeTorqueNm(packW: number): number {
    return ((packW - PUMPS_AND_FANS_W) * EFFICIENCY) / Math.max(1, this.radPerS);
  }

  private stepFaults(): void {
    this.sinceOvershootS += STEP_S;
    this.sinceTripS += STEP_S;
    if (this.powerW > 0.85 * POWER_LIMIT_W && this.sinceOvershootS > 1) {
      if (this.isOvershootArmed) {
        this.isOvershootArmed = false;
        this.sinceOvershootS = 0;
      } else if (this.isTripArmed) {
        this.isTripArmed = false;
        this.sinceTripS = 0;
      }
    }
    if (this.sinceTripS > TRIP_DURATION_S) this.faults = 0;
    else for (const { bit, afterS } of TRIP_BITS) if (this.sinceTripS >= afterS) this.faults |= 1 << bit;
  }
}
