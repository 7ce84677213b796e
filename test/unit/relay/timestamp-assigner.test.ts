import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { TimestampAssigner } from '../../../src/relay/ingest/timestamp-assigner';
import { createSeededRandom } from '../../../src/sim/random';

const SAMPLE_INTERVAL_MS = 10;

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Replicas on a broker that delivers to all in the same order, each with its own delay. Time advances by 1 ms a step. */
function createCluster() {
  const cluster = { nowMs: 1_000_000, replicas: [], sampleCount: 0, tickCount: 0, canPublish: true };
  const broadcast = (message) => {
    for (const { inbox, delayMs } of cluster.replicas) inbox.push({ ...message, dueMs: cluster.nowMs + delayMs });
  };
  const addReplica = ({ delayMs = 1, skewMs = 0 } = {}) => {
    const replica = { delayMs, inbox: [], outbox: [], timesUs: new Map(), resumeMs: 0, watermarkUs: 0 };
    const clock = Object.assign(() => (cluster.nowMs + skewMs) * 1000, { stepUs: 0 });
    const assigner = new TimestampAssigner({
      clock,
      getWatermarkUs: () => replica.watermarkUs,
      publishTick(tick) {
        cluster.tickCount++;
        if (cluster.canPublish) replica.outbox.push({ tick, dueMs: cluster.nowMs + delayMs });
      },
      assignTimestamp: (index, { timeUs }) => replica.timesUs.set(index, timeUs),
      onTickTimeout() {},
    });
    cluster.replicas.push(Object.assign(replica, { assigner, clock }));
    return replica;
  };
  const advanceReplica = (replica) => {
    const { inbox, outbox, assigner, clock } = replica;
    while (outbox[0]?.dueMs <= cluster.nowMs) broadcast(outbox.shift());
    if (cluster.nowMs < replica.resumeMs) return;
    // A backlog takes several steps to read.
    for (let count = 0; count < 50 && inbox[0]?.dueMs <= cluster.nowMs; count++) {
      const { tick, index, checksum } = inbox.shift();
      if (tick) assigner.handleTick(tick);
      else assigner.add(index, checksum, { timeUs: clock(), uncertainFromUs: undefined });
    }
    if (cluster.nowMs % 100 !== 0 || inbox[0]?.dueMs <= cluster.nowMs) return;
    replica.watermarkUs = clock() - 250_000;
    assigner.handleRoundTrip();
  };
  const runFor = (durationMs, getChecksum = undefined) => {
    for (const endMs = cluster.nowMs + durationMs; cluster.nowMs < endMs; cluster.nowMs++) {
      if (getChecksum && cluster.nowMs % SAMPLE_INTERVAL_MS === 0)
        broadcast({ index: cluster.sampleCount++, checksum: getChecksum() });
      for (const replica of cluster.replicas) advanceReplica(replica);
      vi.runAllTimers();
    }
  };
  return Object.assign(cluster, { addReplica, runFor });
}

const getIntervalsUs = ({ timesUs }) =>
  [...timesUs.values()].map((timeUs, index, all) => timeUs - all[index - 1]).slice(1);

test.each([1, 20, 45])('samples keep their arrival spacing when a tick takes 2 × %i ms', (delayMs) => {
  const cluster = createCluster();
  const replica = cluster.addReplica({ delayMs });
  let value = 0;
  cluster.runFor(4000, () => value++);
  cluster.runFor(500);
  expect(getIntervalsUs(replica)).toEqual(Array(399).fill(10_000));
});

test('replicas with unequal clocks use the clock of only one', () => {
  const cluster = createCluster();
  const replicas = [cluster.addReplica({ skewMs: 40 }), cluster.addReplica({ skewMs: -40 })];
  cluster.runFor(2000, () => 7);
  cluster.runFor(500);
  for (const replica of replicas) expect(getIntervalsUs(replica)).toEqual(Array(199).fill(10_000));
});

test('without permission to publish, samples keep their arrival spacing and ticks become rare', () => {
  const cluster = Object.assign(createCluster(), { canPublish: false });
  const replica = cluster.addReplica();
  cluster.runFor(30_000, () => 7);
  expect(getIntervalsUs(replica)).toEqual(Array(2999).fill(10_000));
  expect(cluster.tickCount).toBe(4);
});

test('replicas agree on every timestamp, in 60 random schedules of delays, suspensions and late starts', () => {
  for (let seed = 0; seed < 60; seed++) {
    const random = createSeededRandom(seed, 0);
    const randomBelow = (limit) => Math.floor(random() * limit);
    const cluster = createCluster();
    const addRandomReplica = () => cluster.addReplica({ delayMs: 1 + randomBelow(30), skewMs: randomBelow(100) });
    const valueCount = [1, 2, 1e9][seed % 3];
    const getChecksum = () => randomBelow(valueCount);
    const [first, second] = [addRandomReplica(), addRandomReplica()];
    cluster.runFor(randomBelow(500), getChecksum);
    const late = addRandomReplica();
    // A late starter cannot locate its first samples in a run of equal values.
    const lateFromIndex = cluster.sampleCount + (valueCount > 2 ? 0 : 10);
    cluster.runFor(300, getChecksum);
    for (let round = 0; round < 3; round++) {
      cluster.replicas[randomBelow(3)].resumeMs = cluster.nowMs + [100, 1500, 7000][randomBelow(3)];
      cluster.runFor(randomBelow(2500), getChecksum);
    }
    cluster.runFor(8000);
    const selectLate = ({ timesUs }) => [...timesUs].filter(([index]) => index >= lateFromIndex);
    expect([...first.timesUs.keys()], `seed ${seed}`).toEqual([...Array(cluster.sampleCount).keys()]);
    expect([...second.timesUs], `seed ${seed}`).toEqual([...first.timesUs]);
    expect(selectLate(late), `seed ${seed}`).toEqual(selectLate(first));
  }
});
