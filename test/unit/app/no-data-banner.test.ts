import { expect, test } from 'vitest';
import { getNoDataDurationUs } from '../../../src/app/features/kiosk/staleness';
import { createVehicleData } from '../../../src/app/session/telemetry';
import { AnalysisFixture, secondsToUs } from '../../support/analysis';
import { generatePairs } from '../../support/series';

const slow = generatePairs(0, 110, 0.1);
const fast = generatePairs(0, 100.05, 20);

test.each([
  ['a fast and a slow signal, within the threshold', { fast, slow }, 102.9, undefined],
  ['a fast and a slow signal', { fast, slow }, 103, 3],
  ['only a slow signal, between its samples', { slow }, 109, undefined],
  ['only a slow signal, which is overdue', { slow }, 136, 36],
  ['only a slow signal, which is 4 s late', { slow }, 114, 14],
  ['the first sample of a slow signal', { slow: slow.slice(0, 1) }, 9, undefined],
  ['one sample and no more', { slow: slow.slice(0, 1) }, 16, 16],
  ['a slow signal, and a fast one that stopped earlier', { fast: fast.slice(0, 200), slow }, 109, undefined],
  ['no samples', {}, 100, Number.POSITIVE_INFINITY],
])('the no-data duration of a vehicle with %s', (_, samples, nowS, expectedS) => {
  const vehicle = { ...createVehicleData('car'), signals: new AnalysisFixture({}).mergeSamples(samples).signals };
  expect(getNoDataDurationUs(vehicle, secondsToUs(nowS))).toBe(expectedS && secondsToUs(expectedS));
});

test.each([
  [1, undefined],
  [3, 9],
])('a disconnection of %d s between the samples of a slow signal gives the duration %s', (durationS, expectedS) => {
  const { signals } = new AnalysisFixture({}).mergeSamples({ slow });
  const vehicle = {
    ...createVehicleData('car'),
    signals,
    isDisconnected: true,
    disconnectedSinceUs: secondsToUs(109 - durationS),
  };
  expect(getNoDataDurationUs(vehicle, secondsToUs(109))).toBe(expectedS && secondsToUs(expectedS));
});
