import type { CarModel } from './car-model';
import { type Random, sampleNoise } from './random';

/** One signal of a CAN frame. */
export interface SensorChannel {
  name: string;
  unit?: string;
  /** The names of the values 0, 1, 2 and so on. */
  states?: readonly string[];
  /** The frame carries an integer: the value multiplied by this. */
  countsPerUnit: number;
  /** The sensor's maximum error. */
  maxNoise: number;
  readValue: (car: CarModel) => number;
}

/** Signals that are measured and sent together. */
export interface CanFrame {
  rateHz: number;
  channels: SensorChannel[];
  /**
   * Frames with the same rate and phase are sampled in the same step. The default phase is derived from the frame's
   * index.
   */
  phase?: number;
}

/** Returns the integer that a frame carries for `channel`, with the sensor's noise. */
export function readRawValue(channel: SensorChannel, car: CarModel, random: Random): number {
  const value = channel.readValue(car) + (channel.maxNoise && channel.maxNoise * sampleNoise(random));
  // Adding 0 turns -0 into 0.
  return Math.round(value * channel.countsPerUnit) + 0;
}

export function defineFrame(rateHz: number, ...channels: SensorChannel[]): CanFrame {
  return { rateHz, channels };
}

export function defineAnalogChannel(
  name: string,
  unit: string,
  resolution: number,
  readValue: SensorChannel['readValue'],
  maxNoise = 0,
): SensorChannel {
  return { name, unit, countsPerUnit: Math.round(1 / resolution), maxNoise, readValue };
}

/** Defines a counter or a bit field. */
export function defineIntegerChannel(name: string, readValue: SensorChannel['readValue']): SensorChannel {
  return { name, countsPerUnit: 1, maxNoise: 0, readValue };
}

export function defineEnumChannel<const State extends string>(
  name: string,
  states: readonly State[],
  readValue: (car: CarModel) => NoInfer<State>,
): SensorChannel {
  return { ...defineIntegerChannel(name, (car) => states.indexOf(readValue(car))), states };
}

/** The first flag is bit 0. */
export function packBits(...flags: boolean[]): number {
  return flags.reduce((word, flag, bit) => word | (Number(flag) << bit), 0);
}
