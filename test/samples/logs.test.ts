import { createReadStream, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { writeLongCsv } from '../../src/logs/formats/csv-export/write';
import { getLogSpanUs } from '../../src/logs/log-builder';
import { readLog } from '../../src/logs/read-log';
import { formatDiagnostics, joinChunks, parseLog } from '../support/logs';
import { getSamplePath } from '../support/samples';

const expected = JSON.parse(readFileSync(getSamplePath('logs/expected.json'), 'utf8'));
const readSample = async (file) => (await readLog(createReadStream(getSamplePath(`logs/${file}`)))).log;
const stripUnit = (heading) => heading.replace(/ \(.*\)$/, '');

describe.each(Object.entries(expected))('%s', (file, expectedLog) => {
  test('gives its duration, laps, row counts and ranges with no option', async () => {
    const log = await readSample(file);
    const [{ signals, lapMarksUs }] = log.vehicles;
    const [firstUs, lastUs] = getLogSpanUs(log.vehicles);
    expect(formatDiagnostics(log)).toContain(`Time column: "${stripUnit(expectedLog.time_column)}"`);
    expect((lastUs - firstUs) / 1e6).toBeCloseTo(expectedLog.duration_s, 3);
    // The listed marks are from `LapCount`, which lacks the start of the first lap.
    const firstLapS = file === 'racecapture-sonoma.csv' ? [127.7] : [];
    expect(lapMarksUs.slice(1).map((markUs, index) => (markUs - lapMarksUs[index]) / 1e6)).toEqual([
      ...firstLapS,
      ...expectedLog.between_lap_marks_s,
    ]);
    for (const [heading, { rows, min, max }] of Object.entries(expectedLog.channels)) {
      const { values, duplicateCount } = signals.find(({ name }) => name === stripUnit(heading));
      const sorted = values.toSorted();
      // Adding zero makes a logger's -0 equal to the listed 0.
      expect({ rows: values.length + duplicateCount, min: sorted[0] + 0, max: sorted.at(-1) }).toEqual({
        rows,
        min,
        max,
      });
    }
    expect(
      signals.every(({ carUs }) => carUs.every((timeUs, index) => index === 0 || timeUs >= carUs[index - 1])),
    ).toBe(true);
    expect(log.isTruncated).toBe(false);
  });

  test('round-trips through long CSV', async () => {
    const exportCsv = (log) =>
      joinChunks(writeLongCsv(log.vehicles[0].signals.map((signal) => ({ vehicle: 'car', ...signal }))));
    const csv = exportCsv(await readSample(file));
    expect(exportCsv(await parseLog(csv)) === csv).toBe(true);
  });
});

test.each([
  ['aim-kart.csv', 'GPS Speed', 'km/h'],
  ['aim-kart.csv', 'GPS Nsat', undefined],
  ['motec-fsae.csv', 'Motor Speed', 'rpm'],
  ['racecapture-sonoma.csv', 'Speed', 'MPH'],
  ['trackaddict.csv', 'Altitude (ft)', 'ft'],
  ['trackaddict.csv', 'Brake (calculated)', undefined],
  ['racechrono.csv', 'speed (obd)', 'm/s'],
  ['romraider-semicolons.csv', 'PLX O2 - Wideband', 'Lambda'],
])('%s has the signal %s in %s', async (file, name, unit) => {
  const { vehicles } = await readSample(file);
  expect(vehicles[0].signals.filter((signal) => signal.name === name).map((signal) => signal.unit)).toEqual([unit]);
});

test("laps keep the logger's numbers and times", async () => {
  const getDetails = async (file) => (await readSample(file)).vehicles[0].lapMarkDetails;
  expect(
    (await getDetails('racecapture-sonoma.csv')).map(({ startedLap, endedLapUs }) => [startedLap, endedLapUs / 1e6]),
  ).toEqual(
    [Number.NaN, 128.1, 126.3, 127.8, 126.402, 127.902, 130.602, 126.798].map((seconds, index) => [index + 1, seconds]),
  );
  expect(await getDetails('racechrono.csv')).toEqual([{ startedLap: 13 }, { startedLap: 14 }]);
});

test.each([
  [
    'aim-kart.csv',
    { driver: 'Driver', vehicle: 'KR', session: 'BiraKartVar2', date: 'Sunday, March 29, 2026 8:14 AM' },
  ],
  [
    'motec-fsae.csv',
    { driver: 'None', vehicle: 'RFR 26', venue: 'BeaveRun', comment: 'Driver', date: '5/30/2026 12:27:03 PM' },
  ],
  ['racechrono.csv', { venue: 'Tianma', session: 'Tianma', date: '31/12/2025 02:54' }],
])('%s has its run details', async (file, details) => {
  expect((await readSample(file)).details).toEqual(details);
});
