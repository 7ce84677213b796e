import { existsSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AlarmRecords } from '../../../src/relay/alarms/alarm-records';
import { createClock } from '../../../src/relay/clock';
import { Team } from '../../../src/relay/team/team';
import { diffLayout, readLayout } from '../../../src/team/layout-entries';
import { createSuggestedLayout } from '../../support/team';

async function openTeam(dataDirectory) {
  const logger = { warn: vi.fn(), warnThrottled: vi.fn() };
  const team = new Team({ name: 'team', dataDirectory, isReplicated: false }, {}, createClock(), logger);
  await team.open(undefined);
  onTestFinished(() => team.close());
  return team;
}

function createDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'pitwall-team-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

test('the layout and its earlier versions are saved by the time the relay has closed', async () => {
  const directory = createDirectory();
  const first = await openTeam(directory);
  const layout = { ...createSuggestedLayout(), signals: ['speed'] };
  first.store.write('layout', diffLayout([], createSuggestedLayout()), 'Strategy');
  first.store.write('layout', diffLayout(first.store.read('layout').values(), layout), 'Chassis');
  await first.close();
  const abandonedPath = join(directory, 'team', 'layout.json.1.tmp');
  writeFileSync(abandonedPath, '{');
  utimesSync(abandonedPath, 0, 0);
  const second = await openTeam(directory);
  expect(existsSync(abandonedPath)).toBe(false);
  expect(readLayout(second.store.read('layout').values())).toEqual(layout);
  expect(second.layoutVersions.listSummaries()).toMatchObject([{ author: 'Strategy' }]);
});

test('an unusable directory is reported, and team state works in memory', async () => {
  const file = join(createDirectory(), 'file');
  writeFileSync(file, '');
  const team = await openTeam(file);
  expect(team.store.write('layout', diffLayout([], createSuggestedLayout()))).toBeUndefined();
  expect(team.saveError).toBe('ENOTDIR');
});

test("without disk history, the alarm log and the webhook's queue survive a restart", async () => {
  const directory = createDirectory();
  const first = await openTeam(directory);
  const records = new AlarmRecords(first.records, {});
  records.save('webhook-queue', 'queue', { overflowCount: 1 });
  records.save('alarm', 'a', 1);
  await records.close();
  records.save('alarm', 'a', undefined);
  await records.close();
  await first.close();
  const restored = new AlarmRecords((await openTeam(directory)).records, {});
  expect(await restored.load('webhook-queue', v.unknown())).toEqual([{ overflowCount: 1 }]);
  expect(await restored.load('alarm', v.unknown())).toEqual([]);
});
