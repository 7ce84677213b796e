import { describe, expect, test } from 'vitest';
import { MemoryHistoryStore } from '../../../src/relay/history/memory-history-store';
import { DEFAULT_LIMITS } from '../../../src/relay/limits';

const SECOND_US = 1_000_000;

function appendSample(store, name, ingestUs) {
  const sample = { vehicle: 'car', name, carUs: ingestUs, ingestUs, createdUs: ingestUs, value: ingestUs, json: '{}' };
  store.append(store.registerSignal('car', name), sample);
}

function takeSnapshot(store, filterOverrides = {}) {
  const filter = { fromUs: 0, toUs: Infinity, createdFromUs: 0, matches: () => true, includeJson: true };
  return store.takeSnapshot(new Map([['car', { ...filter, ...filterOverrides }]]), 'ingestUs');
}

const readIngestTimes = async (snapshot) =>
  (await Array.fromAsync(snapshot)).flatMap(({ samples }) => samples.map(({ ingestUs }) => ingestUs));

describe.each([{ Store: MemoryHistoryStore }])('$Store.name', ({ Store }) => {
  const createStore = (limits = {}) => new Store({ ...DEFAULT_LIMITS, windowUs: 100 * SECOND_US, ...limits });

  test('fixes a snapshot when it is taken, not when it is iterated', async () => {
    const store = createStore();
    appendSample(store, 'speed', 2);
    appendSample(store, 'speed', 1);
    const snapshot = takeSnapshot(store);
    appendSample(store, 'speed', 3);
    store.evictExpired(500 * SECOND_US);
    expect(await readIngestTimes(snapshot)).toEqual([1, 2]);
    expect(await readIngestTimes(takeSnapshot(store))).toEqual([]);
  });

  test('yields no empty slice', async () => {
    const store = createStore();
    appendSample(store, 'speed', 1);
    expect(await Array.fromAsync(takeSnapshot(store, { matches: () => false }))).toEqual([]);
  });

  test('yields to the event loop while a slow consumer iterates a snapshot', async () => {
    const store = createStore();
    for (let ingestUs = 1; ingestUs <= 5000; ingestUs++) appendSample(store, 'speed', ingestUs);
    let hasYielded = false;
    setImmediate(() => {
      hasYielded = true;
    });
    for await (const _slice of takeSnapshot(store)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    expect(hasYielded).toBe(true);
  });

  test('reports gaps and unretained time as sorted, merged, missing spans', () => {
    const store = createStore();
    expect(store.confirmRange(0, 100)).toStrictEqual({ fromUs: 0, toUs: 100, missing: [{ fromUs: 0, toUs: 100 }] });
    store.closeGap(10);
    store.openGap(30);
    store.closeGap(40);
    store.openGap(90);
    expect(store.confirmRange(10, 30).missing).toEqual([]);
    expect(store.confirmRange(5, 100, 30).missing).toStrictEqual([
      { fromUs: 5, toUs: 40 },
      { fromUs: 90, toUs: 100 },
    ]);
  });

  test('merges the gaps before the window, and preserves later ones', () => {
    const store = createStore();
    store.closeGap(10);
    store.openGap(30);
    store.closeGap(40);
    store.openGap(60);
    store.closeGap(70);
    store.evictExpired(100 * SECOND_US + 50);
    expect(store.confirmRange(0, 100).missing).toEqual([
      { fromUs: 0, toUs: 40 },
      { fromUs: 60, toUs: 70 },
    ]);
  });

  test('lists a signal in the catalogue for a minute, even with history disabled', () => {
    const store = createStore({ windowUs: 0 });
    appendSample(store, 'speed', 7);
    store.setDescription('car', { layout: 'demo' });
    store.evictExpired(60 * SECOND_US);
    expect(store.getStats(10)).toEqual({ vehicleCount: 1, signalCount: 1, sampleCount: 0, sizeBytes: 0 });
    expect(store.getCatalogue(10).vehicles).toMatchObject([
      { id: 'car', signals: [{ name: 'speed', value: 7, ageUs: 3 }], description: { layout: 'demo' } },
    ]);
    store.evictExpired(61 * SECOND_US);
    expect(store.getCatalogue(61 * SECOND_US).vehicles).toEqual([]);
  });
});
