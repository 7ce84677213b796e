import { expect, test, vi } from 'vitest';
import { readAlarmConfig } from '../../../src/relay/alarms/alarm-config';
import { AlarmRecords } from '../../../src/relay/alarms/alarm-records';
import { AlarmStore, MAX_LOGGED_ALARMS } from '../../../src/relay/alarms/alarm-store';
import { SampleCollector } from '../../../src/relay/alarms/sample-collector';
import { AlarmEngine } from '../../../src/relay/alarms/worker/alarm-engine';
import { RecordFile } from '../../../src/relay/team/record-file';
import { diffLayout } from '../../../src/team/layout-entries';

const START_US = 1.8e15;
const NO_STATE = { openAlarms: [], totals: [] };
const RULE = { id: 'hot', name: 'Hot cell', severity: 'warning', kind: 'limit', signal: 'cell', above: 60 };
const toSeconds = (atUs) => (atUs === undefined ? undefined : Math.round((atUs - START_US) / 1e5) / 10);
const describeAlarm = ({ startUs, endUs, peak }) => [toSeconds(startUs), toSeconds(endUs), peak];

/** Sends `getValues(seconds)` at 10 Hz through a collector and an engine, and returns the final state of each alarm. */
function runEngine(
  config,
  getValues,
  { fromS = 0, toS = 10, engine = new AlarmEngine(NO_STATE), getSkewUs = (_) => 0 } = {},
) {
  const fullConfig = { channels: [], ...config };
  const collector = new SampleCollector(() => undefined);
  collector.configure(fullConfig);
  const alarms = new Map();
  for (let index = fromS * 10; index < toS * 10; index++) {
    const nowUs = START_US + index * 1e5;
    const carUs = nowUs + getSkewUs(index / 10);
    const values = Object.entries(getValues(index / 10));
    collector.addSamples(values.map(([name, value]) => ({ vehicle: 'car', name, value, carUs, ingestUs: nowUs })));
    const newConfig = index === fromS * 10 ? fullConfig : undefined;
    const request = { nowUs, stepUs: 0, config: newConfig, missingSpans: [], ...collector.takeRows() };
    for (const alarm of engine.evaluate(request).alarms) alarms.set(alarm.id, alarm);
  }
  return [...alarms.values()];
}

test('logs an alarm on the shared axis, although the clock of the car is an hour off and then restarts', () => {
  const getSkewUs = (seconds) => (seconds < 5 ? 3600e6 : -1e12);
  const getValues = (seconds) => ({ cell: (seconds >= 2 && seconds < 3) || (seconds >= 8 && seconds < 9) ? 62 : 50 });
  expect(runEngine({ alarms: [RULE] }, getValues, { getSkewUs }).map(describeAlarm)).toEqual([
    [2, 3, 62],
    [8, 9, 62],
  ]);
});

test('logs the two levels of a rule separately', () => {
  const alarms = runEngine({ alarms: [{ ...RULE, critical: { above: 65 } }] }, (seconds) => ({ cell: 58 + seconds }));
  expect(alarms.map(({ levelId, severity }) => [levelId, severity])).toEqual([
    ['hot', 'warning'],
    ['hot\ncritical', 'critical'],
  ]);
});

test('a no-data rule uses signals that no rule names as the heartbeat', () => {
  const rule = { id: 'quiet', name: 'BMS', severity: 'critical', kind: 'no-data', signal: 'cell', seconds: 2 };
  const getValues = (seconds) => (seconds <= 3 || seconds >= 8 ? { cell: 1, speed: 1 } : { speed: 1 });
  expect(runEngine({ alarms: [rule] }, getValues).map(describeAlarm)).toEqual([[3, 8, undefined]]);
});

test('after a restart, an alarm that is still active continues its record, and one that is not ends', () => {
  const [openAlarm] = runEngine({ alarms: [RULE] }, (seconds) => ({ cell: seconds < 2 ? 50 : 70 }));
  const restart = (getValues) =>
    runEngine({ alarms: [RULE] }, getValues, {
      fromS: 20,
      toS: 30,
      engine: new AlarmEngine({ ...NO_STATE, openAlarms: [openAlarm] }),
    });
  const continued = restart((seconds) => ({ cell: seconds < 25 ? 62 : 50 }));
  expect(continued).toMatchObject([{ id: openAlarm.id, hasGap: true }]);
  expect(continued.map(describeAlarm)).toEqual([[2, 25, 70]]);
  const [ended] = restart(() => ({ cell: 50 }));
  expect(ended.id).toBe(openAlarm.id);
  expect(toSeconds(ended.endUs)).toBeGreaterThanOrEqual(20);
  expect(toSeconds(ended.endUs)).toBeLessThan(22.5);
});

test('stays within its sample budget, and a total continues across evictions', () => {
  const engine = new AlarmEngine(NO_STATE, 1_000);
  const config = {
    channels: [{ name: 'energy', expression: 'integral(power)' }],
    alarms: [{ ...RULE, signal: 'energy', above: 250.05 }],
  };
  const alarms = runEngine(config, () => ({ power: 1 }), { toS: 300, engine });
  expect(alarms.map(({ startUs }) => Math.round(toSeconds(startUs)))).toEqual([250]);
  expect(engine.sampleCount).toBeLessThanOrEqual(1_000);
});

test('a total continues after a restart, although the car has restarted too', () => {
  const config = { alarms: [{ ...RULE, kind: 'expression', expression: 'integral(power)', above: 15.05 }] };
  const first = new AlarmEngine(NO_STATE);
  const evaluateSpy = vi.spyOn(first, 'evaluate');
  expect(runEngine(config, () => ({ power: 1 }), { toS: 11, engine: first })).toEqual([]);
  const totals = evaluateSpy.mock.results.flatMap(({ value }) => value.totals).slice(-1);
  const options = { fromS: 100, toS: 110, engine: new AlarmEngine({ ...NO_STATE, totals }), getSkewUs: () => -1e15 };
  const alarms = runEngine(config, () => ({ power: 1 }), options);
  expect(alarms.map(({ startUs }) => Math.round(toSeconds(startUs)))).toEqual([105]);
});

test('evaluates only enabled rules, and the channels that they read', () => {
  const channels = [
    { name: 'inner', expression: 'cell * 2' },
    { name: 'unused', expression: 'speed' },
    { name: 'outer', expression: 'inner + 1' },
  ];
  const alarms = [
    { ...RULE, signal: 'outer' },
    { ...RULE, id: 'off', signal: 'unused', disabled: true },
  ];
  const entries = diffLayout([], { channels, alarms }).map(([key, value]) => ({ key, value, version: 1 }));
  expect(readAlarmConfig(entries).config).toEqual({ alarms: [alarms[0]], channels: [channels[0], channels[2]] });
});

const createStore = () => new AlarmStore(new AlarmRecords(new RecordFile(), console));

const createAlarm = (id, startUs, levelId = 'hot') => ({
  id,
  vehicle: 'car',
  levelId,
  signal: 'cell',
  startUs,
  endUs: startUs + 1e5,
});

test('an acknowledgement applies to its own alarm only, and once', () => {
  const store = createStore();
  for (const alarm of [createAlarm('first', 1e6), createAlarm('second', 1.2e6)]) store.setAlarm(alarm);
  const value = { vehicle: 'car', ruleId: 'hot', signal: 'cell', timesUs: [0, 99_999], offsetUs: 1.01e6 };
  const entries = [{ value, author: 'Pit', atMs: 2_000 }];
  expect(store.applyAcknowledgements(entries)).toMatchObject([{ id: 'first', acknowledgement: { author: 'Pit' } }]);
  expect(store.applyAcknowledgements(entries)).toEqual([]);
});

test('the log is bounded, and a rule that chatters does not evict the alarm of another', () => {
  const store = createStore();
  store.setAlarm(createAlarm('rare', 0, 'oil'));
  for (let index = 1; index <= MAX_LOGGED_ALARMS; index++) store.setAlarm(createAlarm(`${index}`, index * 1e6));
  store.evictExcess();
  const ids = store.listAlarms().map(({ id }) => id);
  expect(ids.length).toBeLessThanOrEqual(MAX_LOGGED_ALARMS);
  expect([ids[0], ids.at(-1)]).toEqual([`${MAX_LOGGED_ALARMS}`, 'rare']);
});
