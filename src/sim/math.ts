import { type Random, sampleNoise } from './random';

/** The model advances in fixed steps, so its results do not depend on how often it is polled. */
export const STEPS_PER_SECOND = 100;
export const STEP_S = 1 / STEPS_PER_SECOND;

export function interpolate(from: number, to: number, fraction: number): number {
  return from + (to - from) * fraction;
}

/** One step of a first-order lag. */
export function stepLowPass(value: number, target: number, timeConstantS: number): number {
  return value + ((target - value) * STEP_S) / (timeConstantS + STEP_S);
}

/** One step of a mean-reverting random walk, with mean 0 and a standard deviation of about 1. */
export function stepRandomWalk(value: number, random: Random, timeConstantS: number): number {
  return stepLowPass(value, sampleNoise(random) * Math.sqrt((12 * timeConstantS) / STEP_S), timeConstantS);
}
