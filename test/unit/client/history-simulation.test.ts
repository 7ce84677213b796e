import { expect, it } from 'vitest';
import { runHistorySchedule } from '../../support/history-schedule';
import { SimulatedNetwork } from '../../support/simulated-network';

const SCHEDULE_COUNT = 40;
const HOUR_US = 3600e6;

it.each(['mapache', 'relay', 'both'])(
  `delivers once every sample that any source holds, in ${SCHEDULE_COUNT} random fault schedules against %s`,
  (topology) => {
    const results = Array.from({ length: SCHEDULE_COUNT }, (_, seed) => {
      const { violations, steps, undelivered, queriedCount } = runHistorySchedule(seed, topology);
      return { seed, violations, steps, lostCount: undelivered.length, queriedCount };
    });
    expect(results.filter(({ violations }) => violations.length > 0)).toEqual([]);
    const exercisedCount = results.filter((result) => result[topology === 'relay' ? 'lostCount' : 'queriedCount'] > 0);
    expect(exercisedCount.length).toBeGreaterThan(SCHEDULE_COUNT / 2);
  },
  120_000,
);

it('detects the losses of a client that does not use the query service', () => {
  const { violations } = runHistorySchedule(0, 'mapache', { history: undefined });
  expect(violations).toContain('a sample that a source holds was not delivered');
});

/** Connects to a relay with 10 s in memory and a day on disk, whose car has sent one sample a second for 100 s. */
function connectToRelay(options = {}) {
  const network = new SimulatedNetwork({ windowSec: 10, hasQueryService: true });
  network.useRelay(network.nowUs - 24 * HOUR_US);
  network.addCar({ names: ['a'], hz: 1 });
  network.runFor(100);
  const client = network.connect(undefined, { firstWindowUs: 5e6, history: {}, ...options });
  network.runFor(3);
  return { network, client, getOldestReplayUs: () => Math.min(...network.relay.replays.map(({ fromUs }) => fromUs)) };
}

it("scrolls back into a relay's disk history after its restart, and fetches none of it before that", () => {
  const { network, client, getOldestReplayUs } = connectToRelay();
  network.killRelay();
  network.runFor(30);
  network.relay.start();
  network.runFor(10);
  expect(network.nowUs - getOldestReplayUs()).toBeLessThan(55e6);
  expect(client.getExpiredSpans()).toEqual([]);
  client.requestRange({ fromUs: network.nowUs - 3 * HOUR_US, toUs: network.nowUs });
  network.runFor(3);
  expect(network.relay.samples.slice(0, -2).filter(({ source }) => !network.hasReceived(source))).toEqual([]);
  expect(network.requests.filter(({ url }) => url.pathname.startsWith('/query/'))).toEqual([]);
});

it('fetches only `maxGapAgeUs` of a long sleep, and marks the rest as lost', () => {
  const { network, getOldestReplayUs } = connectToRelay({ maxGapAgeUs: 60e6 });
  network.isAsleep = true;
  network.runOutage('cut', 300);
  network.isAsleep = false;
  network.relay.replays.length = 0;
  const wakeUs = network.nowUs;
  network.runFor(5);
  expect(wakeUs - getOldestReplayUs()).toBeLessThan(63e6);
  expect(network.countDeliveryErrors(wakeUs - 58e6)).toEqual({ lost: 0, repeated: 0 });
  expect(network.getCoverageSeconds()).toMatchObject({ lost: expect.closeTo(240, -0.7), pending: 0 });
});

it('fetches only `maxGapAgeUs` of the time since a restored recording', () => {
  const { network, client, getOldestReplayUs } = connectToRelay();
  client.close();
  network.relay.replays.length = 0;
  const spans = [{ kind: 'live', fromUs: network.nowUs - 9 * HOUR_US, toUs: network.nowUs - 8 * HOUR_US }];
  const restoredClient = network.connect([], { firstWindowUs: 5e6, maxGapAgeUs: 60e6 });
  restoredClient.restoreCoverage([{ vehicle: 'car', pattern: '*', spans }]);
  restoredClient.subscribe([{ vehicle: 'car', patterns: ['*'] }]);
  network.runFor(3);
  expect(network.nowUs - getOldestReplayUs()).toBeCloseTo(65e6, -7);
});
