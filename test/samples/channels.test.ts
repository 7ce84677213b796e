import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { AnalysisFixture } from '../support/analysis';
import { parseLog } from '../support/logs';
import { getSamplePath } from '../support/samples';

test("max() over a real pack's 128 cells has the same peak as the cells", async () => {
  const [{ signals }] = (await parseLog(readFileSync(getSamplePath('logs/gr24-cells.csv')))).vehicles;
  const cells = signals.filter(({ name }) => /cell\d+_temp/.test(name));
  const samples = cells.map(({ name, carUs, values }) => [
    name,
    Array.from(carUs, (atUs, index) => [atUs / 1e6, values[index]]),
  ]);
  const fixture = new AnalysisFixture({ channels: [{ name: 'hottest', expression: 'max("*")' }] }).deliverLive(
    Object.fromEntries(samples),
  );
  expect(cells).toHaveLength(128);
  expect(Math.max(...fixture.getSamples('hottest').map(([, value]) => value))).toBe(
    Math.max(...cells.flatMap(({ values }) => [...values])),
  );
});
