import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { SECOND_US } from '../../../src/time/units';
import { openTestHistory, START_US } from '../../support/disk-history';

const NAMES = ['speed', 'speed', 'rpm', 'rpm', 'speed'];
const VALUES = [0, -0, Number.NaN, Number.POSITIVE_INFINITY, 0.1];

/** Commits one sample at a time, and returns the directory that a kill would leave. */
async function writeJournal() {
  const history = await openTestHistory();
  for (const [index, name] of NAMES.entries()) {
    history.append({ name, ingestUs: START_US + index * SECOND_US, value: VALUES[index] });
    history.advanceTo(START_US + (index + 1) * SECOND_US);
    await history.settle();
  }
  return history.copyFiles();
}

async function replayAfterRestart(directory) {
  const history = await openTestHistory({ directory, nowUs: START_US + 9 * SECOND_US });
  return history.replay(START_US, START_US + 4 * SECOND_US + 1);
}

test('the journal restores exact values under the right names', async () => {
  const { samples, missing } = await replayAfterRestart(await writeJournal());
  expect(samples.map(({ name, value }) => [name, value])).toEqual(NAMES.map((name, index) => [name, VALUES[index]]));
  expect(missing).toEqual([]);
});

test('the rows that refer to the names of a damaged journal row are reported missing', async () => {
  const directory = await writeJournal();
  const database = new DatabaseSync(join(directory, 'history.db'));
  database.exec('UPDATE journal SET sample_rows = zeroblob(20) WHERE id = 3');
  database.close();
  const { samples, missing } = await replayAfterRestart(directory);
  expect(samples.map(({ name }) => name)).toEqual(['speed', 'speed']);
  expect(missing).toEqual([{ fromUs: START_US, toUs: START_US + 4 * SECOND_US + 1 }]);
});
