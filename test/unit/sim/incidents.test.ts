import { describe, expect, it } from 'vitest';
import { findMatchingIntervals, getLagS, recordSimulation } from './simulation-fixture';

const RECORDED_SIGNALS = new Set(['bms_pack_power', 'bms_max_cell_temp', 'inv_faults']);
const getSamples = recordSimulation(7, 250, (name) => RECORDED_SIGNALS.has(name));
const getDurationS = (samples) => samples.at(-1).timeS - samples[0].timeS;

describe.each(['pw01', 'pw02'])('the incidents of %s', (vehicle) => {
  const power = getSamples(vehicle, 'bms_pack_power');

  /** Expects one occurrence that ends over 60 s before going live, and one that starts over 45 s after. */
  function expectOnceInHistoryAndOnceLive(occurrences) {
    expect(occurrences).toHaveLength(2);
    expect(occurrences[0].at(-1).timeS).toBeLessThan(-60);
    expect(occurrences[1][0].timeS).toBeGreaterThan(45);
  }

  it('include radio dropouts, whose samples never arrive', () => {
    const samplePairs = power.slice(1).map((sample, index) => [power[index], sample]);
    expectOnceInHistoryAndOnceLive(samplePairs.filter((pair) => getDurationS(pair) > 0.011));
  });

  it('include uploads that arrive 10 s late with their original timestamps', () => {
    const lateIntervals = findMatchingIntervals(power, (sample) => getLagS(sample) > 1);
    expectOnceInHistoryAndOnceLive(lateIntervals);
    for (const sample of lateIntervals.flat()) expect(getLagS(sample) - getLagS(power[0])).toBeCloseTo(10, 1);
  });

  it('include more than 80 kW for more than 100 ms', () => {
    const overshoots = findMatchingIntervals(power, ({ value }) => value > 80);
    expectOnceInHistoryAndOnceLive(overshoots);
    for (const overshoot of overshoots) expect(getDurationS(overshoot)).toBeGreaterThan(0.2);
  });

  it('include a cell above 60 °C', () => {
    expectOnceInHistoryAndOnceLive(
      findMatchingIntervals(getSamples(vehicle, 'bms_max_cell_temp'), ({ value }) => value > 60),
    );
  });

  it('include inverter trips, in which one bit comes first and the power is cut', () => {
    const trips = findMatchingIntervals(getSamples(vehicle, 'inv_faults'), ({ value }) => value !== 0);
    expectOnceInHistoryAndOnceLive(trips);
    for (const trip of trips) {
      expect([...new Set(trip.map(({ value }) => value))]).toEqual([0b100, 0b100100, 0b100101]);
      expect(power.find(({ timeS }) => timeS > trip[0].timeS + 0.5).value).toBeLessThan(1);
    }
  });
});
