import { createSeededRandom } from '../../src/sim/random';
import { EVENTS, FAULTS, overrideProperty } from './fault-schedule';
import { SimulatedNetwork } from './simulated-network';

/** Short, so that most outages are longer than the memory of the server. */
const WINDOW_SEC = 8;
const DAY_US = 86_400e6;
/** Covers the retries of a source that has failed, and the check of a silence. */
const RECOVERY_SEC = 25;

const { carOff, outOfRadioRange, subscribe, wallClockStep, restart } = EVENTS;
const COMMON_EVENTS = {
  carOff,
  outOfRadioRange,
  subscribe,
  wallClockStep,
  queryFailure: ({ network }) => overrideProperty(network, 'isQueryServiceDown', true),
};
const MAPACHE_EVENTS = { restart, brokerOutage: ({ network }) => overrideProperty(network, 'isBrokerDown', true) };
const RELAY_EVENTS = {
  relayKill({ network }) {
    network.killRelay();
    return () => network.relay.start();
  },
};

/**
 * Runs the production client through one random fault schedule, against the stored history that `topology` names:
 * `mapache` and its query service, a `relay` with a day on disk, or `both` the relay and the query service. Returns the
 * violated invariants, as sentences, and counts that show what the schedule exercised.
 */
export function runHistorySchedule(seed, topology, options = {}) {
  const random = createSeededRandom(seed, 3);
  const randomBetween = (low, high) => low + random() * (high - low);
  const pickRandom = (list) => list[Math.floor(random() * list.length)];
  const isMapache = topology === 'mapache';
  const network = new SimulatedNetwork({ seed, windowSec: WINDOW_SEC, hasQueryService: true });
  if (!isMapache) network.useRelay(network.nowUs - DAY_US);
  const car = network.addCar({ hz: pickRandom([1, 5, 10]), reorderingUs: isMapache ? pickRandom([0, 250_000]) : 0 });
  car.carOffsetUs += pickRandom([0, 0, 3600e6, -42.5e6]);
  const context = { network, car, randomBetween, pickRandom };
  const steps = [];

  network.runFor(15);
  const history = { mapache: {}, relay: undefined, both: { url: 'http://query.test' } }[topology];
  const client = network.connect(undefined, { firstWindowUs: 12e6, newestFirst: random() < 0.5, history, ...options });
  const sinceUs = network.nowUs - 11e6;
  network.runFor(randomBetween(2, 4));
  const activeNames = new Set();
  const startRandomAction = (actions) => {
    const name = pickRandom(Object.keys(actions).filter((candidate) => !activeNames.has(candidate))) ?? 'subscribe';
    steps.push(`${name} at ${((network.nowUs - sinceUs) / 1e6).toFixed(2)}`);
    activeNames.add(name);
    const end = (actions[name] ?? subscribe)(context);
    return () => {
      if (typeof end === 'function') end();
      activeNames.delete(name);
      steps.push(`${name} ends at ${((network.nowUs - sinceUs) / 1e6).toFixed(2)}`);
    };
  };
  for (let round = 0; round < 3; round++) {
    const startEvents = [
      () => startRandomAction(COMMON_EVENTS),
      () => startRandomAction(isMapache ? MAPACHE_EVENTS : RELAY_EVENTS),
      () => startRandomAction(FAULTS),
    ];
    const endEvents = [];
    while (startEvents.length > 0) {
      const [startEvent] = startEvents.splice(Math.floor(random() * startEvents.length), 1);
      if (random() < 0.75) endEvents.push(startEvent());
      network.runFor(randomBetween(0, 1) ** 2 * 4);
    }
    // Mapache retries its broker every 10 s, so no outage of it is brief.
    network.runFor(pickRandom(activeNames.has('brokerOutage') ? [10, 14] : [0.5, 3, 14]));
    while (endEvents.length > 0) {
      endEvents.splice(Math.floor(random() * endEvents.length), 1)[0]();
      network.runFor(randomBetween(0, 1) ** 2 * 4);
    }
  }
  const untilUs = network.nowUs + 1e6;
  network.runFor(RECOVERY_SEC);

  const { spans } = client.getCoverage()[0];
  const ingestTimesUs = new Map(network.relay?.samples.map(({ source, ingestUs }) => [source, ingestUs]));
  const undelivered = network.published.filter(
    (sample) => sample.createdUs >= sinceUs && sample.createdUs < untilUs && !network.hasReceived(sample),
  );
  const isStored = (sample) => topology !== 'relay' || ingestTimesUs.has(sample);
  // The relay stamps a sample up to one step of the simulation after its `createdUs`.
  const isMarkedLost = ({ createdUs }) =>
    spans.some(({ kind, fromUs, toUs }) => kind === 'lost' && createdUs >= fromUs - 10_000 && createdUs < toUs);
  const violations = [
    undelivered.some(isStored) && 'a sample that a source holds was not delivered',
    !undelivered.every(isMarkedLost) && 'a sample is neither delivered nor marked lost',
    network.countDeliveryErrors().repeated > 0 && 'a sample was delivered twice',
    spans.some(({ kind, fromUs }) => kind === 'pending' && fromUs < untilUs) && 'a span stays pending',
    topology !== 'relay' && spans.some(({ kind }) => kind === 'lost') && 'a span that a source holds is marked lost',
    network.relay?.replays.some(({ fromUs }) => fromUs < sinceUs - 30e6) && 'history was fetched without a request',
    client.getStatus().state !== 'live' && `it ends as ${client.getStatus().state}`,
  ].filter(Boolean);
  const queriedCount = client
    .getRequestLog()
    .filter(({ source }) => source === 'mapache-query')
    .reduce((sum, entry) => sum + entry.sampleCount - entry.duplicateCount, 0);
  client.close();
  if (network.connections.size > 0) violations.push('a connection outlives the client');
  return { violations, steps, network, sinceUs, undelivered, queriedCount };
}
