/** Parameters of both cars: a rear-wheel-drive electric single-seater with wings. */
export const MASS_KG = 290;
export const WHEELBASE_M = 1.55;
export const TRACK_WIDTH_M = 1.2;
export const CENTRE_OF_MASS_HEIGHT_M = 0.29;
export const WHEEL_RADIUS_M = 0.205;
export const GEAR_RATIO = 3.4;
export const GRAVITY_MPS2 = 9.81;
export const AMBIENT_C = 24;
export const TOP_SPEED_MPS = 40;
/** The deceleration force of a fully pressed brake pedal, motor and discs together. */
export const FULL_BRAKE_N = 6500;

export function computeDownforceN(speedMps: number): number {
  return 1.5 * speedMps ** 2;
}

/** Drag and rolling resistance. */
export function computeResistanceN(speedMps: number): number {
  return 1.05 * speedMps ** 2 + 55 * Math.min(1, speedMps);
}

/** Returns the maximum acceleration, in any direction, of tyres with the coefficient `friction`. */
export function computeGripMps2(friction: number, speedMps: number): number {
  return friction * (GRAVITY_MPS2 + computeDownforceN(speedMps) / MASS_KG);
}
