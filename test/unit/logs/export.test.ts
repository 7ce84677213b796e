import * as fc from 'fast-check';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { writeLongCsv, writeWideCsv } from '../../../src/logs/formats/csv-export/write';
import { getFuzzOptions } from '../../support/fuzz';
import { createSamplesPart, encodeRecording, joinChunks, listLogSamples, parseLog } from '../../support/logs';

const SPECIAL_FRAGMENTS = [
  '=cmd()',
  '+1',
  '-x',
  '@a',
  "'",
  '"',
  ',',
  ';',
  '\n',
  '\r',
  '\t',
  ' ',
  '#',
  '__proto__',
  '\ufeff',
  '\0',
  ' [m]',
  ']',
  '(s)',
  '007',
  'TRUE',
  'value',
  'signal',
  'lap',
  '{"a":',
  '"a"|"b"|0|1|2',
  'e\u0301',
  '°',
];
const nameArbitrary = fc
  .array(fc.oneof(fc.constantFrom(...SPECIAL_FRAGMENTS), fc.string({ unit: 'binary', minLength: 1, maxLength: 3 })), {
    minLength: 1,
    maxLength: 3,
  })
  .map((fragments) => fragments.join(''));
const createSignalsArbitrary = (time) =>
  fc
    .uniqueArray(
      fc.record({
        vehicle: fc.oneof(fc.constant('car'), nameArbitrary),
        name: nameArbitrary,
        rows: fc.uniqueArray(fc.tuple(time, fc.oneof(fc.double(), fc.constantFrom(-0, Number.NaN, 0.1))), {
          minLength: 1,
          selector: ([carUs]) => carUs,
        }),
      }),
      { minLength: 1, maxLength: 5, selector: (signal) => JSON.stringify([signal.vehicle, signal.name]) },
    )
    .map((list) =>
      list.map(({ vehicle, name, rows }) => ({
        ...createSamplesPart(
          vehicle,
          name,
          rows.toSorted(([a], [b]) => a - b),
        ),
        gapsBefore: new Set(rows.keys()),
      })),
    );

const sortSamples = (samples) => samples.toSorted((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));
const listInputSamples = (list) =>
  list.flatMap(({ vehicle, name, carUs, values }) =>
    Array.from(carUs, (us, index) => [vehicle, name, us, values[index]]),
  );

test.each([
  ['long CSV', fc.maxSafeInteger(), (list) => joinChunks(writeLongCsv(list))],
  [
    'wide CSV',
    fc.integer({ min: -20, max: 20 }).map((tick) => 1.7e15 + tick * 1e5),
    (list) => joinChunks(writeWideCsv(list, 10)),
  ],
  ['a recording', fc.maxSafeInteger(), encodeRecording],
])('%s round-trips any names and values', async (_, time, write) => {
  const property = fc.property(createSignalsArbitrary(time), async (list) => {
    expect(sortSamples(listLogSamples(await parseLog(await write(list))))).toEqual(sortSamples(listInputSamples(list)));
  });
  await fc.assert(property, getFuzzOptions(7, 200));
});

test('no name can start a formula, even where a spreadsheet splits at semicolons or tabs', async () => {
  const property = fc.property(createSignalsArbitrary(fc.constant(1e6)), (list) => {
    const names = Papa.parse(joinChunks(writeLongCsv(list)), { delimiter: ',', newline: '\n' }).data.flatMap((row) =>
      row.slice(0, 2),
    );
    const [headings] = Papa.parse(joinChunks(writeWideCsv(list, 1)), { delimiter: ',', newline: '\n' }).data;
    expect([...names, ...headings].filter((cell) => /^\s*[=+\-@]|^007$|^TRUE$/.test(cell))).toEqual([]);
  });
  await fc.assert(property, getFuzzOptions(7));
  expect(joinChunks(writeLongCsv([createSamplesPart('26', 'a;=b', [[1, -0]])]))).toBe(
    'vehicle,signal,timestamp_us,value\n26,"a;=b",1,-0\n',
  );
});

test('wide CSV holds a slow signal, leaves gaps empty and keeps units', async () => {
  const fast = {
    ...createSamplesPart(
      'car',
      'fast',
      [
        [1e6, 1],
        [1.1e6, 2],
        [1.15e6, 3],
        [1.5e6, 4],
      ],
      'km/h',
    ),
    gapsBefore: new Set([3]),
  };
  const slow = {
    ...createSamplesPart('car', 'slow', [
      [1.1e6, 7],
      [1.4e6, 8],
    ]),
    gapsBefore: new Set(),
  };
  const csv = joinChunks(writeWideCsv([fast, slow], 10));
  expect(csv.split('\n')).toEqual([
    'vehicle,timestamp_us,fast [km/h],slow',
    'car,1000000,1,',
    'car,1100000,2,7',
    'car,1200000,3,7',
    'car,1300000,,7',
    'car,1400000,,8',
    'car,1500000,4,',
    '',
  ]);
  expect((await parseLog(csv)).vehicles[0].signals[0]).toMatchObject({ name: 'fast', unit: 'km/h' });
});

test('wide CSV skips the year before an outlier timestamp, and rejects an invalid rate', () => {
  const outlier = {
    ...createSamplesPart('car', 'v', [
      [1e6, 1],
      [3.2e13, 2],
    ]),
    gapsBefore: new Set([1]),
  };
  expect(joinChunks(writeWideCsv([outlier], 1000))).toBe(
    'vehicle,timestamp_us,v\ncar,1000000,1\ncar,32000000000000,2\n',
  );
  expect(() => joinChunks(writeWideCsv([outlier], 0))).toThrow(/rate/);
});

test.each([writeLongCsv, (list) => writeWideCsv(list, 1000)])(
  'a large export is written in small chunks with increasing progress',
  (write) => {
    const rows = Array.from({ length: 50_000 }, (_, index) => [index * 1000, index]);
    const chunks = [...write([{ ...createSamplesPart('car', 'v', rows), gapsBefore: new Set() }])];
    expect(chunks.length).toBeGreaterThan(10);
    expect(chunks.every(({ progress }, index) => index === 0 || progress >= chunks[index - 1].progress)).toBe(true);
    expect([chunks[0].progress < 0.1, chunks.at(-1).progress]).toEqual([true, 1]);
  },
);
