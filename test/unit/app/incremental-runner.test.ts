import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parseSnapshot } from '../../../src/analysis/stored/serialize';
import { IncrementalAnalysisRunner } from '../../../src/app/analysis-runner/incremental-runner';
import { parseSnapshots } from '../../../src/app/analysis-runner/persistence';
import { Session } from '../../../src/app/session/session';
import { createColumns } from '../../../src/series/columns';
import { SECOND_US } from '../../../src/time/units';

const START_US = 1_000 * SECOND_US;
const DOUBLED_CHANNEL = { name: 'doubled', expression: 'power * 2' };
const HIGH_POWER_RULE = { id: 'high', name: 'High', severity: 'warning', kind: 'limit', signal: 'power', above: 80 };

/** Creates a live session with a runner. Its clock is at the end of the samples that `mergePower` has added. */
function createFixture(config) {
  let nowUs = START_US;
  const session = new Session(60 * SECOND_US, () => ({
    isLive: true,
    nowUs: () => nowUs,
    getAvailableRange: () => ({ fromUs: 0, toUs: nowUs }),
  }));
  onTestFinished(() => session.close());
  const errors = [];
  session.startAnalysis(() => new IncrementalAnalysisRunner(session, (text) => errors.push(text)));
  session.analysisRunner.configure(config);
  /** Merges one second of `power` at 10 Hz. */
  const mergePower = (value, vehicle = 'car') => {
    const timesUs = Array.from({ length: 10 }, (_, index) => nowUs + ((index + 1) * SECOND_US) / 10);
    nowUs += SECOND_US;
    const signals = [{ name: 'power', columns: createColumns(timesUs, Array(10).fill(value)) }];
    session.merge({ vehicle, clock: { offsetUs: 0, segments: [] }, signals });
  };
  /** Ticks the session, as a live source does, until `assertion` passes. */
  const tickUntil = (assertion) =>
    vi.waitFor(() => {
      session.ticks.emit();
      assertion();
    }, 10_000);
  const getLastValue = (name, vehicle = 'car') =>
    session.telemetry.getState().vehicles.get(vehicle).signals.get(name)?.slice().values.at(-1);
  const getResults = (vehicle = 'car') => session.analysis.getState().results.get(vehicle);
  return { session, errors, mergePower, tickUntil, getLastValue, getResults };
}

test('declares the input patterns of its configuration, and replaces them when that changes', () => {
  const { session } = createFixture({ channels: [{ name: 'hottest', expression: 'max("cell*_temp")' }] });
  expect(session.subscriptions.getPatterns()).toEqual(['cell*_temp']);
  session.analysisRunner.configure({ alarms: [HIGH_POWER_RULE] });
  expect(session.subscriptions.getPatterns()).toEqual(['power']);
});

test("writes each vehicle's math channels to the telemetry store, and removes one that is no longer defined", async () => {
  const { session, errors, mergePower, tickUntil, getLastValue } = createFixture({ channels: [DOUBLED_CHANNEL] });
  mergePower(3, 'car');
  mergePower(5, 'van');
  await tickUntil(() => expect([getLastValue('doubled', 'car'), getLastValue('doubled', 'van')]).toEqual([6, 10]));
  session.analysisRunner.configure({});
  await tickUntil(() =>
    expect([...session.telemetry.getState().vehicles.get('car').signals.keys()]).toEqual(['power']),
  );
  expect(errors).toEqual([]);
});

test('publishes an alarm, and its acknowledgement as soon as publishResults is called', async () => {
  const { session, mergePower, tickUntil, getResults } = createFixture({ alarms: [HIGH_POWER_RULE] });
  mergePower(90);
  await tickUntil(() =>
    expect(getResults()?.alarmSummaries).toMatchObject([{ name: 'High', state: 'active', isAcknowledged: false }]),
  );
  const { analysis, alarmSummaries } = getResults();
  analysis.acknowledge(alarmSummaries[0].events.map(({ id }) => id));
  session.analysisRunner.publishResults();
  expect(getResults().alarmSummaries).toMatchObject([{ isAcknowledged: true }]);
});

test('publishes the reason that a rule is not being checked, and does not publish unchanged results again', async () => {
  const rule = { ...HIGH_POWER_RULE, name: 'Hot cell', signal: 'cell_temp' };
  const { session, mergePower, tickUntil, getResults } = createFixture({ alarms: [rule] });
  mergePower(1);
  await tickUntil(() =>
    expect(getResults()?.uncheckedRules).toEqual([{ name: 'Hot cell', reason: 'no data for cell_temp' }]),
  );
  session.analysisRunner.publishResults();
  const { results } = session.analysis.getState();
  session.analysisRunner.publishResults();
  expect(session.analysis.getState().results).toBe(results);
});

test('reports persisted state that it cannot read, and computes from the loaded samples instead', async () => {
  const { session, errors, mergePower, tickUntil, getLastValue } = createFixture({ channels: [DOUBLED_CHANNEL] });
  session.persistedState.restore({ analysis: { version: 2 } });
  mergePower(3);
  await tickUntil(() => expect(getLastValue('doubled')).toBe(6));
  expect(errors).toEqual([expect.stringContaining("can't be read")]);
});

test('stops computing when the session is closed', async () => {
  const { session, mergePower, tickUntil, getLastValue } = createFixture({ channels: [DOUBLED_CHANNEL] });
  mergePower(3);
  await tickUntil(() => expect(getLastValue('doubled')).toBe(6));
  session.close();
  await sleep(20);
  mergePower(4);
  session.ticks.emit();
  await sleep(200);
  expect([getLastValue('power'), getLastValue('doubled')]).toEqual([4, 6]);
});

test('two tabs with different rules for one car both keep their alarm logs in the recording', async () => {
  const rules = [HIGH_POWER_RULE, { ...HIGH_POWER_RULE, id: 'peak', name: 'Peak', above: 85 }];
  const tabs = rules.map((rule) => createFixture({ alarms: [rule] }));
  let recorded: unknown;
  const bases = new Map();
  for (const eventCount of [1, 2]) {
    for (const tab of tabs) {
      for (const value of [90, 0, 0, 0]) tab.mergePower(value);
      await tab.tickUntil(() => expect(tab.getResults()?.alarmSummaries[0]?.events).toHaveLength(eventCount));
      const { persistedState } = tab.session;
      const saved = persistedState.save().analysis;
      recorded = recorded ? persistedState.merge('analysis', recorded, saved, bases.get(tab)) : saved;
      bases.set(tab, saved);
    }
  }
  const { alarms } = parseSnapshot(parseSnapshots(recorded)[0].serializedAnalysis);
  expect(Object.fromEntries(alarms.map(({ name, entries }) => [name, entries.length]))).toEqual({ High: 2, Peak: 2 });
});
