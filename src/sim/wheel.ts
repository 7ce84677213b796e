import {
  AMBIENT_C,
  CENTRE_OF_MASS_HEIGHT_M,
  computeDownforceN,
  GRAVITY_MPS2,
  MASS_KG,
  TRACK_WIDTH_M,
  WHEELBASE_M,
} from './car-parameters';
import { STEP_S, stepLowPass } from './math';

export const CORNERS = ['fl', 'fr', 'rl', 'rr'] as const;
export const FRONT_BRAKE_BIAS = 0.64;
const STATIC_LOAD_N = (MASS_KG * GRAVITY_MPS2) / 4;
const SPRING_N_PER_MM = 45;
const DISC_J_PER_K = 190;

/** The state of the car that the wheel model needs. Forward and left are positive. */
export interface CarMotion {
  speedMps: number;
  forwardMps2: number;
  leftMps2: number;
  yawRadPerS: number;
  lapDistanceM: number;
  motorForceN: number;
  discBrakeN: number;
}

/** One corner of the car: its tyre, damper and brake disc. */
export class Wheel {
  speedMps = 0;
  /** Compression from the ride height at rest. */
  damperMm = 0;
  surfaceC = 66;
  carcassC = 66;
  discC: number;
  /**
   * The temperature of the tread's outer edge relative to its middle. On a straight, camber makes the inner edge
   * hotter.
   */
  shoulderOffsetC = -3;
  private readonly isFront: boolean;
  /** 1 on the left of the car, -1 on the right. */
  private readonly sideSign: number;

  constructor(corner: (typeof CORNERS)[number]) {
    this.isFront = corner[0] === 'f';
    this.sideSign = corner[1] === 'l' ? 1 : -1;
    this.discC = this.isFront ? 340 : 210;
  }

  get pressureKpa(): number {
    return (172 * (this.carcassC + 273)) / (AMBIENT_C + 273) - 101;
  }

  step(motion: CarMotion): void {
    const { speedMps, forwardMps2, leftMps2 } = motion;
    const pitchN = ((this.isFront ? -1 : 1) * MASS_KG * forwardMps2 * CENTRE_OF_MASS_HEIGHT_M) / WHEELBASE_M / 2;
    const rollN = (-this.sideSign * MASS_KG * leftMps2 * CENTRE_OF_MASS_HEIGHT_M) / TRACK_WIDTH_M / 2;
    const loadN = Math.max(150, STATIC_LOAD_N + computeDownforceN(speedMps) / 4 + pitchN + rollN);
    const roadMm =
      getRoadHeightMm(motion.lapDistanceM - (this.isFront ? 0 : WHEELBASE_M), this.sideSign) *
      Math.min(1, speedMps / 15);
    this.damperMm = stepLowPass(this.damperMm, (loadN - STATIC_LOAD_N) / SPRING_N_PER_MM + roadMm, 0.04);

    const discN = (motion.discBrakeN * (this.isFront ? FRONT_BRAKE_BIAS : 1 - FRONT_BRAKE_BIAS)) / 2;
    const longitudinalN = (this.isFront ? 0 : motion.motorForceN / 2) - discN;
    const groundMps = speedMps - (this.sideSign * motion.yawRadPerS * TRACK_WIDTH_M) / 2;
    this.speedMps = groundMps * (1 + (0.04 * longitudinalN) / loadN);

    const discLossW = (this.discC - AMBIENT_C) * (2 + (0.3 + 0.015 * this.sideSign) * speedMps);
    this.discC += ((discN * speedMps - discLossW) * STEP_S) / DISC_J_PER_K;

    const scrubW = 0.05 * speedMps * Math.hypot(longitudinalN * 0.7, (loadN * leftMps2) / GRAVITY_MPS2);
    this.surfaceC = stepLowPass(this.surfaceC, this.carcassC - 0.45 * speedMps + 0.018 * scrubW, 3.5);
    this.carcassC = stepLowPass(this.carcassC, AMBIENT_C + 0.032 * scrubW + 1.15 * speedMps, 110);
    this.shoulderOffsetC = stepLowPass(this.shoulderOffsetC, rollN / 70 - 0.2 * speedMps, 2.5);
  }
}

/**
 * Returns the road surface's height. It depends only on position, so each bump recurs every lap and reaches the rear
 * wheels later.
 */
function getRoadHeightMm(alongM: number, sideSign: number): number {
  const roughness = 1 + 0.7 * Math.sin(alongM / 23);
  return roughness * (0.9 * Math.sin(alongM * 0.83 + sideSign) + 0.7 * Math.sin(alongM * 2.17 - 2 * sideSign));
}
