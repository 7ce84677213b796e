import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { createFrameEncoder, encodeControlMessage } from '../../../src/protocol/messages';
import { parseJson } from '../../../src/protocol/record-buffer';
import { createTimestampParser, toWireSignal } from '../../../src/protocol/rows';
import { parseTimeUs } from '../../../src/protocol/signal';
import { StreamReader } from '../../../src/protocol/stream-reader';
import { createMutatedTextArbitrary, getFuzzOptions, JSON_FRAGMENTS } from '../../support/fuzz';
import { flattenSampleEvents, readInChunks } from '../../support/read-stream';

const createRow = (name, fields = {}) => ({
  timestamp: 5,
  vehicle_id: 'car',
  name,
  value: 1.5,
  created_at: '2027-01-02T03:04:05.678Z',
  ...fields,
});
const formatSignalEvent = (record) => `id: 1\nevent: signal\ndata: ${JSON.stringify(record)}\n\n`;
const formatBackfillEvent = (records) => `id: 9\nevent: backfill\ndata: ${JSON.stringify(records)}\n\n`;
const readEvents = (text, sizes = [65_536]) => readInChunks(Buffer.from(text), sizes);
const summarizeEvents = (events) => events.map((event) => (event.type ? event.type : event.name));

it('reads the same samples for any chunk sizes, line endings and names', async () => {
  const nameArbitrary = fc.string({ unit: fc.constantFrom(...'a°😀"\\{}[],: \n'), minLength: 1 });
  const recordArbitrary = fc
    .tuple(nameArbitrary, fc.jsonValue({ maxDepth: 2 }))
    .map(([text, extra]) => createRow(text, { extra }));
  const sizesArbitrary = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
  await fc.assert(
    fc.property(
      fc.array(recordArbitrary),
      fc.array(recordArbitrary),
      fc.constantFrom('\n', '\r\n', '\r'),
      sizesArbitrary,
      (backfillRows, liveRows, lineEnd, chunkSizes) => {
        const text =
          `${formatBackfillEvent(backfillRows)}: keepalive\n\n${liveRows.map(formatSignalEvent).join('')}`.replaceAll(
            '\n',
            lineEnd,
          );
        const expected = JSON.parse(
          JSON.stringify([
            { type: 'array-start' },
            ...backfillRows,
            { type: 'array-end' },
            { type: 'keepalive' },
            ...liveRows,
          ]),
        );
        for (const split of [chunkSizes, [1]])
          expect(readEvents(text, split).map((event) => event.record ?? event)).toEqual(expected);
      },
    ),
    getFuzzOptions(1, 150),
  );
});

it('reads a mutated stream identically for any chunk sizes, and emits only valid samples', async () => {
  const texts = [
    formatBackfillEvent([createRow('a'), createRow('}', { extra: [{}] }), createRow('b')]) +
      formatSignalEvent(createRow('c')) +
      formatSignalEvent(createRow('d')),
  ];
  const fragments = [...JSON_FRAGMENTS, '\r', '\n\n', 'data:', '\ndata: ', '\ndata:\n', 'event: backfill\n'];
  const sizesArbitrary = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1 });
  const property = fc.property(createMutatedTextArbitrary(texts, fragments), sizesArbitrary, (text, chunkSizes) => {
    const events = readEvents(text);
    expect(readEvents(text, chunkSizes)).toEqual(events);
    for (const { name, carUs, value, ingestUs, record } of events.filter(({ type }) => !type)) {
      expect([typeof name, Number.isInteger(carUs), typeof value]).toEqual(['string', true, 'number']);
      const expectedUs = typeof record.created_at === 'string' ? parseTimeUs(record.created_at) : Number.NaN;
      expect(ingestUs).toBe(expectedUs > 0 ? expectedUs : Number.NaN);
    }
  });
  await fc.assert(property, getFuzzOptions(1, 500));
});

it('reads a mutated backfill as JSON.parse does, if it is valid JSON', async () => {
  const arrays = createMutatedTextArbitrary(
    [JSON.stringify([createRow('a'), createRow('],{', { extra: [{}, '\\'] }), createRow('b')])],
    JSON_FRAGMENTS,
  );
  const property = fc.property(arrays, fc.integer({ min: 1, max: 200 }), (text, size) => {
    const records = parseJson(text);
    if (!Array.isArray(records)) return;
    const events = readEvents(`event: backfill\n${text.replace(/^/gm, 'data: ')}\n\n`, [size]);
    const expected = records.map((record) => toWireSignal(record) ?? { type: 'malformed' });
    expect(events.map((event) => event.record ?? event)).toEqual([
      { type: 'array-start' },
      ...expected,
      { type: 'array-end' },
    ]);
  });
  await fc.assert(property, getFuzzOptions(1, 500));
});

it.each([
  '{"name":',
  '7',
  '{"name":"x","vehicle_id":"car","timestamp":0,"value":1}',
  JSON.stringify(createRow('x', { value: '3' })),
])('reports %s as malformed, and continues', (malformedText) => {
  expect(
    summarizeEvents(
      readEvents(
        `${formatSignalEvent(createRow('a'))}event: signal\ndata: ${malformedText}\n\n${formatSignalEvent(createRow('b'))}`,
      ),
    ),
  ).toEqual(['a', 'malformed', 'b']);
});

it('skips only the malformed elements of a backfill', () => {
  const text = `event: backfill\ndata: [${JSON.stringify(createRow('a'))}, {oops}, null, [1,2] ,${JSON.stringify(createRow('b'))}]\n\n`;
  for (const size of [1, 40, 1000]) {
    expect(summarizeEvents(readEvents(text, [size]))).toEqual([
      'array-start',
      'a',
      'malformed',
      'malformed',
      'malformed',
      'b',
      'array-end',
    ]);
  }
});

it("emits a backfill's samples before it ends, and never reports a truncated backfill as complete", () => {
  const text = formatBackfillEvent([createRow('a'), createRow('b'), createRow('c')]).slice(0, -20);
  expect(summarizeEvents(readEvents(text))).toEqual(['array-start', 'a', 'b']);
  expect(summarizeEvents(readEvents(`${text}\n\n`))).toEqual(['array-start', 'a', 'b', 'broken']);
});

it('reports a record over 16 MiB by name, live or in a backfill, and continues', () => {
  const padding = 'x'.repeat(17 * 2 ** 20);
  const events = readEvents(
    formatBackfillEvent([createRow('a'), { padding, ...createRow('huge') }, createRow('b')]) +
      formatSignalEvent(createRow('vast', { padding })) +
      formatSignalEvent(createRow('c')),
  );
  expect(summarizeEvents(events)).toEqual(['array-start', 'a', 'oversize', 'b', 'array-end', 'oversize', 'c']);
  expect(events.filter(({ type }) => type === 'oversize').map(({ name }) => name)).toEqual(['huge', 'vast']);
});

it('reads non-finite values, and treats a zero created_at as missing', () => {
  const frames = [
    '[]\n',
    ...['null', '1e999'].map((value) =>
      JSON.stringify(createRow('a', { created_at: '0001-01-01T00:00:00Z' })).replace('1.5', value),
    ),
  ];
  expect(flattenSampleEvents(new StreamReader(false).readFrames(frames)).slice(2)).toMatchObject([
    { value: Number.NaN, ingestUs: Number.NaN },
    { value: Number.POSITIVE_INFINITY, ingestUs: Number.NaN },
  ]);
});

it("reads a relay's messages, and reports the stream as broken at an invalid one", () => {
  const hello = {
    type: 'hello',
    version: 1,
    instance: 'x',
    vehicles: ['car'],
    nowUs: 9,
    liveFromUs: 9,
    windowUs: 5,
    brokerConnected: true,
  };
  const frame = createFrameEncoder('columns')('car', 'live', [
    { name: '°', carUs: 1, ingestUs: 10, value: Number.NaN },
  ]);
  const text = [encodeControlMessage(hello), '{"type":"novelty"}', frame, frame.slice(1)]
    .map((data) => `data: ${data}\n\n`)
    .join('');
  expect(readEvents(text, [1])).toMatchObject([
    hello,
    { name: '°', carUs: 1, ingestUs: 10, value: Number.NaN },
    { type: 'broken' },
  ]);
});

it('parses created_at as parseTimeUs does, with any decimals and time zone', async () => {
  const timestampArbitrary = fc
    .tuple(
      fc.integer({ min: 0, max: 2 }),
      fc.stringMatching(/^(\.[0-9]{0,9})?$/),
      fc.constantFrom('Z', 'Z', '+02:00', 'xZ'),
    )
    .map(([second, decimals, zone]) => `2027-01-02T03:04:0${second}${decimals}${zone}`);
  await fc.assert(
    fc.property(fc.array(timestampArbitrary), (timestamps) => {
      expect(timestamps.map(createTimestampParser())).toEqual(timestamps.map((text) => parseTimeUs(text)));
    }),
    getFuzzOptions(1),
  );
});
