/** A run that the demo's first car drove earlier with another set-up. The page simulates it, to compare with. */
import type { VehicleDescription } from '../protocol/catalogue';
import { SECOND_US } from '../time/units';
import { readRawValue } from './can-frame';
import { CarModel } from './car-model';
import { Circuit } from './circuit';
import { STEPS_PER_SECOND } from './math';
import { createSeededRandom } from './random';
import { SETUP_NOTES } from './setup-notes';
import { CAN_FRAMES, VEHICLE_DESCRIPTION } from './simulated-vehicle';

/** An out lap and three complete laps. */
const DURATION_S = 185;
const SEED = 7;

export interface SimulatedRun {
  description: VehicleDescription;
  setupNotes: string;
  signals: { name: string; timeUs: Float64Array; values: Float64Array }[];
}

export function simulateEarlierRun(startUs: number): SimulatedRun {
  const car = new CarModel(new Circuit(), createSeededRandom(SEED, 0), { friction: 1.06, startBeforeLineM: 60 });
  const random = createSeededRandom(SEED, 1);
  const frames = CAN_FRAMES.map(({ rateHz, channels }) => {
    const length = Math.ceil(DURATION_S * rateHz);
    const timeUs = Float64Array.from({ length }, (_, index) => startUs + Math.round((index * SECOND_US) / rateHz));
    const signals = channels.map(({ name }) => ({ name, timeUs, values: new Float64Array(length) }));
    return { intervalSteps: STEPS_PER_SECOND / rateHz, channels, signals };
  });
  for (let stepIndex = 0; stepIndex < DURATION_S * STEPS_PER_SECOND; stepIndex++) {
    car.step();
    for (const { intervalSteps, channels, signals } of frames) {
      if (stepIndex % intervalSteps !== 0) continue;
      for (const [index, channel] of channels.entries())
        signals[index]!.values[stepIndex / intervalSteps] = readRawValue(channel, car, random) / channel.countsPerUnit;
    }
  }
  return {
    description: VEHICLE_DESCRIPTION,
    setupNotes: SETUP_NOTES.earlier,
    signals: frames.flatMap(({ signals }) => signals),
  };
}
