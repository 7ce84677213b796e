import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MessageDecoder } from '../../../src/decoders/message-decoder';
import { isLineTail, LineSplitter } from '../../../src/decoders/text/line-splitter';
import { getDisjointFilters, matchTopic } from '../../../src/decoders/topic-template';
import { createMutatedTextArbitrary, getFuzzOptions, JSON_FRAGMENTS } from '../../support/fuzz';

const createDecoder = (prefix = '', options = {}) =>
  new MessageDecoder({ prefix, valueName: prefix || 'value', hasDbc: false, ...options });

/** Formats each sample as `name=value@time unit`, and each error as `!reason`. */
function summarize(messages) {
  return messages
    .flatMap(({ records, errors }) => [
      ...records.flatMap(({ names, values, time }) =>
        names.map((name, index) => `${name}=${values[index]}${time ? `@${time.value}${time.unit ?? ''}` : ''}`),
      ),
      ...errors.map(({ reason }) => `!${reason}`),
    ])
    .join(' ');
}

function decodeLines(text, options) {
  const decoder = createDecoder('', options);
  return text.split('\n').map((line) => decoder.decodeLine(line));
}

const PAYLOAD_CASES = [
  ['{"cells":[3.7,3.8],"pack":{"v":400},"ts":5}', 'bms.cells.0=3.7@5 bms.cells.1=3.8@5 bms.pack.v=400@5'],
  ['{"value":1,"id":7,"quality":2}', 'bms=1 bms.quality=2'],
  ['{"id":"a-1","on":true,"off":false,"q":"2.5","n":null}', 'bms.on=1 bms.off=0 bms.q=2.5 bms.n=NaN'],
  ['{"a":NaN,"b":-Infinity,"c":nan,"d":"not nan"}\0', 'bms.a=NaN bms.b=-Infinity bms.c=NaN bms.d=not nan'],
  ['{"a":1,"b":2}\0\0\0', 'bms.a=1 bms.b=2'],
  ['[{"ts":1,"v":5},{"ts":2,"v":6}]', 'bms.v=5@1 bms.v=6@2'],
  ['{"samples":[{"time":"1","v":5},{"time":"2","v":6}]}', 'bms.v=5@1 bms.v=6@2'],
  ['{"v":[{"ts":1,"value":5},{"ts":2,"value":6}]}', 'bms.v=5@1 bms.v=6@2'],
  ['{"ts":9,"signals":[{"name":"a","ts":1,"value":5},{"name":"b","value":6}]}', 'bms.a=5@1 bms.b=6@9'],
  ['{"name":"bms","value":5}', 'bms=5'],
  ['{"cells":[{"ts":1,"v":5},{"ts":1,"v":6}]}', 'bms.cells.0.v=5@1 bms.cells.1.v=6@1'],
  ['{"ts":[1,2],"v":[5,6],"gear":3}', 'bms.v=5@1 bms.gear=3@2 bms.v=6@2'],
  [
    '{"v":[[1800000000,5],[1800000001,6]],"m":[[1,2]]}',
    'bms.v=5@1800000000 bms.v=6@1800000001 bms.m.0.0=1 bms.m.0.1=2',
  ],
  ['{"lap":{"time":83.2},"time_ms":7}', 'bms.lap.time=83.2@7ms'],
  ['{"time":"1970-01-01T01:00:01.000002+0100","v":1}', 'bms.v=1@1000002iso'],
  ['{"timestamp":"1970-01-01 00:00:01","v":1}', 'bms.v=1@1000000iso'],
  ['{"time":"noon","v":1}', 'bms.v=1 !skipped_field'],
  ['{"v":1,"version":"1.2.3"}', 'bms.v=1 !skipped_field'],
  ['{"__proto__":{"v":1}}', 'bms.__proto__.v=1'],
  ['{"vehicle_id":"kart","name":"x","value":"5","id":3}', 'x=5'],
  ['{"a":1}\n{"a":2}\n', 'bms.a=1 bms.a=2'],
  ['{\n"a": [\n1,\n2,', '!not_json'],
  ['[[1e999,5]]', 'bms.0.0=Infinity bms.0.1=5'],
  ['DRIVE', 'bms=DRIVE'],
  ['true', 'bms=1'],
  ['"7"', 'bms=7'],
  ['[1,2]', 'bms.0=1 bms.1=2'],
  ['{}', '!bad_value'],
  ['\x08\x96\x01\n1', '!not_json'],
];

const LINE_CASES = [
  ['rpm:3000,gear:2', 'rpm=3000 gear=2'],
  ['rpm=3000 gear=N\tmillis:5', 'rpm=3000@5ms gear=N@5ms'],
  ['Oil temp: 92.5 C Humidity: 40% >v:1', 'Oil temp=92.5 Humidity=40 v=1'],
  ['a : 1 g : 2', 'a=1 g=2'],
  ['a:1,b:2a:1,b:2', '!bad_line'],
  ['a:1,a:2', '!bad_line'],
  ['Error: sensor not found', '!bad_line'],
  [
    'imu,side=left,axle=front x=1.5,n=3i,ok=t,mode="A B" 77',
    ['x=1.5', 'n=3', 'ok=1', 'mode=A B'].map((field) => `imu.front.left.${field}@77`).join(' '),
  ],
  ['oil\\ temp value=90', 'oil temp=90'],
  ['Time (ms),rpm,state\n10,900,IDLE\n20,,RUN', 'rpm=900@10ms state=IDLE@10ms state=RUN@20ms'],
  ['a;b\n1,5;2', 'a=1.5 b=2'],
  ['"a,x",b\n1,2,', 'a,x=1 b=2'],
  ['1,2\n3 4\n5\t6', 'column1=1 column2=2 column1=3 column2=4 column1=5 column2=6'],
  ['a,b,c\n1,2,3\n12,3\n4,5,6', 'a=1 b=2 c=3 !bad_line a=4 b=5 c=6'],
  ['a,b\n1,2\nLow battery, stopping\n3,4', 'a=1 b=2 !bad_line a=3 b=4'],
  ['1,2\n1\n2\n3', 'column1=1 column2=2 !bad_line !bad_line value=3'],
  ['ts,name,value\n1,rpm,900\n2,gear,2', 'rpm=900@1 gear=2@2'],
  ['{"a":1}\n{"a":2}\n55\n2,"b":3}', 'a=1 a=2 !bad_line !bad_line'],
  ['x\uFFFD\x01z{"a":1}', 'a=1 !bad_line'],
  ['\uFFFDpm:3000', '!bad_line'],
];

describe('formats', () => {
  test.each(PAYLOAD_CASES)('the payload %j', (payload, expected) => {
    expect(summarize(createDecoder('bms').decodePayload(payload))).toBe(expected);
  });

  test.each(LINE_CASES)('the lines %j', (text, expected) => {
    expect(summarize(decodeLines(text))).toBe(expected);
  });

  test('units come from a header, a pair and a unit field', () => {
    const messages = decodeLines('Speed (km/h),b\n1,2\nOil: 92.5 C\n{"name":"p","value":1,"unit":"bar"}');
    expect(messages.flatMap(({ records }) => records.flatMap(({ descriptions }) => descriptions))).toEqual([
      { name: 'Speed', unit: 'km/h' },
      { name: 'Oil', unit: 'C' },
      { name: 'p', unit: 'bar' },
    ]);
  });

  test('given column names replace a header', () => {
    expect(summarize(decodeLines('x,y\n1,2\n3', { columnNames: ['ts', 'rpm'] }))).toBe('rpm=2@1 !bad_line');
  });

  test('CAN frames are recognized in each format, and a plain id only with a DBC file', () => {
    const text =
      '(1.5) can0 123#AABB\nt1232AABB\n{"frames":[{"canId":291,"data":[170,187]}],"ts":4}\n{"id":291,"data":[1]}';
    const getFrames = (hasDbc) =>
      decodeLines(text, { hasDbc }).flatMap(({ format, frames }) =>
        frames.map(({ frame, time }) => [format, frame.id, time?.value]),
      );
    const expected = [
      ['candump', 291, 1_500_000],
      ['slcan', 291, undefined],
      ['can-json', 291, 4],
    ];
    expect(getFrames(false)).toEqual(expected);
    expect(getFrames(true)).toEqual([...expected, ['can-json', 291, undefined]]);
  });

  test.each([
    ['depth', `${'{"a":'.repeat(100_000)}1${'}'.repeat(100_000)}`],
    ['array depth', `${'['.repeat(100_000)}${']'.repeat(100_000)}`],
    ['value count', JSON.stringify(Array(50_001).fill(0))],
    ['column count', '1,'.repeat(10_001)],
  ])('input past the limit of %s is rejected whole', (_, payload) => {
    expect(summarize(createDecoder().decodePayload(payload))).toBe('!too_large');
  });
});

describe('properties', () => {
  const nameArbitrary = fc.stringMatching(/^[a-h][a-z_]{0,5}x$/);
  const fieldsArbitrary = fc.dictionary(nameArbitrary, fc.double({ noNaN: true, noDefaultInfinity: true }), {
    minKeys: 2,
  });

  test('the same fields give the same samples in every format', async () => {
    const property = fc.property(fieldsArbitrary, fc.nat(), (fields, time) => {
      const entries = Object.entries({ ...fields, ts: time });
      const expected = Object.entries(fields).map(([name, value]) => `${name}=${value}@${time}`);
      const encodings = [
        JSON.stringify({ ...fields, ts: time }),
        JSON.stringify({ signals: Object.entries(fields).map(([name, value]) => ({ name, ts: time, value })) }),
        ...[',', ' ', '\t'].map((separator) => entries.map((entry) => entry.join(':')).join(separator)),
        ...[',', ';', '\t'].map((delimiter) =>
          [0, 1].map((row) => entries.map((entry) => entry[row]).join(delimiter)).join('\n'),
        ),
      ];
      for (const text of encodings) expect(summarize(decodeLines(text))).toBe(expected.join(' '));
      const influxFields = Object.entries(fields).map((entry) => entry.join('='));
      expect(summarize(decodeLines(`m ${influxFields} ${time}`))).toBe(
        expected.map((sample) => `m.${sample}`).join(' '),
      );
    });
    await fc.assert(property, getFuzzOptions(1));
  });

  test('mutated input gives valid samples or an error, and is never ignored', async () => {
    const texts = [...PAYLOAD_CASES, ...LINE_CASES].map(([text]) => text).concat('(1.5) can0 123#AABB', 't1232AABB');
    const fragments = [...JSON_FRAGMENTS, ...'=;\t\0\uFFFD#', 'NaN', '"ts":', '"value":', '"name":', '"data":'];
    const property = fc.property(createMutatedTextArbitrary(texts, fragments), (text) => {
      const payloadMessages = createDecoder('p', { hasDbc: true }).decodePayload(text);
      expect(payloadMessages.length).toBeGreaterThan(0);
      for (const { format, records, errors } of [...payloadMessages, ...decodeLines(text)]) {
        expect(format !== undefined || errors.length > 0).toBe(true);
        for (const { names, values, time } of records) {
          expect(names.every((name) => name.length > 0 && name.length <= 256)).toBe(true);
          expect(values.filter((value) => typeof value === 'number' || /^\p{L}.{0,39}$/su.test(value))).toHaveLength(
            names.length,
          );
          expect(Number.isFinite(time?.value ?? 0)).toBe(true);
        }
      }
    });
    await fc.assert(property, getFuzzOptions(1, 1_000));
  });

  test('a stream gives the same lines wherever it is split', async () => {
    const lines = fc.array(fc.string({ unit: fc.constantFrom(...'a1 °😀'), minLength: 1 }));
    const property = fc.property(
      lines,
      fc.constantFrom('\n', '\r\n', '\r', '\0'),
      fc.integer({ min: 1, max: 9 }),
      (expected, lineEnd, size) => {
        const received = [];
        const splitter = new LineSplitter({ onLine: (line) => received.push(line), onError: expect.unreachable });
        const bytes = Buffer.from(expected.join(lineEnd));
        for (let offset = 0; offset < bytes.length; offset += size)
          splitter.push(bytes.subarray(offset, offset + size));
        splitter.end(true);
        expect(received).toEqual(expected);
      },
    );
    await fc.assert(property, getFuzzOptions(1));
  });

  test('a topic that a template matches is delivered by exactly one filter', async () => {
    const createLevels = (...levels) => fc.array(fc.constantFrom(...levels), { minLength: 1, maxLength: 3 });
    const template = fc
      .tuple(createLevels('a', 'b', '+', '{name}'), fc.boolean())
      .map(([levels, hasTail]) => levels.join('/') + (hasTail ? '/#' : ''));
    const property = fc.property(
      fc.array(template, { minLength: 1, maxLength: 5 }),
      createLevels('a', 'b', 'c'),
      (templates, levels) => {
        const countMatches = (patterns) => patterns.filter((pattern) => matchTopic(pattern, levels.join('/'))).length;
        expect(countMatches(templates) > 0 ? [1] : [0, 1]).toContain(countMatches(getDisjointFilters(templates)));
      },
    );
    await fc.assert(property, getFuzzOptions(1, 500));
  });
});

test('an overlong line and a line cut by a disconnection are reported, and the next line is intact', () => {
  const events = [];
  const splitter = new LineSplitter({
    onLine: (line) => events.push(line),
    onError: ({ reason }) => events.push(reason),
  });
  for (let count = 0; count < 5; count++) splitter.push(Buffer.alloc(500_000, '1'));
  splitter.push(Buffer.from('1\na:1\na:'));
  splitter.end(false);
  expect(events).toEqual(['too_large', 'a:1', 'bad_line']);
});

test.each([
  ['pm:3000,gear:2', 'rpm:3100,gear:2', true],
  ['5,6', '4.5,5,6', true],
  ['rpm:900', 'rpm:3100', false],
  ['a,b', '1,2', false],
])('whether %j is the tail of a line like %j', (line, nextLine, expected) => {
  expect(isLineTail(line, nextLine)).toBe(expected);
});

test.each([
  ['fsae/{vehicle}/#', 'fsae/kart/bms/pack', { vehicle: 'kart', prefix: 'bms.pack', valueName: 'bms.pack' }],
  ['+/{name}/out', 'x/a%2Fb/out', { vehicle: undefined, prefix: 'a/b', valueName: 'a/b' }],
  ['car/speed', 'car/speed', { vehicle: undefined, prefix: '', valueName: 'speed' }],
  ['car/{name}', 'car/a/b', undefined],
])('the template %s with the topic %s', (template, topic, expected) => {
  expect(matchTopic(template, topic)).toEqual(expected);
});
