import { clamp } from '../util/clamp';
import { computeGripMps2, computeResistanceN, FULL_BRAKE_N, MASS_KG, TOP_SPEED_MPS } from './car-parameters';
import type { Circuit } from './circuit';
import { interpolate, stepLowPass, stepRandomWalk } from './math';
import { type Random, sampleNoise, sampleUniform } from './random';

/** The distance from the pit box to the start line. */
export const PIT_BOX_BEFORE_LINE_M = 30;
const PIT_LANE_M = 60;
const PIT_LANE_MPS = 11;
/** The driver targets the planned speed this far ahead, to compensate for pedal lag. */
const LOOKAHEAD_S = 0.22;
/** Fractions of the tyres' grip. Traction is lower, since only two wheels are driven. */
const BRAKING_GRIP_FRACTION = 0.88;
const TRACTION_GRIP_FRACTION = 0.7;

/** Plans each lap's speed profile with random variation, and controls the pedals to follow it. */
export class Driver {
  /** From 0 to 1. */
  throttle = 0;
  brake = 0;
  /** Small steering corrections, with a standard deviation of about 1. */
  steeringCorrection = 0;
  private inputNoise = 0;
  private pedalNoise = 0;
  private plannedMps: number[] = [];

  constructor(
    private readonly circuit: Circuit,
    private readonly random: Random,
    /** The friction coefficient that this driver uses. */
    private readonly friction: number,
  ) {}

  planLap(endsInPit: boolean): void {
    const { points, spacingM, lengthM } = this.circuit;
    const lapGripFactor = 1 + 0.06 * sampleNoise(this.random);
    const waves = [3, 5, 8].map((cycles) => ({ cycles, phase: sampleUniform(this.random, 0, 2 * Math.PI) }));
    const pitBoxM = lengthM - PIT_BOX_BEFORE_LINE_M;
    let speedMps = TOP_SPEED_MPS;
    // Iterate backwards, since the speed allowed at a point depends on the braking needed after it.
    for (let index = points.length - 1; index >= 0; index--) {
      const lapRad = (2 * Math.PI * index) / points.length;
      const localGripFactor = waves.reduce(
        (sum, { cycles, phase }) => sum + 0.04 * Math.sin(cycles * lapRad + phase),
        lapGripFactor,
      );
      const friction = this.friction * localGripFactor;
      const curvature = Math.abs(points[index]!.curvaturePerM);
      const brakingMps2 = BRAKING_GRIP_FRACTION * computeLongitudinalGripMps2(friction, speedMps, curvature);
      speedMps = Math.min(
        Math.sqrt(speedMps ** 2 + 2 * brakingMps2 * spacingM),
        computeCorneringSpeedMps(friction, curvature),
      );
      const toPitBoxM = pitBoxM - index * spacingM;
      if (endsInPit && toPitBoxM < PIT_LANE_M) speedMps = Math.min(PIT_LANE_MPS, Math.sqrt(8 * Math.max(0, toPitBoxM)));
      this.plannedMps[index] = speedMps;
    }
  }

  /** `fullThrottleN` is the motor's force at full throttle at the current speed. */
  step(lapDistanceM: number, speedMps: number, curvaturePerM: number, fullThrottleN: number): void {
    this.inputNoise = stepRandomWalk(this.inputNoise, this.random, 0.4);
    this.pedalNoise = stepLowPass(this.pedalNoise, this.inputNoise, 0.15);
    this.steeringCorrection = stepLowPass(this.steeringCorrection, this.inputNoise, 0.06);

    const targetMps = this.getPlannedSpeedMps(lapDistanceM + speedMps * LOOKAHEAD_S);
    // Once in the pit box, the driver holds the brake until the next `planLap`.
    if (targetMps < 1) this.plannedMps.fill(0);
    const requestedMps2 = targetMps < 1 ? -5 : (targetMps - speedMps) / LOOKAHEAD_S;
    const tractionMps2 =
      TRACTION_GRIP_FRACTION * computeLongitudinalGripMps2(this.friction * 1.08, speedMps, Math.abs(curvaturePerM));
    const forceN =
      (MASS_KG * Math.min(requestedMps2, tractionMps2) + computeResistanceN(speedMps)) * (1 + 0.05 * this.pedalNoise);

    const isBraking = forceN < -120;
    this.throttle = stepLowPass(this.throttle, clamp(forceN / fullThrottleN, 0, 1), isBraking ? 0.025 : 0.09);
    this.brake = stepLowPass(this.brake, isBraking ? Math.min(1, -forceN / FULL_BRAKE_N) : 0, 0.04);
  }

  private getPlannedSpeedMps(lapDistanceM: number): number {
    const position = Math.min(lapDistanceM / this.circuit.spacingM, this.plannedMps.length - 2);
    const index = Math.floor(position);
    return interpolate(this.plannedMps[index]!, this.plannedMps[index + 1]!, position - index);
  }
}

/** Returns the longitudinal acceleration that remains in the friction circle after cornering. */
function computeLongitudinalGripMps2(friction: number, speedMps: number, curvaturePerM: number): number {
  return Math.sqrt(Math.max(0, computeGripMps2(friction, speedMps) ** 2 - (speedMps ** 2 * curvaturePerM) ** 2));
}

function computeCorneringSpeedMps(friction: number, curvaturePerM: number): number {
  const staticGripMps2 = computeGripMps2(friction, 0);
  const netCurvaturePerM = curvaturePerM - (computeGripMps2(friction, 1) - staticGripMps2);
  return netCurvaturePerM > 0 ? Math.min(TOP_SPEED_MPS, Math.sqrt(staticGripMps2 / netCurvaturePerM)) : TOP_SPEED_MPS;
}
