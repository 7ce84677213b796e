import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ProtocolError } from '../../../src/protocol/columns';
import {
  createFrameEncoder,
  createMessageDecoder,
  encodeControlMessage,
  isHelloMessage,
} from '../../../src/protocol/messages';
import { decodeRequest, encodeRequest, RequestError } from '../../../src/protocol/request';
import { createMutatedTextArbitrary, getFuzzOptions, JSON_FRAGMENTS } from '../../support/fuzz';

const timeUsArbitrary = fc.oneof(
  fc.constantFrom(0, 1_800_000_000_000_000),
  fc.integer({ min: -(2 ** 52), max: 2 ** 52 }),
);
const sampleArbitrary = fc.record({
  name: fc.oneof(fc.constantFrom('a', '__proto__', '°\n"'), fc.string()),
  carUs: timeUsArbitrary,
  ingestUs: timeUsArbitrary,
  value: fc.oneof(fc.double(), fc.constantFrom(-0, Number.NaN, 1 / 0, -1 / 0)),
});
const decodeQuery = (query, lastEventId) => decodeRequest(new URLSearchParams(query), lastEventId);

test('a stream of column frames round-trips every name, time and value exactly', async () => {
  await fc.assert(
    fc.property(fc.array(fc.array(sampleArbitrary)), (frames) => {
      const [encode, decode] = [createFrameEncoder('columns'), createMessageDecoder()];
      for (const samples of frames) {
        expect(decode(encode('car', 'live', samples))).toEqual({
          type: 'samples',
          vehicle: 'car',
          lane: 'live',
          names: samples.map(({ name }) => name),
          carUs: samples.map(({ carUs }) => carUs),
          ingestUs: samples.map(({ ingestUs }) => ingestUs),
          values: samples.map(({ value }) => value),
        });
      }
    }),
    getFuzzOptions(1),
  );
});

test('names decode correctly after a long stream resets its name table', () => {
  const [encode, decode] = [createFrameEncoder('columns'), createMessageDecoder()];
  const encodeFrame = (names) =>
    encode(
      'car',
      'live',
      names.map((name) => ({ name, carUs: 1, ingestUs: 1, value: 1 })),
    );
  decode(encodeFrame(Array.from({ length: 70_000 }, (_, index) => `s${index}`)));
  const nextFrame = encodeFrame(['s69999', 's0']);
  expect(JSON.parse(nextFrame).base).toBe(0);
  expect(decode(nextFrame).names).toEqual(['s69999', 's0']);
});

test("a rows frame preserves Mapache's fields in addition to the columns", () => {
  const row = { id: 'x', timestamp: 5, vehicle_id: 'car', name: 'a', value: null, raw_value: 3 };
  const text = createFrameEncoder('rows')('car', 'replay', [{ ingestUs: 9, json: JSON.stringify(row) }]);
  expect(createMessageDecoder()(text)).toMatchObject({
    carUs: [5],
    ingestUs: [9],
    values: [Number.NaN],
    records: [{ ...row, value: Number.NaN }],
  });
});

const validFrame = JSON.parse(
  createFrameEncoder('columns')('car', 'live', [{ name: 'a', carUs: 1, ingestUs: 2, value: 3 }]),
);
test.each([
  { base: 4 },
  { runs: [2] },
  { runs: [1e9] },
  { runs: [], car: [], ingest: [] },
  { car: [1.5] },
  { ingest: [1e300] },
  { ingest: ['2'] },
  { signal: [1] },
  { signal: [null] },
  { names: [7] },
  { value: [null] },
  { value: undefined },
  { lane: 'side' },
  { type: 'heartbeat' },
  { type: undefined },
])('rejects a frame with %j', (change) => {
  expect(() => createMessageDecoder()(JSON.stringify({ ...validFrame, ...change }))).toThrow(ProtocolError);
});

test('a mutated message is rejected, or decodes to equal-length columns of the right types', async () => {
  const samples = ['a', 'b', 'a'].map((name, index) => {
    const json = JSON.stringify({ timestamp: 5, vehicle_id: 'car', name, value: index });
    return { name, carUs: 5 + (index >> 1), ingestUs: 9, value: index / index, json };
  });
  const texts = ['columns', 'rows'].map((kind) => createFrameEncoder(kind)('car', 'live', samples));
  texts.push(encodeControlMessage({ type: 'progress', fromUs: 1, toUs: 9, missing: [{ fromUs: 2, toUs: 3 }] }));
  const property = fc.property(createMutatedTextArbitrary(texts, [...JSON_FRAGMENTS, 'e308']), (text) => {
    let message: ReturnType<ReturnType<typeof createMessageDecoder>>;
    try {
      message = createMessageDecoder()(text);
    } catch (error) {
      return void expect(error).toBeInstanceOf(ProtocolError);
    }
    if (message?.type !== 'samples') return;
    const { names, carUs, ingestUs, values } = message;
    expect([carUs.length, ingestUs.length, values.length]).toEqual(Array(3).fill(names.length));
    expect([...carUs, ...ingestUs].every(Number.isSafeInteger)).toBe(true);
    expect(names.every((name, index) => typeof name === 'string' && typeof values[index] === 'number')).toBe(true);
  });
  await fc.assert(property, getFuzzOptions(1, 1_000));
});

test('a mutated request is rejected, or has the same subscriptions after re-encoding', async () => {
  const queries = [
    'vehicle_id=a&signals=x*,[a-c]&backfill=5&rate=2',
    'frames=rows&vehicle_id=a&signals=b&since=2027-01-02T03:04:05.6Z&until=now',
  ];
  const property = fc.property(
    createMutatedTextArbitrary(queries, [...'&=,[]*+-%9 ', '%2B', '9'.repeat(30), '&vehicle_id=c&signals=d']),
    (query) => {
      let request: ReturnType<typeof decodeQuery>;
      try {
        request = decodeQuery(query);
      } catch (error) {
        return void expect(error).toBeInstanceOf(RequestError);
      }
      expect(decodeQuery(encodeRequest(request)).subscriptions).toEqual(request.subscriptions);
    },
  );
  await fc.assert(property, getFuzzOptions(1, 500));
});

test('hello is distinguished from a backfill, and unknown message types are skipped', () => {
  const fields = { version: 1, instance: 'i', vehicles: ['a'], nowUs: 1, liveFromUs: 1, windowUs: 0 };
  const hello = { ...fields, brokerConnected: true, type: 'hello' };
  expect([isHelloMessage(encodeControlMessage(hello)), isHelloMessage('[]')]).toEqual([true, false]);
  expect(createMessageDecoder()(encodeControlMessage(hello))).toEqual(hello);
  expect(createMessageDecoder()('{"type":"weather"}')).toBeUndefined();
});

test('each vehicle has its own patterns, and only a request with frames may have several vehicles', () => {
  const subscriptions = [
    { vehicle: 'a&b', patterns: ['x*', 'y'] },
    { vehicle: 'c', patterns: ['[^z]'] },
  ];
  const request = { subscriptions, frames: 'rows', backfillSec: 0, sinceUs: 5, untilUs: 'now' };
  expect(decodeQuery(encodeRequest(request))).toEqual(request);
  expect(decodeQuery(encodeRequest({ subscriptions })).subscriptions).toEqual([subscriptions[0]]);
});

test('since and until accept RFC 3339, even with an unescaped +', () => {
  expect(
    decodeQuery('vehicle_id=a&signals=b&since=1970-01-01T01:00:01.5+01:00&until=1970-01-01T00:00:02Z'),
  ).toMatchObject({
    sinceUs: 1_500_000,
    untilUs: 2_000_000,
  });
});

test.each([
  ['since=yesterday', /since must be/],
  ['since=2027-02-30T00:00:00Z', /since must be/],
  ['until=2027-01-01T24:00:00Z', /until must be/],
  ['since=9&until=8', /until is before since/],
  ['frames=binary', /frames must be/],
  ['frames=rows&vehicle_id=c', /signals is required/],
  ['frames=rows&vehicle_id=a&signals=c', /twice/],
])('rejects %s with the reason', (query, message) => {
  expect(() => decodeQuery(`vehicle_id=a&signals=b&${query}`)).toThrow(message);
});
