import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createDataDirectory } from '../support/disk-history';
import { runKills } from '../support/kill-run';
import { runPitwall, startPitwall } from '../support/pitwall';
import {
  captureStream,
  createRow,
  fetchReplay,
  getNowUs,
  startRelayWithCar,
  startTestRelay,
  waitUntil,
} from '../support/relay';

test('SIGKILL under load repeats and changes no sample, and each loss is reported as missing', async () => {
  const result = await runKills({
    killCount: 3,
    samplesPerSecond: 2000,
    getUptimeMs: (index) => 600 + 70 * index,
    // However slow the machine is, some samples are then on disk.
    beforeKill: (relay) =>
      waitUntil(async () => (await (await fetch(`${relay.url}/live/history`)).json()).vehicles.length > 0),
  });
  expect(result).toMatchObject({ unreportedCount: 0, duplicateCount: 0, changedCount: 0 });
  expect(result.kills.map(({ isReported }) => isReported)).toEqual([true, true, true]);
  expect(result.storedCount).toBeGreaterThan(0);
});

test('after a restart, `stream` reads the disk, a Mapache client sees no history, and a second relay starts', async () => {
  const stateDirectory = createDataDirectory();
  const args = ['--state-dir', stateDirectory];
  const { relay: first, car } = await startRelayWithCar(args);
  const sinceUs = getNowUs();
  await car.send(createRow({ value: 1.5 }), createRow({ value: 2.5 }));
  await waitUntil(
    async () =>
      (await fetchReplay(first.url, `vehicle_id=car&signals=*&since=${sinceUs}&until=now`)).summary.rows === 2,
  );
  expect(await first.stop()).toEqual({ code: 0, signal: null });

  const relay = await startTestRelay([...args, '--window', '1s']);
  expect(relay.stderr).toContain(`History is kept in ${join(stateDirectory, 'data')}\n`);
  const { stdout } = await runPitwall([
    'stream',
    '--server',
    relay.url,
    '--vehicle',
    'car',
    '--signals',
    '*',
    '--since',
    '3h',
    '--until',
    'now',
  ]);
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).value),
  ).toEqual([1.5, 2.5]);
  expect((await captureStream(relay.url, 'vehicle_id=car&signals=*&backfill=3600')).getRows()).toEqual([]);

  const second = await startTestRelay(args);
  expect(second.stderr).toContain(`History is kept in ${join(stateDirectory, 'data', 'relay-2')}\n`);
  expect((await second.fetchJson('/live/history')).warnings).toMatchObject([{ code: 'in_use' }]);
});

test.each([
  [['demo'], 'temporary'],
  [['serve', '--window', '0'], 'none'],
  [['serve', '--max-disk', '0'], 'none'],
])('%j writes nothing to the state directory', async (args, storage) => {
  const stateDirectory = createDataDirectory();
  const relay = await startPitwall([...args, '--state-dir', stateDirectory]);
  onTestFinished(() => relay.stop('SIGKILL'));
  expect(await (await fetch(`${relay.url}/live/history`)).json()).toMatchObject({ storage });
  expect(readdirSync(stateDirectory)).toEqual([]);
});

test.each(['20GB', '0.001'])('refuses --max-disk %s', async (size) => {
  const { code, stderr } = await runPitwall(['serve', '--max-disk', size]);
  expect(code).toBe(1);
  expect(stderr).toContain('Give a number of GiB');
});
