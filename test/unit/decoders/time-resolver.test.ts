import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { TimeResolver } from '../../../src/decoders/time-resolver';
import { getFuzzOptions } from '../../support/fuzz';

const NOW_US = 1_800_000_000_000_000;
const UNIT_US = { s: 1e6, ms: 1e3, us: 1, ns: 1e-3 };

/** Resolves `events`, flushing every 100 ms as the relay does. Returns them in the order emitted, with their units. */
function resolveEvents(events, prefersMicroseconds = false) {
  const emitted = [];
  const resolver = new TimeResolver((event, unit, basis) => emitted.push({ ...event, unit, basis }));
  let flushUs = NOW_US;
  const flushUntil = (timeUs) => {
    for (; flushUs < timeUs; flushUs += 100_000) resolver.flush(flushUs);
  };
  for (const event of events.toSorted((a, b) => a.arrivalUs - b.arrivalUs)) {
    flushUntil(event.arrivalUs);
    const { clockKey = '', value } = event;
    resolver.add({ item: event, clockKey, value, sampleCount: 1, prefersMicroseconds }, event.arrivalUs);
  }
  flushUntil(flushUs + 3_000_000);
  return emitted;
}

const createEvents = (count, getValue, getElapsedUs) =>
  Array.from({ length: count }, (_, index) => ({ value: getValue(index), arrivalUs: NOW_US + getElapsedUs(index) }));
const listUnits = (emitted) => [...new Set(emitted.map(({ unit }) => unit))];

test('each of several clocks gets its own unit from its first sample, and no sample is lost or reordered', async () => {
  const clockArbitrary = fc.record({
    unit: fc.constantFrom('s', 'ms', 'us', 'ns'),
    // The third is an uptime whose µs are close to the present Unix seconds.
    startUs: fc.constantFrom(0, 7_000_000, NOW_US / 1e6 + 60, 86_400e6, NOW_US, NOW_US - 3e14),
    intervalUs: fc.constantFrom(10_000, 100_000, 1_000_000),
    batchSize: fc.constantFrom(1, 10),
    delaysUs: fc.array(fc.nat(9_000), { minLength: 1 }),
  });
  const property = fc.property(
    fc.array(clockArbitrary, { minLength: 1, maxLength: 3 }),
    fc.boolean(),
    (clocks, prefersUs) => {
      const events = clocks.map(({ unit, startUs, intervalUs, batchSize, delaysUs }, clockIndex) => {
        const size = intervalUs * batchSize > 1e6 ? 1 : batchSize;
        const getArrivalUs = (batch) => (batch + 1) * size * intervalUs + delaysUs[batch % delaysUs.length];
        return createEvents(
          6e6 / intervalUs,
          (index) => (startUs + index * intervalUs) / UNIT_US[unit],
          (index) => getArrivalUs(Math.floor(index / size)),
        ).map((event) => ({ ...event, clockKey: String(clockIndex) }));
      });
      const emitted = Object.groupBy(resolveEvents(events.flat(), prefersUs), ({ clockKey }) => clockKey);
      for (const [index, { unit }] of clocks.entries()) {
        expect(listUnits(emitted[index])).toEqual([unit]);
        expect(emitted[index].map(({ value }) => value)).toEqual(events[index].map(({ value }) => value));
      }
    },
  );
  await fc.assert(property, getFuzzOptions(1, 150));
});

test.each([
  [
    'whole Unix seconds at 10 Hz',
    's',
    createEvents(
      50,
      (index) => Math.floor(1.8e9 + index / 10),
      (index) => index * 1e5,
    ),
  ],
  [
    'whole uptime seconds at 10 Hz',
    's',
    createEvents(
      50,
      (index) => Math.floor(40 + index / 10),
      (index) => index * 1e5,
    ),
  ],
  [
    'a burst of Unix ms',
    'ms',
    createEvents(
      400,
      (index) => 1.8e12 + index * 50,
      (index) => index,
    ),
  ],
  [
    'a burst of uptime ms',
    'ms',
    createEvents(
      400,
      (index) => index * 50,
      (index) => index,
    ),
  ],
  [
    'a burst of uptime µs',
    'us',
    createEvents(
      400,
      (index) => index * 10_000,
      (index) => index,
    ),
  ],
  [
    'a backlog at 100 times real time',
    'ms',
    createEvents(
      400,
      (index) => index * 1000,
      (index) => index * 1e4,
    ),
  ],
  [
    'ms with a restart',
    'ms',
    createEvents(
      100,
      (index) => ((index + 48) % 50) * 100,
      (index) => index * 1e5,
    ),
  ],
])('%s is read as %s', (_, unit, events) => {
  expect(listUnits(resolveEvents(events))).toEqual([unit]);
});

test('an assumed unit is corrected by the next sample', () => {
  const emitted = resolveEvents(
    createEvents(
      3,
      (index) => 5000 + index * 10_000,
      (index) => index * 1e7,
    ),
    true,
  );
  expect(emitted.map(({ unit, basis }) => `${unit} ${basis}`)).toEqual(['us assumed', 'ms inferred', 'ms inferred']);
});

test('a rare message takes the unit of a clock that shows the same time', () => {
  const events = createEvents(
    30,
    (index) => 9000 + index * 100,
    (index) => index * 1e5,
  );
  const emitted = resolveEvents([...events, { ...events[20], clockKey: 'rare' }], true);
  expect(emitted[21]).toMatchObject({ clockKey: 'rare', unit: 'ms' });
});

test('a change of firmware from ms to µs is followed', () => {
  const events = createEvents(
    100,
    (index) => (index < 30 ? 9000 + index * 100 : (index - 30) * 1e5),
    (index) => index * 1e5,
  );
  expect(listUnits(resolveEvents(events))).toEqual(['ms', 'us']);
});

test('Unix seconds do not take the unit of an uptime in µs that passes the same value', () => {
  const uptime = createEvents(
    50,
    (index) => 1.8e9 + (index - 10) * 1e5,
    (index) => index * 1e5,
  );
  const seconds = createEvents(
    4,
    (index) => 1.8e9 + index,
    (index) => (index + 1) * 1e6,
  );
  const emitted = resolveEvents([...uptime, ...seconds.map((event) => ({ ...event, clockKey: 'seconds' }))]);
  expect(listUnits(emitted.filter(({ clockKey }) => clockKey))).toEqual(['s']);
});
