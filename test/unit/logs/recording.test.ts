import { readFileSync } from 'node:fs';
import { deflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { LogError } from '../../../src/logs/errors';
import {
  createSamplesPart,
  encodeRecording,
  formatDiagnostics,
  listLogSamples,
  parseLog,
  readLogFile,
} from '../../support/logs';

const fixture = readFileSync(new URL('../../support/fixtures/version-1.pitwall', import.meta.url));
const encodeUint32 = (value) => Buffer.from(Uint32Array.of(value).buffer);

test('a version 1 recording is read completely', async () => {
  const log = await parseLog(fixture);
  expect(log).toMatchObject({ format: 'recording', isTruncated: false, extras: { markers: ['kerb'] } });
  expect(log.vehicles[0]).toMatchObject({ id: 'car', lapMarksUs: [1_700_000_000_010_000], extras: { offsetUs: -5 } });
  expect(log.vehicles[0].signals[0]).toMatchObject({ unit: 'km/h', clockSegments: Uint16Array.of(1, 0, 0) });
  expect(listLogSamples(log)).toEqual([
    ['car', 'speed', 5, -0],
    ['car', 'speed', 1_700_000_000_000_000, 88.5],
    ['car', 'speed', 1_700_000_000_010_000, Number.NaN],
    ['other', 'gear', 1_700_000_000_000_001, 3],
  ]);
});

test('a long signal at a steady rate compresses well, and round-trips', async () => {
  const part = createSamplesPart(
    'car',
    'v',
    Array.from({ length: 150_000 }, (_, index) => [1.7e15 + index * 1e4, (index % 500) / 10, index >> 16]),
  );
  const file = await encodeRecording([part]);
  const [signal] = (await parseLog(file)).vehicles[0].signals;
  expect(file.length).toBeLessThan(150_000);
  for (const column of ['carUs', 'values', 'clockSegments'])
    expect(signal[column].join() === part[column].join()).toBe(true);
});

async function expectValidSubset(file, allSamples) {
  const result = await readLogFile(file).catch((error) => {
    expect(error).toBeInstanceOf(LogError);
    return {};
  });
  if (!result.log) return 0;
  expect(allSamples).toEqual(expect.arrayContaining(listLogSamples(result.log)));
  expect(result.log.isTruncated).toBe(true);
  expect(formatDiagnostics(result.log)).toMatch(/(cut short|damaged): everything from byte \d+ onwards/);
  return listLogSamples(result.log).length;
}

test('truncated at any byte, it gives its complete frames and reports the offset', async () => {
  const allSamples = listLogSamples(await parseLog(fixture));
  const counts = new Set();
  for (let end = 0; end < fixture.length; end++)
    counts.add(await expectValidSubset(fixture.subarray(0, end), allSamples));
  expect([...counts]).toEqual([0, 2, 3, 4]);
});

test('with any one byte changed, it gives no wrong sample', async () => {
  const allSamples = listLogSamples(await parseLog(fixture));
  for (let offset = 0; offset < fixture.length; offset++)
    await expectValidSubset(
      fixture.map((byte, index) => (index === offset ? ~byte : byte)),
      allSamples,
    );
});

test('a newer version is rejected, with its number', async () => {
  await expect(readLogFile(fixture.with(8, 2))).rejects.toThrow(/version 2.*newer Pitwall/);
});

test.each([
  ['a time that is not an integer', '{"kind":"samples","vehicle":"a","name":"b"}', Buffer.alloc(18, 0xff)],
  ['columns of unequal length', '{"kind":"samples","vehicle":"a","name":"b"}', Buffer.alloc(19)],
  ['no name', '{"kind":"samples","vehicle":"a"}', Buffer.alloc(18)],
  ['a body that inflates past the limit', '{"kind":"samples","vehicle":"a","name":"b"}', Buffer.alloc(18 * 4e6)],
])('a correctly compressed frame with %s counts as damaged', async (_, json, columns) => {
  const compressed = deflateSync(Buffer.concat([encodeUint32(json.length), Buffer.from(json), columns]), { level: 1 });
  await expect(
    readLogFile(Buffer.concat([fixture.subarray(0, 12), encodeUint32(compressed.length), compressed])),
  ).rejects.toThrow(/damaged: everything from byte 12/);
});

test('the writer rejects parts that the reader would treat as damaged', async () => {
  await expect(encodeRecording([createSamplesPart('car', 'v', [[0.5, 1]])])).rejects.toThrow(/must hold integers/);
  await expect(encodeRecording([createSamplesPart('car', '', [[1, 1]])])).rejects.toThrow();
});
