import { type Random, sampleUniform, toShuffled } from './random';

/** The duration already simulated when the demo goes live: the end of an out lap and three complete laps. */
export const HISTORY_S = 170;

const DURATIONS_S = {
  'radio dropout': [3, 5],
  'late upload': [3, 5],
  'power overshoot': [0, 0],
  'inverter trip': [0, 0],
  'hot cell': [10, 13],
} as const;

type IncidentKind = keyof typeof DURATIONS_S;
const INCIDENT_KINDS = Object.keys(DURATIONS_S) as IncidentKind[];

export interface Incident {
  kind: IncidentKind;
  startS: number;
  durationS: number;
}

/**
 * Generates one car's incidents in time order, without end, in rounds that contain each kind once. The first round ends
 * a minute before the history does and the second starts 50 s after it, so the demo opens on a car with no faults.
 */
export function* generateIncidents(random: Random): Generator<Incident, never> {
  for (let round = 0, slotStartS = 4; ; round++) {
    const slotS = [19, 40][round] ?? 100;
    if (round === 1) slotStartS = HISTORY_S + 50;
    for (const kind of toShuffled(random, INCIDENT_KINDS)) {
      const startS = slotStartS + sampleUniform(random, 0, slotS / 5);
      const [minDurationS, maxDurationS] = DURATIONS_S[kind];
      yield { kind, startS, durationS: sampleUniform(random, minDurationS, maxDurationS) };
      slotStartS += slotS;
    }
  }
}
