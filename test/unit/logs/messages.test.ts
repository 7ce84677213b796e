import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { TEST_DBC } from '../../support/inputs';
import { formatDiagnostics, listLogSamples, parseLog, readLogFile } from '../../support/logs';

const START_MS = 1_800_000_000_000;
const joinLines = (lines) => `${lines.join('\n')}\n`;
const findSignal = (log, name) => log.vehicles[0].signals.find((signal) => signal.name === name);

const ENCODERS = {
  'JSON lines': (rows) => joinLines(rows.map(([ts, rpm]) => JSON.stringify({ ts, ecu: { rpm } }))),
  'a JSON array': (rows) =>
    JSON.stringify(
      rows.map(([ts, rpm]) => ({ ts: ts / 1000, ecu: { rpm } })),
      null,
      1,
    ),
  'a batch': (rows) => JSON.stringify({ signals: rows.map(([ts, value]) => ({ name: 'ecu.rpm', ts, value })) }),
  pairs: (rows) => joinLines(rows.map(([ts, rpm]) => `time:${new Date(ts).toISOString()},ecu.rpm:${rpm}`)),
  'line protocol': (rows) => joinLines(rows.map(([ts, rpm]) => `ecu rpm=${rpm}i ${ts}000000`)),
};

test.each(Object.entries(ENCODERS))('a file of %s gives each sample once', async (_name, encode) => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.integer(), { minLength: 2, maxLength: 1200, size: 'max' }), async (values) => {
      const rows = values.map((value, index) => [START_MS + index * 50, value]);
      const log = await parseLog(encode(rows));
      expect(listLogSamples(log)).toEqual(rows.map(([ms, value]) => ['log', 'ecu.rpm', ms * 1000, value]));
    }),
    { seed: 1, numRuns: 5 },
  );
});

test('units and state words are kept, and what is left out is reported with its line', async () => {
  const log = await parseLog(
    joinLines([
      'Booting',
      'millis:0,temp: 20.5 C,mode:Idle',
      'millis:100,temp:ERR,mode:Run',
      'fan:ON',
      '?!',
      'millis:200,temp:22',
    ]),
  );
  expect(findSignal(log, 'temp')).toMatchObject({ unit: 'C', carUs: Float64Array.of(0, 200_000) });
  expect(Object.fromEntries(findSignal(log, 'mode').states)).toEqual({ 0: 'Idle', 1: 'Run' });
  expect(findSignal(log, 'fan').carUs).toEqual(Float64Array.of(100_000));
  expect(formatDiagnostics(log)).toMatch(/without a time.*line 4.*"ERR" \(line 3\).*no readable value.*5/s);
});

test('an uptime without a unit, and lines without a time, are questions', async () => {
  const uptimeFile = joinLines([100, 200].map((ts) => JSON.stringify({ ts, rpm: 1 })));
  expect((await readLogFile(uptimeFile)).ambiguity.option).toBe('timeUnit');
  expect(findSignal(await parseLog(uptimeFile, { timeUnit: 'ms' }), 'rpm').carUs).toEqual(Float64Array.of(1e5, 2e5));

  const untimedFile = joinLines(['tick:5,rpm:9', 'tick:7,rpm:8']);
  expect((await readLogFile(untimedFile)).ambiguity.choices.map(({ value }) => value)).toEqual(['tick', 'line']);
  expect(listLogSamples(await parseLog(untimedFile, { timeColumn: 'tick', timeUnit: 'ms' }))).toEqual([
    ['log', 'rpm', 5000, 9],
    ['log', 'rpm', 7000, 8],
  ]);
  const numbered = await parseLog(untimedFile, { timeColumn: 'line', timeUnit: 's' });
  expect(findSignal(numbered, 'rpm').carUs).toEqual(Float64Array.of(1e6, 2e6));
});

test('JSON frames need a DBC file, and are then named and scaled', async () => {
  const file = joinLines([0, 1].map((index) => JSON.stringify({ time: START_MS + index, canId: 291, data: [9, 1] })));
  await expect(readLogFile(file)).rejects.toThrow("needs the car's DBC file");
  const log = await parseLog(file, { dbcFiles: [{ name: 'car.dbc', bytes: Buffer.from(TEST_DBC) }] });
  expect(findSignal(log, 'Engine.Temp')).toMatchObject({ unit: '°C', values: Float64Array.of(4.5, 4.5) });
  expect(findSignal(log, 'Engine.Mode').states).toEqual([[1, 'Run']]);
});

test('a table below lines of metadata is still a table', async () => {
  const file = joinLines(['Session: 4', 'Rate: 10', 'Car: 7', 'Laps: 2', 'Time (s),speed', '0,1', '1,2']);
  expect((await parseLog(file)).format).toBe('table');
});
