import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { captureStream, startTestRelay, waitUntil } from '../support/relay';
import { getSamplePath } from '../support/samples';

const expectClose = (expected) =>
  expect.toSatisfy((actual) => Math.abs(actual - expected) <= 1e-9 * Math.abs(expected));

/** A relay reads no `.asc` lines, so each frame is sent as `candump -L` prints it. */
function convertAscToCandump(text) {
  return Array.from(text.matchAll(/^ *([\d.]+) \d+ +(\w+?)(x?) +Rx +d \d+ (.*)$/gm), ([, time, id, suffix, bytes]) => {
    return `(${time}) can0 ${id.padStart(suffix ? 8 : 3, '0')}#${bytes.replace(/\s/g, '')}\n`;
  }).join('');
}

test.each([
  ['gnss-asc', 'gnss.asc', 'canmod-gps.dbc', { rejectedCount: 0 }],
  ['candump-car', 'can_sample.log', 'sample_can_spec.dbc', { undefinedIdCount: 44_543, rejectedCount: 0 }],
  ['tesla-model3', 'model3.log', 'Model3CAN.dbc', { rejectedCount: 511 }],
])(
  '%s on standard input gives its expected figures',
  { timeout: 120_000 },
  async (directory, logName, dbcName, expectedCounts) => {
    const getPath = (name) => getSamplePath(`can/${directory}/${name}`);
    const expectedSignals = JSON.parse(readFileSync(getPath('expected.json'), 'utf8'));
    const relay = await startTestRelay(['--input', '-', '--dbc', getPath(dbcName), '--write-timeout', '100s']);
    const capture = await captureStream(relay.url, 'vehicle_id=car&signals=*&frames=columns');
    const text = readFileSync(getPath(logName), 'utf8');
    relay.child.stdin.end(logName.endsWith('.asc') ? convertAscToCandump(text) : text);
    const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
    const expectedCount = sum(Object.values(expectedSignals).map(({ count }) => count));
    await waitUntil(() => sum(capture.getMessages('samples').map(({ values }) => values.length)) >= expectedCount);

    const samplesByName = Object.groupBy(capture.getSamples(), ({ name }) => name);
    await waitUntil(async () => {
      const { signals } = (await relay.fetchJson('/live/catalogue')).vehicles[0].description;
      const actual = signals.filter(({ unit }) => unit).map(({ name, unit }) => [name, unit]);
      const expected = Object.entries(expectedSignals).flatMap(([name, { unit }]) =>
        unit?.trim() ? [[name, unit.trim()]] : [],
      );
      expect(Object.fromEntries(actual)).toEqual(Object.fromEntries(expected));
      expect(signals.filter(({ states }) => states)).toHaveLength(
        Object.values(expectedSignals).filter(({ traits }) => traits.includes('valueTable')).length,
      );
    });
    for (const [name, { count, mean, first, last }] of Object.entries(expectedSignals)) {
      const samples = samplesByName[name];
      const formatSample = ({ carUs, value }) => [carUs, value];
      expect([
        name,
        samples.length,
        sum(samples.map(({ value }) => value)) / count,
        formatSample(samples[0]),
        formatSample(samples.at(-1)),
      ]).toEqual([
        name,
        count,
        expectClose(mean),
        ...[first, last].map(([seconds, value]) => [Math.round(seconds * 1e6), expectClose(value)]),
      ]);
    }
    await waitUntil(async () => {
      const [{ undefinedCanIds, rejections }] = (await relay.fetchJson('/live/sources')).sources;
      const [undefinedIdCount, rejectedCount] = [undefinedCanIds, rejections].map((list) =>
        sum(list.map(({ count }) => count)),
      );
      expect({ undefinedIdCount, rejectedCount }).toMatchObject(expectedCounts);
    });
  },
);

const caseFiles = readdirSync(getSamplePath('can/feature-cases')).filter((file) => file.endsWith('.cases.json'));

test.each(caseFiles)('%s on standard input decodes as expected', { timeout: 120_000 }, async (file) => {
  const path = getSamplePath(`can/feature-cases/${file}`);
  const cases = JSON.parse(readFileSync(path, 'utf8'));
  const relay = await startTestRelay(['--input', '-', '--dbc', path.replace('.cases.json', '.dbc')]);
  const capture = await captureStream(relay.url, 'vehicle_id=car&signals=*&frames=columns');
  const lines = cases.map(([id, data, , isExtended], index) => {
    const frame = `${id.toString(16).padStart(isExtended ? 8 : 3, '0')}#${data.length > 8 ? '#0' : ''}`;
    return `(${index + 1}.000000) can0 ${frame}${Buffer.from(data).toString('hex')}\n`;
  });
  relay.child.stdin.end(lines.join(''));
  const expectedCount = cases.flatMap(([, , values]) => Object.keys(values)).length;
  await waitUntil(() => capture.getSamples().length >= expectedCount);
  const samplesByTime = Object.groupBy(capture.getSamples(), ({ carUs }) => carUs / 1e6);
  for (const [index, [, , expected]] of cases.entries()) {
    const actual = (samplesByTime[index + 1] ?? []).map(({ name, value }) => [name.split('.')[1], value]);
    expect(Object.fromEntries(actual)).toEqual(
      Object.fromEntries(Object.entries(expected).map(([name, value]) => [name, expectClose(value)])),
    );
  }
});
