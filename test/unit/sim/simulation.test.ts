import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { parseTimeUs } from '../../../src/protocol/signal';
import { CarModel } from '../../../src/sim/car-model';
import { Circuit } from '../../../src/sim/circuit';
import { createSeededRandom } from '../../../src/sim/random';
import { toWireSignal } from '../../../src/sim/simulated-sample';
import { CAN_FRAMES, VEHICLE_DESCRIPTION } from '../../../src/sim/simulated-vehicle';
import { Simulation, VEHICLE_SETUPS } from '../../../src/sim/simulation';
import { MINUTE_US, SECOND_US } from '../../../src/time/units';
import { createSimulationFixture, LIVE_START_US } from './simulation-fixture';

/** Skips the history: the first `advance` treats the clock's lead as a jump, and continues from the present. */
function createLiveFixture(seed) {
  const fixture = createSimulationFixture(seed);
  fixture.simulation.advance(() => {});
  return fixture;
}

it('publishes the same samples for a seed however often it is polled, and others for another seed', () => {
  const computeDigest = (seed, pollUs) => {
    const hash = createHash('sha1');
    createLiveFixture(seed).runSimulation(8, (signal) => hash.update(JSON.stringify(signal)), pollUs);
    return hash.digest('hex');
  };
  expect(computeDigest(1, 7_001)).toBe(computeDigest(1, 900_000));
  expect(computeDigest(2, 7_001)).not.toBe(computeDigest(1, 7_001));
});

it('publishes each described signal in full, once, and only after it was ingested', () => {
  const { clock, runSimulation } = createLiveFixture(1);
  const signals = [];
  const lagsUs = [];
  const recordSignal = (signal) => {
    signals.push(signal);
    lagsUs.push(clock.nowUs - parseTimeUs(signal.created_at));
  };
  runSimulation(3, recordSignal, 1_000);
  expect(Math.min(...lagsUs)).toBeGreaterThanOrEqual(0);
  expect(new Set(signals.map(({ id }) => id)).size).toBe(signals.length);
  expect(
    signals.filter(
      (signal) => parseTimeUs(signal.produced_at) !== signal.timestamp || !Number.isInteger(signal.raw_value),
    ),
  ).toEqual([]);
  for (const { id } of VEHICLE_SETUPS) {
    const vehicleSignals = signals.filter((signal) => signal.vehicle_id === id);
    expect(new Set(vehicleSignals.map(({ name, timestamp }) => name + timestamp)).size).toBe(vehicleSignals.length);
    expect([...new Set(vehicleSignals.map(({ name }) => name))].sort()).toEqual(
      VEHICLE_DESCRIPTION.signals.map(({ name }) => name).sort(),
    );
    expect(Math.abs(vehicleSignals.length / 3 - 2_250)).toBeLessThan(250);
  }
});

it.each([
  ['a suspend', 600 * MINUTE_US],
  ['the clock is set back', -60 * MINUTE_US],
])('continues at its normal rate after %s', (_, jumpUs) => {
  const { clock, runSimulation } = createLiveFixture(1);
  runSimulation(1, () => {});
  clock.nowUs += jumpUs;
  const ingestTimesUs = [];
  runSimulation(2, (signal) => ingestTimesUs.push(parseTimeUs(signal.created_at)), 10_000);
  expect(Math.abs(ingestTimesUs.length / 2 - 4_500)).toBeLessThan(500);
  expect(clock.nowUs - Math.min(...ingestTimesUs)).toBeLessThan(2 * SECOND_US);
});

it('leaves no gap after a history that was slow to publish', () => {
  let nowUs = LIVE_START_US;
  const simulation = new Simulation(1, () => nowUs);
  const timestampsUs = [];
  const recordSignal = ({ vehicle_id, name, timestamp }) => {
    if (vehicle_id === 'pw01' && name === 'ecu_speed' && timestamp > LIVE_START_US - SECOND_US)
      timestampsUs.push(timestamp);
  };
  while (!simulation.catchUp((sample) => recordSignal(toWireSignal(sample)))) nowUs += 30_000;
  nowUs += SECOND_US;
  simulation.advance(recordSignal);
  expect(timestampsUs.at(-1)).toBeGreaterThan(LIVE_START_US + 30 * SECOND_US);
  expect(
    Math.max(...timestampsUs.slice(1).map((timestampUs, index) => timestampUs - timestampsUs[index])),
  ).toBeLessThan(11_000);
});

it('stays within plausible limits for two hours, with battery pack changes', () => {
  const limits: [RegExp, number, number][] = [
    [/^bms_cell\d+_voltage/, 3, 4.25],
    [/^bms_cell\d+_temp/, 20, 55],
    [/^bms_soc/, 8, 100],
    [/^bms_pack_power/, -30, 80],
    [/^(ecu|wheel_..)_speed/, 0, 145],
    [/^imu_accel/, -2.5, 2.5],
    [/^tyre_.._temp/, 30, 120],
    [/^brake_.._temp/, 100, 600],
    [/^(inv|cool)_.*temp/, 24, 100],
    [/^damper/, -30, 30],
    [/^gps_heading/, 0, 360],
    [/./, -1_000, 20_000],
  ];
  const channels = CAN_FRAMES.flatMap((frame) => frame.channels);
  const ranges = channels.map(({ name }) => limits.find(([pattern]) => pattern.test(name)));
  const car = new CarModel(new Circuit(), createSeededRandom(3, 0), VEHICLE_SETUPS[0]);
  const outOfRangeValues = new Map();
  const states = [];
  for (let step = 0; step < 2 * 3600 * 100; step++) {
    car.step();
    if (car.state !== states.at(-1)) states.push(car.state);
    if (step % 199 !== 0) continue;
    channels.forEach(({ name, readValue }, index) => {
      const value = readValue(car);
      if (!(value >= ranges[index][1] && value <= ranges[index][2])) outOfRangeValues.set(name, value);
    });
  }
  expect([...outOfRangeValues]).toEqual([]);
  expect(car.lap).toBeGreaterThan(140);
  expect(states.slice(0, 6)).toEqual(['Driving', 'Pit lane', 'Low voltage', 'Precharge', 'Ready', 'Driving']);
  expect(states.filter((state) => state === 'Ready').length).toBeGreaterThan(7);
});
