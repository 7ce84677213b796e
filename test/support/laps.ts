import { generatePairs } from './series';

/**
 * Laps of 600 m, at `scale * (20 + 8 cos(3θ))` m/s where θ = 2π × elapsed time / lap time. The minima, of 12 × `scale`
 * m/s, are at 100, 300 and 500 m.
 */
export const LAP_TIMES_S = [30, 25, 32, 24];
export const LAP_STARTS_S = [5, 35, 60, 92, 116];

export function getLapState(seconds) {
  const number = LAP_STARTS_S.findLastIndex((startS) => startS <= seconds) + 1;
  const lapS = LAP_TIMES_S[number - 1] ?? 30;
  const elapsedS = seconds - (LAP_STARTS_S[number - 1] ?? -25);
  const angle = (6 * Math.PI * elapsedS) / lapS;
  return {
    number,
    elapsedS,
    angle,
    speed: (30 / lapS) * (20 + 8 * Math.cos(angle)),
    metres: (600 * elapsedS) / lapS + (40 / Math.PI) * Math.sin(angle),
  };
}

export const createLapSignal = (getValue) => generatePairs(0, 130, 20, (seconds) => getValue(getLapState(seconds)));

export const LAP_SAMPLES = {
  lap: createLapSignal(({ number }) => number),
  speed: createLapSignal(({ speed }) => speed),
};

export const LAP_SETTINGS = {
  source: { kind: 'counter', signal: 'lap' },
  distance: { kind: 'speed', signal: 'speed', unit: 'm/s' },
};
