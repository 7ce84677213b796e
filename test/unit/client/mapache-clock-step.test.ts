import { expect, test } from 'vitest';
import { createStore } from 'zustand/vanilla';
import type { Session } from '../../../src/app/session/session';
import { ServerClockFollower } from '../../../src/app/sources/live/server-clock-step';
import { getSampleKey } from '../../support/mapache-model';
import { SimulatedNetwork } from '../../support/simulated-network';
import { SimulatedPage } from '../../support/simulated-page';

const STEPS_SEC = [7200, -3600, 30, -30];

function createSetup({ vehicles = ['car'], hasUptime = false, ...carOptions } = {}) {
  const network = new SimulatedNetwork();
  const cars = vehicles.map((vehicle) => network.addCar({ vehicle, names: ['a', 'b'], ...carOptions }));
  if (hasUptime) network.restartCar(cars[0]);
  network.runFor(10);
  const client = network.connect(
    vehicles.map((vehicle) => ({ vehicle, patterns: ['*'] })),
    { recordBatches: true },
  );
  network.runFor(5);
  return { network, cars, client };
}

/** Compares by car time, since a delivered ingest time excludes the steps. */
function analyzeDeliveries(network: SimulatedNetwork) {
  const rows = network.batches.flatMap(({ vehicle, names, carUs, ingestUs }) =>
    names.map((name, row) => ({ key: getSampleKey(vehicle, name, carUs[row]), delayUs: ingestUs[row] - carUs[row] })),
  );
  const keys = new Set(rows.map(({ key }) => key));
  return {
    repeatedCount: rows.length - keys.size,
    lostCarUs: network.published
      .filter(
        ({ vehicle, name, carUs, createdUs }) =>
          Math.abs(createdUs - network.nowUs) > 1e6 && !keys.has(getSampleKey(vehicle, name, carUs)),
      )
      .map(({ carUs }) => carUs),
    misplacedCount: rows.filter(({ delayUs }) => Math.abs(delayUs) > 250_000).length,
  };
}

const NO_ERRORS = { repeatedCount: 0, lostCarUs: [], misplacedCount: 0 };

function expectStep({ network, client }: ReturnType<typeof createSetup>, stepSec: number) {
  expect(Math.abs(client.getClockStepUs() / 1e6 - stepSec)).toBeLessThan(0.2);
  expect(Math.abs(client.getIngestNowUs() - network.nowUs)).toBeLessThan(200_000);
}

test.each(STEPS_SEC)('a step of %i s keeps the history, and a later outage is repaired', (stepSec) => {
  const setup = createSetup({ vehicles: ['car', 'other'], reorderingUs: 100_000 });
  const { network, client } = setup;
  const getHistoryAgeUs = () => client.getIngestNowUs() - client.getCoverage()[0].spans[0].fromUs;
  const historyAgeUs = getHistoryAgeUs();
  network.serverOffsetUs += stepSec * 1e6;
  network.runFor(2);
  expectStep(setup, stepSec);
  expect(Math.abs(getHistoryAgeUs() - historyAgeUs - 2e6)).toBeLessThan(200_000);
  expect(client.getStatus()).toMatchObject({
    state: 'live',
    warnings: [
      expect.stringContaining(`Mapache's clock was set ${stepSec > 0 ? 'forward' : 'back'} by ${Math.abs(stepSec)} s`),
    ],
  });
  network.runFor(10);
  network.runOutage('cut', 3);
  network.runFor(8);
  expectStep(setup, stepSec);
  expect(client.getStatus().state).toBe('live');
  expect(analyzeDeliveries(network)).toEqual(NO_ERRORS);
  expect(network.getCoverageSeconds()).toMatchObject({ lost: 0, pending: 0 });
});

test.each(STEPS_SEC)('a step of %i s while the car is silent is found when it resumes', (stepSec) => {
  const setup = createSetup();
  const { network, cars } = setup;
  cars[0].isOn = false;
  network.runFor(4);
  network.serverOffsetUs += stepSec * 1e6;
  network.runFor(4);
  cars[0].isOn = true;
  network.runFor(5);
  expectStep(setup, stepSec);
  expect(analyzeDeliveries(network)).toEqual(NO_ERRORS);
});

test.each([
  [7200, 20],
  [-3600, 20],
  [7200, 1],
  [-3600, 1],
])('a step of %i s in an outage at %i Hz keeps the history, and marks any loss', (stepSec, hz) => {
  const setup = createSetup({ hz });
  const { network, client } = setup;
  network.runOutage('cut', 4);
  const stepUs = network.timeUs;
  network.serverOffsetUs += stepSec * 1e6;
  network.runOutage('cut', 4);
  network.runFor(15);
  expectStep(setup, stepSec);
  const { lostCarUs, ...errors } = analyzeDeliveries(network);
  expect(errors).toEqual({ repeatedCount: 0, misplacedCount: 0 });
  const lostSpans = client.getCoverage()[0].spans.filter(({ kind }) => kind === 'lost');
  const isMarked = (timeUs) => lostSpans.some(({ fromUs, toUs }) => timeUs >= fromUs && timeUs < toUs);
  expect(lostCarUs.filter((carUs) => carUs > stepUs || !isMarked(carUs + client.getClockStepUs() + 20_000))).toEqual(
    [],
  );
});

test.each([0, 7200, -3600])("the viewer's sleep counts as elapsed time after a step of %i s", (stepSec) => {
  const setup = createSetup({ hz: 5 });
  const { network } = setup;
  network.serverOffsetUs += stepSec * 1e6;
  network.runFor(2);
  network.isAsleep = true;
  network.runFor(40);
  network.isAsleep = false;
  network.runFor(5);
  expectStep(setup, stepSec);
  expect(analyzeDeliveries(network)).toEqual(NO_ERRORS);
});

test.each(['wall', 'uptime'])('frames with %s time that are published 8 s late are delivered once', (carClock) => {
  const { network, cars, client } = createSetup({ hasUptime: carClock === 'uptime' });
  for (let index = 0; index < 100; index++) {
    const createdUs = network.nowUs + index * 40_000 + 1;
    network.publishFrame(cars[0], createdUs + cars[0].carOffsetUs, createdUs, 12e6);
  }
  network.runFor(13);
  network.runOutage('cut', 1);
  network.runFor(4);
  expect(client.getClockStepUs()).toBe(0);
  expect(Math.abs(client.getIngestNowUs() - network.nowUs)).toBeLessThan(100_000);
  expect(analyzeDeliveries(network)).toMatchObject({ repeatedCount: 0, lostCarUs: [] });
});

test('a stalled stream is not a step', () => {
  const setup = createSetup();
  setup.network.runOutage('stall', 12);
  setup.network.runFor(8);
  expect(setup.client.getClockStepUs()).toBe(0);
  expect(analyzeDeliveries(setup.network)).toEqual(NO_ERRORS);
});

test("the page's earlier samples keep their age through a step forward and a step back", () => {
  const network = new SimulatedNetwork();
  network.addCar({ names: ['a'] });
  const page = new SimulatedPage(network, {});
  const session = { telemetry: page.telemetry, view: createStore(() => ({ markers: [] })) };
  const follower = new ServerClockFollower(session as unknown as Session);
  for (const stepSec of [0, 7200, -3600]) {
    network.serverOffsetUs += stepSec * 1e6;
    network.runFor(5, () => page.flush(10_000));
  }
  follower.update(network.client.getClockStepUs(), network.client.getIngestNowUs());
  const { clock, signals } = page.vehicle;
  const { timeUs, length } = signals.get('a');
  const getAgeSec = (index) => (network.nowUs - timeUs[index] - clock.offsetUs) / 1e6;
  expect(clock.segments).toHaveLength(1);
  expect(length).toBeGreaterThanOrEqual(299);
  expect(getAgeSec(0)).toBeCloseTo(15, 0);
  expect(getAgeSec(length - 1)).toBeCloseTo(0, 0);
});
