import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readLdxMarksUs } from '../../src/logs/formats/motec/beacons';
import { formatDiagnostics, parseLog } from '../support/logs';
import { getSamplePath } from '../support/samples';

const readSample = (file) => readFileSync(getSamplePath(`motec/${file}`));

test.each(['acc-imola', 'iracing-barcelona'])('%s.ld gives its expected figures', async (name) => {
  const log = await parseLog(readSample(`${name}.ld`));
  const expectedChannels = JSON.parse(readSample(`${name}.expected.json`).toString());
  const { signals } = log.vehicles[0];
  expect(formatDiagnostics(log)).not.toContain('left out');
  expect(signals.map((signal) => signal.name)).toEqual(Object.keys(expectedChannels));
  for (const { name: channel, unit = '', carUs, values } of signals) {
    const expected = expectedChannels[channel];
    const sorted = values.toSorted();
    const actual = {
      min: sorted[0],
      max: sorted.at(-1),
      mean: values.reduce((sum, value) => sum + value, 0) / values.length,
    };
    expect([values.length, carUs.at(-1)]).toEqual([
      expected.samples,
      Math.round(((expected.samples - 1) * 1e6) / expected.hz),
    ]);
    expect(unit).toBe((expected.unit || expected.shortName).replace(/^(\.\.|no|irsdk_.*)$/, ''));
    for (const [key, value] of Object.entries(actual))
      expect(Math.abs(value - expected[key]), `${channel} ${key}`).toBeLessThanOrEqual(
        1e-9 * Math.max(1, Math.abs(value)),
      );
  }
});

test("the iRacing log's beacon channel gives the lap time that the simulator recorded", async () => {
  const [{ lapMarksUs, lapMarkDetails }] = (await parseLog(readSample('iracing-barcelona.ld'))).vehicles;
  expect(lapMarkDetails).toEqual([{ startedLap: 1 }, { startedLap: 2 }]);
  expect((lapMarksUs[1] - lapMarksUs[0]) / 1e6).toBeCloseTo(102.3968, 1);
});

test.each([
  ['kyalami.ldx', [169.152, 282.056, 335.675, 447.604]],
  ['no-laps.ldx', []],
])('%s gives its beacons', async (name, expectedSeconds) => {
  expect((await readLdxMarksUs({ name, bytes: readSample(name) })).map((atUs) => atUs / 1e6)).toEqual(expectedSeconds);
});
