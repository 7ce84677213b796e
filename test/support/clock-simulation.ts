/** Seeded schedules of a vehicle's clocks, its radio and a page's outage, which are run through a `CarClock`. */
import { CarClock } from '../../src/series/car-clock';

const START_S = 1_800_000_000;
const FLUSH_INTERVAL_S = 0.1;
const FRAME_INTERVAL_S = 0.02;

export interface EcuModel {
  /** The car time at the start of the schedule. */
  startCarS: number;
  intervalsS: number[];
  /** The clock steps by `deltaS` at `atS`. Without `deltaS`, it restarts from 0 after `offS` without samples. */
  step?: { atS: number; deltaS?: number; offS?: number };
}

export interface ClockScenario {
  durationS: number;
  ecus: EcuModel[];
  /** The radio sends its samples at multiples of this, or at once if it is 0. */
  batchS?: number;
  /** The radio is out of range, and then sends its backlog at `speed` times real time. */
  shadow?: { fromS: number; toS: number; speed: number };
  /** The page receives this span as a backfill, `backfillDelayS` after it has reconnected. */
  outage?: { fromS: number; toS: number; backfillDelayS: number };
}

export interface SimulatedSample {
  name: string;
  carUs: number;
  ingestUs: number;
  trueS: number;
  /** The distance from `trueS` to where the sample is drawn. */
  errorS: number;
}

export const EPOCH_CAR_S = START_S;
const toUs = (seconds: number) => Math.round(seconds * 1e6);

function generateSamples({ durationS, ecus, batchS = 0, shadow }: ClockScenario, random: () => number) {
  const getSentS = (trueS: number) => {
    const drainedS = shadow && trueS >= shadow.fromS ? shadow.toS + (trueS - shadow.fromS) / shadow.speed : 0;
    return Math.max(drainedS, batchS > 0 ? Math.ceil(trueS / batchS) * batchS : trueS);
  };
  const samples = ecus.flatMap(({ startCarS, intervalsS, step }, ecuIndex) =>
    intervalsS.flatMap((intervalS, signalIndex) => {
      const phaseS = random() * intervalS;
      return Array.from({ length: Math.floor(durationS / intervalS) }, (_, index) => phaseS + index * intervalS)
        .filter((trueS) => !step || trueS < step.atS || trueS >= step.atS + (step.offS ?? 0))
        .map((trueS): SimulatedSample => {
          const isStepped = step !== undefined && trueS >= step.atS;
          const offsetS = !isStepped ? startCarS : step.deltaS ? startCarS + step.deltaS : -step.atS - (step.offS ?? 0);
          return { name: `${ecuIndex}.${signalIndex}`, carUs: toUs(offsetS + trueS), ingestUs: 0, trueS, errorS: NaN };
        });
    }),
  );
  let previousUs = 0;
  for (const sample of samples.sort((a, b) => a.trueS - b.trueS)) {
    previousUs = Math.max(previousUs + 20, toUs(START_S + getSentS(sample.trueS) + 0.01 + 0.02 * random()));
    sample.ingestUs = previousUs;
  }
  return samples;
}

/** Delivers each entry at its `atS`, in real time, and returns the clock. `onSample` receives the vehicle times. */
export function deliverSamples<T extends { name: string; carUs: number; ingestUs: number }>(
  deliveries: { atS: number; origin: string; sample: T }[],
  onSample: (sample: T, timeUs: number) => void,
): CarClock<T> {
  const clock = new CarClock<T>(() => onSample);
  let nowS = 0;
  const frames = Map.groupBy(
    deliveries.toSorted((a, b) => a.atS - b.atS),
    ({ atS, origin }) => `${origin} ${Math.floor(atS / FRAME_INTERVAL_S)}`,
  );
  for (const frame of frames.values()) {
    for (; nowS < frame[0].atS; nowS += FLUSH_INTERVAL_S) clock.advanceTime(toUs(FLUSH_INTERVAL_S));
    const values = frame.map(({ sample }) => sample);
    clock.addSamples(frame[0].origin, {
      names: values.map(({ name }) => name),
      carUs: values.map(({ carUs }) => carUs),
      ingestUs: values.map(({ ingestUs }) => ingestUs),
      values,
    });
  }
  clock.advanceTime(toUs(60));
  return clock;
}

export function runClockScenario(schedule: ClockScenario, random: () => number): SimulatedSample[] {
  const { outage } = schedule;
  const samples = generateSamples(schedule, random);
  const deliveries = samples.map((sample) => {
    const atS = sample.ingestUs / 1e6 - START_S;
    return outage && atS >= outage.fromS && atS < outage.toS
      ? { atS: outage.toS + outage.backfillDelayS, origin: 'backfill', sample }
      : { atS, origin: 'live', sample };
  });
  const timesUs = new Map<SimulatedSample, number>();
  const { offsetUs } = deliverSamples(deliveries, (sample, timeUs) => timesUs.set(sample, timeUs)).getState();
  for (const sample of samples) sample.errorS = (timesUs.get(sample)! + offsetUs) / 1e6 - START_S - sample.trueS;
  return samples;
}
