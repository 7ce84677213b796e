import { expect, test } from 'vitest';
import { formatTimeUs } from '../../../src/protocol/signal';
import { formatDiagnostics, listLogSamples, parseLog, readLogFile } from '../../support/logs';

const START_US = 1_800_000_000_000_000;
const STEP_US = 100_000;
const TICKS = Array.from({ length: 200 }, (_, tick) => tick);

const createRow = (name, tick, timestamp, value = 1) => ({
  vehicle_id: 'car',
  name,
  timestamp,
  value,
  created_at: formatTimeUs(START_US + tick * STEP_US),
});
const encodeRows = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
const getUptimeUs = (tick) => (tick + 1) * STEP_US;
const getTimes = (log, signal) => listLogSamples(log).flatMap(([, name, carUs]) => (name === signal ? carUs : []));

test('the samples before and after one ECU restarts are all kept, in order, and aligned with the other ECU', async () => {
  const rows = TICKS.flatMap((tick) => [
    createRow('speed', tick, getUptimeUs(tick)),
    createRow('cell_temp', tick, getUptimeUs(tick % 100)),
  ]);
  const log = await parseLog(encodeRows(rows));
  expect(getTimes(log, 'speed')).toEqual(TICKS.map(getUptimeUs));
  expect(getTimes(log, 'cell_temp')).toEqual(TICKS.map(getUptimeUs));
  expect(formatDiagnostics(log)).toContain('changed: A clock of "car" restarted.');
});

test.each([
  ['a late upload', (tick) => createRow('speed', 100, getUptimeUs(tick))],
  ['a backfill', (tick) => ({ ...createRow('speed', tick, getUptimeUs(tick)), replay: true })],
])('%s keeps its timestamps', async (_, createLateRow) => {
  const createOnTimeRow = (tick) => createRow('speed', tick, getUptimeUs(tick));
  const rows = [
    ...[...TICKS.slice(0, 30), ...TICKS.slice(60, 101)].map(createOnTimeRow),
    ...TICKS.slice(30, 60).map(createLateRow),
    ...TICKS.slice(101).map(createOnTimeRow),
  ];
  const log = await parseLog(encodeRows(rows));
  expect(getTimes(log, 'speed')).toEqual(TICKS.map(getUptimeUs));
  expect(formatDiagnostics(log)).not.toContain('restarted');
});

test('without created_at, a restart is a question', async () => {
  const text = encodeRows(
    TICKS.map((tick) => ({ ...createRow('speed', tick, getUptimeUs(tick % 100)), created_at: undefined })),
  );
  expect((await readLogFile(text)).ambiguity.option).toBe('restarts');
  expect(getTimes(await parseLog(text, { restarts: 'append' }), 'speed')).toEqual(TICKS.map(getUptimeUs));
});
