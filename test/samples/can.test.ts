import { createReadStream, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CanDatabase } from '../../src/decoders/can/can-database';
import { CanDecoder } from '../../src/decoders/can/can-decoder';
import { readLog } from '../../src/logs/read-log';
import { formatDiagnostics } from '../support/logs';
import { getSamplePath } from '../support/samples';

const readDbcFile = (path) => ({ name: path, bytes: readFileSync(getSamplePath(`can/${path}`)) });
const readJson = (path) => JSON.parse(readFileSync(getSamplePath(`can/${path}`), 'utf8'));
const isClose = (actual, expected) => Math.abs(actual - expected) <= 1e-9 * Math.abs(expected);

/** Returns `actual` with each number that is within the tolerance replaced by the expected one. */
const snapToExpected = (actual, expected) =>
  Object.fromEntries(
    Object.entries(actual).map(([key, value]) => [key, isClose(value, expected?.[key]) ? expected[key] : value]),
  );

test.each([
  ['candump-car', 'can_sample.log', 'sample_can_spec.dbc', '44,543 frames whose id is in no DBC file'],
  ['tesla-model3', 'model3.log', 'Model3CAN.dbc', '511 frames with a multiplexer value'],
  ['gnss-asc', 'gnss.asc', 'canmod-gps.dbc', 'A Vector ASC log of 55,000 frames'],
])('%s gives its expected figures', async (directory, logName, dbcName, diagnostic) => {
  const { log } = await readLog(createReadStream(getSamplePath(`can/${directory}/${logName}`)), {
    dbcFiles: [readDbcFile(`${directory}/${dbcName}`)],
  });
  const expectedSignals = readJson(`${directory}/expected.json`);
  const { signals } = log.vehicles[0];
  expect(formatDiagnostics(log)).toContain(diagnostic);
  expect(signals.map(({ name }) => name).sort()).toEqual(Object.keys(expectedSignals).sort());
  for (const { name, unit, states, carUs, values } of signals) {
    const { count, min, max, mean, first, last, traits, unit: expectedUnit } = expectedSignals[name];
    const expected = {
      name,
      unit: expectedUnit?.trim() || undefined,
      count,
      min,
      max,
      mean,
      first: first[1],
      last: last[1],
    };
    const sorted = values.toSorted();
    const actual = {
      name,
      unit,
      count: values.length,
      min: sorted[0],
      max: sorted.at(-1),
      mean: values.reduce((sum, value) => sum + value, 0) / values.length,
      first: values[0],
      last: values.at(-1),
    };
    expect(snapToExpected(actual, expected)).toEqual(expected);
    expect([carUs[0], carUs.at(-1)]).toEqual([first[0], last[0]].map((seconds) => Math.round(seconds * 1e6)));
    expect(states !== undefined, name).toBe(traits.includes('valueTable'));
  }
});

const caseFiles = readdirSync(getSamplePath('can/feature-cases')).filter((file) => file.endsWith('.cases.json'));

test.each(caseFiles)('%s decodes as expected', (file) => {
  const database = new CanDatabase([readDbcFile(`feature-cases/${file.replace('.cases.json', '.dbc')}`)]);
  const decoder = new CanDecoder(database, ({ name }) => name.split('.')[1]);
  expect(database.problems).toEqual([]);
  for (const [id, data, expected, isExtended] of readJson(`feature-cases/${file}`)) {
    const actual = {};
    decoder.decodeFrame({ id, data, isExtended }, (name, value) => {
      actual[name] = value;
    });
    expect(snapToExpected(actual, expected), `id ${id}`).toEqual(expected);
  }
});
