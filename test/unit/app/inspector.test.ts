import { expect, test } from 'vitest';
import { createDiagnosticsJson } from '../../../src/app/features/inspector/diagnostics-export';
import { ConnectionRates } from '../../../src/app/features/inspector/rates';
import { groupRetries, isRoutine } from '../../../src/app/features/inspector/request-entries';

const createStatus = (index, state = 'live') => ({
  connection: { state, vehicles: [{ lagUs: index % 4 === 1 ? 80_000 : 1000 }] },
  totals: { sampleCount: index * 400, bytes: index * 20_000 },
  ingestNowUs: 1.8e15 + index * 200_000,
  monotonicUs: index * 200_000,
});

test('rates are per second, record the peak lag, and cover only the last half hour', () => {
  const rates = new ConnectionRates();
  for (let index = 0; index < 5 * 3600 * 3; index++) rates.recordStatus(createStatus(index));
  const getDistinctValues = (series) => [...new Set(series.slice().values)];
  expect([rates.samplesPerSecond, rates.kilobytesPerSecond, rates.lagMs].map(getDistinctValues)).toEqual([
    [2000],
    [100],
    [80],
  ]);
  expect(rates.lagMs.length).toBe(1800 / 0.8 + 1);
});

test('rates are recorded while disconnected, and lag is not', () => {
  const rates = new ConnectionRates();
  for (let index = 0; index < 9; index++) rates.recordStatus(createStatus(index, 'reconnecting'));
  expect([rates.samplesPerSecond.length, rates.lagMs.length]).toEqual([2, 0]);
});

test('attempts are grouped only while they fail in the same way for the same vehicle', () => {
  const failed = { origin: 'live', vehicle: 'a', reason: 'reconnect', outcome: 'failed', detail: '502', backoffUs: 10 };
  const entries = [
    failed,
    { ...failed, vehicle: 'b' },
    failed,
    { ...failed, outcome: 'cut', hasResponded: true },
    failed,
    { ...failed, detail: '503' },
  ];
  expect(groupRetries(entries, () => false).map(({ attemptCount, backoffUs }) => [attemptCount, backoffUs])).toEqual([
    [2, 20],
    [1, 10],
    [1, 10],
    [1, 10],
    [1, 10],
  ]);
  expect(groupRetries(entries, () => true)).toHaveLength(6);
});

test('a retry is routine unless it returns new samples or fails', () => {
  const retry = {
    reason: 'retry',
    outcome: 'done',
    sampleCount: 9,
    duplicateCount: 9,
    unavailableSpans: [{ fromUs: 0, toUs: 1 }],
  };
  const overrides = [{ sampleCount: 10 }, { outcome: 'cut' }, { reason: 'gap' }, { reason: 'possible-drop' }];
  expect(isRoutine(retry)).toBe(true);
  expect(overrides.filter((override) => isRoutine({ ...retry, ...override }))).toEqual([]);
});

test("a token in a server's error message is redacted from the diagnostics export", async () => {
  const detail = 'the server answered 401: a+b/c has expired, at ?token=a%2Bb%2Fc';
  const inspector = { rates: new ConnectionRates(), store: { getState: () => ({}) } };
  const source = {
    name: 'http://garage.test',
    token: 'a+b/c',
    nowUs: () => 0,
    client: { getRequestLog: async () => [{ detail, unavailableSpans: [] }] },
  };
  const session = {
    telemetry: { getState: () => ({ connection: { detail, vehicles: [] }, coverage: [], vehicles: new Map() }) },
  };
  const { entries, link } = JSON.parse(await createDiagnosticsJson(session, source, inspector));
  expect([entries[0].detail, link.detail]).toEqual(
    Array(2).fill('the server answered 401: [token] has expired, at ?token=[token]'),
  );
});
