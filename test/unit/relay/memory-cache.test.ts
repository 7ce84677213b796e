import { setImmediate } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { MemoryCache } from '../../../src/relay/history/memory-cache';
import { collectGarbage } from '../../support/gc';

const VEHICLES = ['a', 'b', 'c'];
const createSample = (fields) => ({ vehicle: 'a', name: 'x', carUs: 1, createdUs: 1, value: 1, json: '{}', ...fields });

function scanCache(cache, order, filterOverrides = {}) {
  const filter = {
    fromUs: 0,
    toUs: 1 / 0,
    createdFromUs: 0,
    matches: () => true,
    includeJson: true,
    ...filterOverrides,
  };
  return cache.scan(new Map(VEHICLES.map((vehicle) => [vehicle, filter])), order);
}

test('a scan yields exactly the selected samples in order, and no later sample precedes a nextUs', async () => {
  const scenarioArbitrary = fc.record({
    count: fc.integer({ min: 0, max: 12_000 }),
    jitterUs: fc.array(fc.nat(3000), { minLength: 1, maxLength: 23 }),
    vehicles: fc.array(fc.constantFrom(...VEHICLES), { minLength: 1, maxLength: 7 }),
    fromUs: fc.nat(6000),
    durationUs: fc.nat(15_000),
    order: fc.constantFrom('ingestUs', 'createdUs'),
  });
  await fc.assert(
    fc.property(scenarioArbitrary, ({ count, jitterUs, vehicles, fromUs, durationUs, order }) => {
      const cache = new MemoryCache({ windowUs: 1e9, maxCacheBytes: 1e9 });
      const samples = Array.from({ length: count }, (_, index) =>
        createSample({
          vehicle: vehicles[index % vehicles.length],
          name: `s${index % 5}`,
          carUs: index,
          ingestUs: index + jitterUs[index % jitterUs.length],
          createdUs: index + 3 * jitterUs[(index * 7) % jitterUs.length],
          json: `{"°":${index}}`,
        }),
      );
      for (const sample of samples) cache.add(sample);
      const toUs = fromUs + durationUs;
      const slices = [...scanCache(cache, order, { fromUs, toUs, matches: (name) => name !== 's3' })].filter(Boolean);
      const actual = slices.flatMap((slice) => slice.samples);
      const expected = samples.filter(({ name, ingestUs }) => name !== 's3' && ingestUs >= fromUs && ingestUs < toUs);
      const serializeSamples = (list) =>
        list
          .map((sample) => [sample.vehicle, sample.name, sample[order], sample.json].join())
          .sort()
          .join();
      expect(serializeSamples(actual)).toBe(serializeSamples(expected));
      const times = slices.flatMap((slice) => [...slice.samples.map((sample) => sample[order]), slice.nextUs]);
      expect(times.every((timeUs, index) => index === 0 || timeUs >= times[index - 1])).toBe(true);
    }),
    { seed: 4, numRuns: 30 },
  );
});

test('a scan is a snapshot that later arrivals and evictions do not change', () => {
  const cache = new MemoryCache({ windowUs: 5000, maxCacheBytes: 1e9 });
  for (let ingestUs = 0; ingestUs < 3000; ingestUs++) cache.add(createSample({ ingestUs }));
  const slices = scanCache(cache, 'ingestUs');
  for (let ingestUs = 3000; ingestUs < 6000; ingestUs++) cache.add(createSample({ ingestUs }));
  cache.evictExpired(20_000);
  expect(cache.sizeBytes).toBe(0);
  expect([...slices].flatMap((slice) => slice?.samples ?? [])).toHaveLength(3000);
});

test('uses no more memory than it reports, even when other buffers are allocated between its chunks', async () => {
  const measureArrayBufferBytes = async () => {
    // Unreachable buffers are freed shortly after the garbage collection that finds them.
    for (let pass = 0; pass < 3; pass++) await setImmediate(collectGarbage());
    return process.memoryUsage().arrayBuffers;
  };
  const cache = new MemoryCache({ windowUs: 1e9, maxCacheBytes: 1e9 });
  const initialBytes = await measureArrayBufferBytes();
  for (let index = 0; index < 100_000; index++) {
    const payload = Buffer.from(JSON.stringify({ index, padding: 'x'.repeat(40) }));
    cache.add(createSample({ ingestUs: index, json: payload.toString() }));
  }
  expect(((await measureArrayBufferBytes()) - initialBytes) / cache.sizeBytes).toBeLessThan(1.2);
});
