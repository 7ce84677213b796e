import { createSeededRandom } from '../../src/sim/random';
import { SimulatedNetwork } from './simulated-network';

const WINDOW_SEC = 20;
const POLL_INTERVAL_SEC = 0.5;
/** A sample that a server has stored for this long, with a healthy link, must have been fetched. */
const FETCH_DEADLINE_SEC = 9;

/** Each function injects a fault and returns a function that clears it. */
export const FAULTS: Record<string, (context: { network: SimulatedNetwork }) => unknown> = {
  cut: ({ network }) => injectLinkFault(network, 'cut'),
  silence: ({ network }) => injectLinkFault(network, 'silent'),
  stall: ({ network }) => injectLinkFault(network, 'stall'),
  throttle: ({ network, randomBetween }) => overrideProperty(network, 'bytesPerSecond', randomBetween(5_000, 60_000)),
  busy: ({ network }) => overrideProperty(network, 'intercept', () => ({ status: 503, body: '{"error":"full"}' })),
  badGateway: ({ network }) =>
    overrideProperty(network, 'intercept', () => ({ status: 502, contentType: 'text/html' })),
  cutResponses: ({ network, randomBetween }) =>
    overrideProperty(
      network,
      'intercept',
      ({ headers }) => headers['Last-Event-ID'] && { cutAfterBytes: Math.round(randomBetween(100, 40_000)) },
    ),
  sleep: ({ network }) => overrideProperty(network, 'isAsleep', true),
};

/** Events that leave the link healthy. */
export const EVENTS: Record<string, (context: { network: SimulatedNetwork }) => unknown> = {
  restart: ({ network, pickRandom }) => network.restartReplica(pickRandom(network.replicas)),
  carOff: ({ car }) => overrideProperty(car, 'isOn', false),
  outOfRadioRange({ network, car }) {
    car.backlog ??= [];
    return () => network.uploadBacklog(car);
  },
  burst({ network, car, randomBetween }) {
    const frameCount = randomBetween(60, 150);
    for (let index = 0; index < frameCount; index++)
      network.publishFrame(car, network.timeUs - 3600e6 + index, network.nowUs - 200 + index);
  },
  carClockStep: ({ car, randomBetween }) => {
    car.carOffsetUs += Math.round(randomBetween(-100e6, 100e6));
  },
  wallClockStep: ({ network, randomBetween }) => {
    network.wallOffsetUs += randomBetween(-300e6, 300e6);
  },
  subscribe: ({ network, randomBetween }) =>
    network.client.subscribe([{ vehicle: 'car', patterns: ['*', 'a', `x${randomBetween(0, 1)}`] }]),
  transport: ({ network, pickRandom }) => network.client.setTransport(pickRandom(['sse', 'ws'])),
};

/** Events that make the car repeat timestamps. Each may coincide with one of `EVENTS`. */
const REPEATED_TIMESTAMP_EVENTS: typeof EVENTS = {
  carRestart: ({ network, car }) => network.restartCar(car),
  bootLoop: ({ car }) => overrideProperty(car, 'restartAtCarUs', 800_000),
  sharedTimestamps: ({ car }) => overrideProperty(car, 'valuesPerTimestamp', 2),
};

function injectLinkFault(network: SimulatedNetwork, linkState) {
  network.setLinkState(linkState);
  return () => network.setLinkState('up');
}

export function overrideProperty(target, key, value) {
  const previousValue = target[key];
  target[key] = value;
  return () => {
    target[key] = key === 'isOn' ? true : previousValue;
  };
}

/**
 * Runs the production client through one random fault schedule. Returns the violated invariants, as sentences, and
 * counts that show what the schedule exercised.
 */
export function runSchedule(seed, options = {}) {
  const random = createSeededRandom(seed, 1);
  const randomBetween = (low, high) => low + random() * (high - low);
  const pickRandom = (list, getRandom = random) => list[Math.floor(getRandom() * list.length)];
  const repetitionRandom = createSeededRandom(seed, 2);
  const network = new SimulatedNetwork({ seed, replicas: pickRandom([1, 1, 2, 3]), windowSec: WINDOW_SEC });
  Object.assign(network, {
    bufferBytes: pickRandom([4_000, 30_000]),
    writeTimeoutUs: pickRandom([1e6, 10e6]),
    monoRate: randomBetween(0.9999, 1.0001),
  });
  const car = network.addCar({ hz: pickRandom([1, 5, 10, 25]), reorderingUs: pickRandom([0, 50_000, 250_000]) });
  const context = { network, car, randomBetween, pickRandom };
  const violations = new Set();
  const steps = [];

  network.runFor(randomBetween(0, 6));
  const client = network.connect(undefined, {
    firstWindowUs: 10e6,
    transport: pickRandom(['sse', 'sse', 'ws']),
    ...options,
  });
  // Coverage does not report as lost what the server lacked before the first connect could have completed.
  const sinceUs = network.nowUs + 3e6;
  const availableSecBySample = new Map();
  let checkedCount = 0;
  let isLinkHealthy = true;

  const createCoveragePredicate = (kind) => {
    const spans = client.getCoverage()[0].spans.filter((span) => span.kind === kind);
    return ({ createdUs }) => spans.some(({ fromUs, toUs }) => createdUs >= fromUs && createdUs < toUs);
  };
  const checkInvariants = () => {
    for (; checkedCount < network.published.length; checkedCount++)
      availableSecBySample.set(network.published[checkedCount], 0);
    for (const sample of availableSecBySample.keys())
      if (sample.createdUs < sinceUs || network.hasReceived(sample)) availableSecBySample.delete(sample);
    if (availableSecBySample.size === 0 || network.isAsleep) return;
    const serverSamples = new Set(
      network.replicas.flatMap((replica) =>
        replica.getCachedSamples('car', () => true, network.nowUs - (WINDOW_SEC - 1) * 1e6),
      ),
    );
    const isLost = createCoveragePredicate('lost');
    for (const [sample, availableSec] of availableSecBySample) {
      if (!serverSamples.has(sample)) continue;
      if (isLost(sample)) violations.add('a sample is marked lost while a server holds it');
      availableSecBySample.set(sample, isLinkHealthy ? availableSec + POLL_INTERVAL_SEC : 0);
      if (availableSec > FETCH_DEADLINE_SEC) violations.add('a sample was left on the server');
    }
  };
  const runAndCheck = (seconds) => {
    for (let remainingSec = seconds; remainingSec > 0; remainingSec -= POLL_INTERVAL_SEC) {
      network.runFor(Math.min(remainingSec, POLL_INTERVAL_SEC));
      checkInvariants();
    }
  };
  const startRandomAction = (actions, getRandom = random) => {
    const name = pickRandom(Object.keys(actions), getRandom);
    steps.push(`${name} at ${((network.nowUs - sinceUs) / 1e6).toFixed(2)}`);
    const end = actions[name](context);
    return typeof end === 'function' ? end : () => {};
  };

  for (let round = 0; round < 3; round++) {
    const endRepetition =
      repetitionRandom() < 0.4 ? startRandomAction(REPEATED_TIMESTAMP_EVENTS, repetitionRandom) : () => {};
    runAndCheck(pickRandom([0.02, 0.3, 1, 4]) * randomBetween(0.5, 1.5));
    const endEvent = random() < 0.6 ? startRandomAction(EVENTS) : () => {};
    runAndCheck(randomBetween(0, 1) ** 3 * 4);
    const endFault = startRandomAction(FAULTS);
    const seconds = pickRandom([0.3, 1, 1, 3, 3, 8, 25]) * randomBetween(0.7, 1.3);
    isLinkHealthy = false;
    runAndCheck(seconds / 2);
    const endSecondEvent = random() < 0.5 && !network.isAsleep ? startRandomAction(EVENTS) : () => {};
    runAndCheck(seconds / 2);
    endFault();
    steps.push(`healed at ${((network.nowUs - sinceUs) / 1e6).toFixed(2)}`);
    isLinkHealthy = true;
    runAndCheck(randomBetween(0, 1) ** 3 * 4);
    endEvent();
    endSecondEvent();
    endRepetition();
  }
  const untilUs = network.nowUs + 1e6;
  runAndCheck(FETCH_DEADLINE_SEC + 2);

  const isLost = createCoveragePredicate('lost');
  const lost = [...availableSecBySample.keys()].filter((sample) => sample.createdUs < untilUs);
  const unmarked = lost.filter((sample) => !isLost(sample));
  if (unmarked.length > 0) violations.add('a sample is neither delivered nor marked lost');
  if (network.countDeliveryErrors().repeated > 0) violations.add('a sample was delivered twice');
  if (client.getStatus().state !== 'live') violations.add(`it ends as ${client.getStatus().state}`);
  const { spans } = client.getCoverage()[0];
  if (spans.some(({ kind, fromUs }) => kind === 'pending' && fromUs < untilUs)) violations.add('a span stays pending');
  client.close();
  if (network.connections.size > 0) violations.add('a connection outlives the client');
  const dropped = network.replicas.reduce((sum, replica) => sum + replica.droppedCount, 0);
  return { violations: [...violations], steps, network, sinceUs, unmarked, lost: lost.length, dropped };
}
