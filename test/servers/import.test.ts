import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { RelayHistoryClient } from '../../src/client/servers/relay/history-client';
import { COLUMN_RECORDS_CONTENT_TYPE } from '../../src/protocol/history';
import { encodeLogColumns, IMPORT_PATHS } from '../../src/protocol/log-import';
import { createDataDirectory } from '../support/disk-history';
import { startTestRelay } from '../support/relay';

it('imports a log as a run once, and refuses what is invalid or not allowed', async () => {
  const directory = createDataDirectory();
  const relay = await startTestRelay(['--state-dir', directory, '--token', 'secret']);
  const file = join(directory, 'card.csv');
  const rows = Array.from({ length: 100 }, (_, index) => `${(index / 10).toFixed(1)},${index % 7}`);
  writeFileSync(file, ['Driver,Driver 2', 'Venue,Test track', '', 'Time (s),Speed (km/h)', ...rows].join('\n'));
  const runImport = (...args) =>
    promisify(execFile)(process.execPath, ['dist/cli/pitwall.js', 'import', file, '--server', relay.url, ...args]);
  const args = ['--token', 'secret', '--vehicle', 'car'];
  await expect(runImport(...args)).rejects.toThrow(/clock is not a date.* --start/);
  args.push('--start', '2025-05-01T11:30:00+02:00');
  const { stdout, stderr } = await runImport(...args);
  expect(stderr).toContain('Added 100 of 100 samples.');
  expect(stdout).toBe('car-20250501T093000Z\n');
  expect((await runImport(...args)).stderr).toContain('Added 0 of 100 samples.');

  const client = new RelayHistoryClient({ baseUrl: relay.url, token: 'secret' });
  const { runs } = await client.fetchRuns();
  expect(runs).toMatchObject([{ name: 'card.csv', driver: 'Driver 2', venue: 'Test track' }]);
  expect((await client.fetchSignals(runs[0])).description.signals).toEqual([{ name: 'Speed', unit: 'km/h' }]);
  expect((await client.fetchSamples(runs[0], () => {})).missing).toEqual([]);

  const createBody = (timesUs) =>
    encodeLogColumns([{ name: 'a', timeUs: Float64Array.from(timesUs), values: new Float64Array(timesUs.length) }]);
  const { relayId } = await client.findAlignments(runs[0], []);
  const postSamples = async (body, headers = {}, id = relayId) => {
    const response = await fetch(
      `${relay.url}${IMPORT_PATHS.samples}?relay_id=${id}&vehicle_id=car&car_offset_us=0&ingest_offset_us=0`,
      {
        method: 'POST',
        headers: { 'Content-Type': COLUMN_RECORDS_CONTENT_TYPE, Authorization: 'Bearer secret', ...headers },
        body,
      },
    );
    return `${response.status} ${(await response.json()).error}`;
  };
  expect(await postSamples(createBody([1]), { Authorization: 'Bearer wrong' })).toMatch(/^401/);
  expect(await postSamples(createBody([1]), { Origin: 'http://other.example' })).toMatch(/^403/);
  expect(await postSamples(createBody([1]), {}, 'other')).toMatch(/^409 .*another replica/);
  expect(await postSamples(createBody([2, 1]))).toMatch(/^400 .*ascending order/);
  expect(await postSamples(createBody([2 ** 52]))).toMatch(/^400 .*the present/);
  expect(await postSamples(createBody([1, 2]).slice(0, -1))).toMatch(/^400 .*within a record/);
  expect(await postSamples(createBody(new Float64Array(1_000_001)))).toMatch(/^413/);
  expect((await client.fetchRuns()).runs).toHaveLength(1);
});
