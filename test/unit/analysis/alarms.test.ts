import { describe, expect, test } from 'vitest';
import { AnalysisFixture, createSpan, filterByTime, secondsToUs } from '../../support/analysis';
import { generatePairs } from '../../support/series';

const createRule = (fields) => ({ id: 'r', name: 'Rule', severity: 'warning', kind: 'limit', signal: 'x', ...fields });
const createFixture = (fields, saved) => new AnalysisFixture({ alarms: [createRule(fields)] }, saved);
const getEventTimes = (fixture) =>
  fixture.analysis
    .getAlarmEvents()
    .map(({ startUs, endUs }) => [startUs / 1e6, endUs && endUs / 1e6])
    .reverse();
const getBannerStates = (fixture) => fixture.analysis.getAlarmSummaries().map(({ state }) => state);
/** Returns a signal `x` that is 100 inside `ranges` and 0 elsewhere. */
const createPulses = (toS, ...ranges) => ({
  x: generatePairs(0, toS, 10, (seconds) => 100 * ranges.some(([from, to]) => seconds >= from && seconds < to)),
});

describe('a limit', () => {
  test.each([
    [10, 0, 1],
    [9, 0, 0],
    [10, 0.0004, 1],
    [9, -0.0004, 0],
  ])(
    'of 80 kW for 100 ms, exceeded by %d samples at 100 Hz with jitter %d, gives %d events',
    (count, jitter, eventCount) => {
      const amps = generatePairs(0, 3, 100, (_, index) => (index >= 100 && index < 100 + count ? 200 + index : 10));
      amps[100][0] += jitter;
      const fixture = new AnalysisFixture({
        channels: [{ name: 'kw', expression: 'volts * amps / 1000' }],
        alarms: [createRule({ signal: 'kw', above: 80, holdMs: 100 })],
      }).deliverLive({ amps, volts: generatePairs(0.003, 3, 10, () => 500) });
      expect(fixture.analysis.getAlarmEvents()).toMatchObject(
        Array(eventCount).fill({ endUs: secondsToUs(1.1), peak: 154.5, peakUs: secondsToUs(1.09), isLate: false }),
      );
    },
  );

  test('with hysteresis gives one event for a value that oscillates', () => {
    const x = [5, 11, 9, 12, 9, 11, 8, 9].map((value, seconds) => [seconds, value]);
    expect(getEventTimes(createFixture({ above: 10 }).deliverAll({ x }))).toHaveLength(3);
    expect(getEventTimes(createFixture({ above: 10, hysteresis: 2 }).deliverAll({ x }))).toEqual([[1, 6]]);
    expect(createFixture({ below: 9, above: 20 }).deliverAll({ x }).analysis.getAlarmEvents()).toMatchObject([
      { peak: 8 },
      { peak: 5 },
    ]);
  });

  test('applies only while its gate is true', () => {
    const speed = generatePairs(0, 10, 10, (seconds) => (seconds >= 4 && seconds < 6 ? 50 : 0));
    expect(
      getEventTimes(
        createFixture({ above: 10, gate: 'speed > 5' }).deliverLive({ ...createPulses(10, [2, 8]), speed }),
      ),
    ).toEqual([[4, 6]]);
  });

  test('does not count a gap towards its hold time', () => {
    const x = filterByTime(createPulses(10, [2, 6]), (seconds) => seconds < 2.5 || seconds > 5.5);
    expect(getEventTimes(createFixture({ above: 10, holdMs: 1_000 }).deliverLive(x))).toEqual([]);
  });

  test('written as an expression reports the peak of the compared value', () => {
    const fixture = createFixture({ kind: 'expression', expression: '50 <= x / 2' }).deliverLive(
      createPulses(5, [1, 2]),
    );
    expect(fixture.analysis.getAlarmEvents()).toMatchObject([
      { startUs: secondsToUs(1), endUs: secondsToUs(2), peak: 50 },
    ]);
    expect(
      getEventTimes(
        createFixture({ kind: 'expression', expression: 'bit(x, 2) && x > 0' }).deliverLive(createPulses(5, [1, 2])),
      ),
    ).toEqual([[1, 2]]);
  });

  test('on a glob logs each signal, including new ones, under one summary', () => {
    const { x } = createPulses(5, [1, 5]);
    const fixture = createFixture({ signal: 'cell_*', above: 10 }).deliverLive({
      cell_1: x,
      cell_2: createPulses(5).x,
      cell_3: x.slice(30),
    });
    expect(fixture.analysis.getAlarmSummaries()).toMatchObject([
      { state: 'active', signals: ['cell_1', 'cell_3'], events: [{ signal: 'cell_3' }, { signal: 'cell_1' }] },
    ]);
  });

  test.each([
    [{}, 'limits'],
    [{ above: 1, below: 2 }, 'limits'],
    [{ above: 1, signal: 'a[' }, 'signal'],
    [{ above: 1, gate: '1 +' }, 'gate'],
    [{ kind: 'expression', expression: 'x >' }, 'expression'],
  ])('%j has an error in its %s', (fields, field) => {
    expect(createFixture(fields).analysis.getRuleStatus('r').error).toMatchObject({ field });
    expect(new AnalysisFixture({}).analysis.checkAlarmRule(createRule(fields)).error).toMatchObject({ field });
  });
});

describe('an alarm event', () => {
  test('that latches stays on the banner until it is acknowledged', () => {
    expect(getBannerStates(createFixture({ above: 10 }).deliverLive(createPulses(5, [1, 2])))).toEqual([]);
    const fixture = createFixture({ above: 10, latching: true }).deliverLive(createPulses(5, [1, 2]));
    expect(getBannerStates(fixture)).toEqual(['ended']);
    fixture.analysis.acknowledge([fixture.analysis.getAlarmEvents()[0].id]);
    expect(getBannerStates(fixture)).toEqual([]);
  });

  test('that is active when data stops becomes unknown, not ended', () => {
    const fixture = createFixture({ above: 10 })
      .deliverLive(createPulses(5, [1, 9]))
      .runUntilIdle(60);
    expect([getEventTimes(fixture), getBannerStates(fixture)]).toEqual([[[1, undefined]], ['unknown']]);
    expect(fixture.deliverAll({ x: [[61, 0]] }).analysis.getAlarmEvents()).toMatchObject([
      { endUs: secondsToUs(61), hasGap: true },
    ]);
  });

  test('that only a backfill revealed is reported with its true time, and marked late', () => {
    const x = createPulses(60, [20, 21]);
    const fixture = createFixture({ above: 10 })
      .deliverLive(filterByTime(x, (seconds) => seconds < 10 || seconds > 55))
      .deliverAll(x);
    expect(fixture.analysis.getAlarmSummaries()).toMatchObject([
      { state: 'ended', events: [{ startUs: secondsToUs(20), endUs: secondsToUs(21), isLate: true }] },
    ]);
  });

  test('keeps its id and acknowledgement when a backfill moves its start', () => {
    const x = createPulses(60, [20, 99]);
    const fixture = createFixture({ above: 10 }).deliverLive(
      filterByTime(x, (seconds) => seconds < 10 || seconds > 55),
    );
    const [{ id }] = fixture.analysis.getAlarmEvents();
    fixture.analysis.acknowledge();
    fixture.deliverAll(filterByTime(x, (seconds) => seconds < 30)).deliverAll(x);
    expect(fixture.analysis.getAlarmEvents()).toMatchObject([
      { id, startUs: secondsToUs(20), isAcknowledged: true, hasGap: false },
    ]);
  });

  test('that a backfill splits stays acknowledged only in the parts that were seen', () => {
    const x = createPulses(60, [5, 15], [30, 31], [50, 99]);
    const fixture = createFixture({ above: 10 }).deliverLive(
      filterByTime(x, (seconds) => seconds < 10 || seconds > 55),
    );
    fixture.analysis.acknowledge();
    expect(
      fixture
        .deliverAll(x)
        .analysis.getAlarmEvents()
        .map(({ isAcknowledged }) => isAcknowledged),
    ).toEqual([true, false, true]);
  });

  test('that a partial backfill first merges with an acknowledged one is still reported', () => {
    const x = createPulses(60, [20, 31], [50, 99]);
    const fixture = createFixture({ above: 10 }).deliverLive(
      filterByTime(x, (seconds) => seconds < 10 || seconds > 55),
    );
    const [{ id }] = fixture.analysis.getAlarmEvents();
    fixture.analysis.acknowledge();
    fixture.deliverAll(filterByTime(x, (seconds) => seconds < 25)).deliverAll(x);
    expect(fixture.analysis.getAlarmEvents()).toMatchObject([
      { id, isAcknowledged: true },
      { startUs: secondsToUs(20), isAcknowledged: false, isLate: true },
    ]);
  });

  test('is logged even if its samples are evicted before any update, as in a hidden tab', () => {
    const fixture = createFixture({ above: 10 })
      .mergeSamples(createPulses(600, [100, 101]))
      .evictUntil(500);
    expect(getEventTimes(fixture)).toEqual([[100, 101]]);
  });

  test('survives a reload without duplication, whichever samples are loaded again', () => {
    const x = createPulses(100, [10, 12], [38, 45], [60, 62], [70, 90]);
    const beforeReload = createFixture({ above: 10 }).deliverLive(
      filterByTime(x, (seconds) => seconds < 55 || (seconds > 65 && seconds < 80)),
    );
    beforeReload.analysis.acknowledge();
    const fixture = createFixture({ above: 10 }, beforeReload.analysis.serialize()).runUntilIdle(85);
    expect(getBannerStates(fixture)).toEqual(['unknown']);
    fixture
      .deliverAll(filterByTime(x, (seconds) => seconds > 85))
      .deliverAll(filterByTime(x, (seconds) => seconds > 40));
    expect(getEventTimes(fixture)).toEqual([
      [10, 12],
      [38, 45],
      [60, 62],
      [70, 90],
    ]);
    expect(fixture.analysis.getAlarmEvents().map(({ isAcknowledged }) => isAcknowledged)).toEqual([
      true,
      false,
      true,
      true,
    ]);
  });

  test('from an edited rule is not announced, and stays in the log when the rule is removed', () => {
    const fixture = createFixture({ above: 200 }).deliverLive(createPulses(30, [1, 2]));
    fixture.analysis.configure({ alarms: [createRule({ above: 10 })] });
    expect([getEventTimes(fixture.runUntilIdle()), getBannerStates(fixture)]).toEqual([[[1, 2]], []]);
    fixture.analysis.configure({});
    expect(fixture.runUntilIdle().analysis.getAlarmEvents()).toMatchObject([{ name: 'Rule' }]);
  });
});

test("a chattering rule is limited in the log, and does not clear another rule's latch", () => {
  const chatter = generatePairs(0, 100, 10, (_, index) => 100 * (index % 2));
  const fixture = new AnalysisFixture({
    alarms: [createRule({ id: 'cells', signal: 'cell_*', above: 10 }), createRule({ above: 10, latching: true })],
  });
  fixture.deliverLive({
    ...createPulses(100, [1, 2]),
    ...Object.fromEntries(Array.from({ length: 30 }, (_, cell) => [`cell_${cell}`, chatter])),
  });
  expect(fixture.analysis.getAlarmEvents().length).toBeLessThan(2_600);
  expect(fixture.analysis.getAlarmSummaries().find(({ ruleId }) => ruleId === 'r').state).toBe('ended');
});

test('rules beyond the limit on checked signals are rejected, and the others work', () => {
  const fixture = new AnalysisFixture({
    alarms: Array.from({ length: 500 }, (_, index) =>
      createRule({ id: `r${index}`, signal: '*', above: 1, gate: 's0 > 0' }),
    ),
  });
  fixture.deliverAll(
    Object.fromEntries(Array.from({ length: 450 }, (_, index) => [`s${index}`, [[0, index === 0 ? 2 : 0]]])),
  );
  expect(fixture.analysis.getAlarmSummaries()).toHaveLength(11);
  expect(fixture.analysis.getRuleStatus('r11').error.message).toBe(
    'Alarm rules can check at most 5000 signals in total',
  );
});

describe('a no-data rule', () => {
  const fields = { kind: 'no-data', signal: 's*', seconds: 3 };
  const car = { s1: generatePairs(0, 100, 10), s2: generatePairs(0, 100, 1), other: generatePairs(0, 100, 20) };

  test('is raised for a signal that stops while others arrive, until it resumes', () => {
    const fixture = createFixture(fields).deliverLive({
      ...car,
      s1: car.s1.filter(([seconds]) => seconds <= 10 || seconds >= 20),
    });
    expect(fixture.analysis.getAlarmEvents()).toMatchObject([
      { signal: 's1', startUs: secondsToUs(10), endUs: secondsToUs(20), isLate: false },
    ]);
  });

  test('is not raised while the whole car is silent, nor while its signals start up', () => {
    const fixture = createFixture(fields)
      .deliverLive(filterByTime(car, (seconds) => seconds <= 10))
      .runUntilIdle(60);
    expect(fixture.analysis.getSilentSinceUs()).toBe(secondsToUs(10));
    fixture.deliverLive({
      ...filterByTime(car, (seconds) => seconds > 62),
      other: car.other.filter(([seconds]) => seconds > 60),
    });
    expect([getEventTimes(fixture), fixture.analysis.getSilentSinceUs()]).toEqual([[], undefined]);
  });

  test('is not raised for samples that the connection lost', () => {
    const fixture = createFixture(fields);
    fixture.analysis.setMissingSpans([createSpan(10, 20)]);
    expect(
      getEventTimes(fixture.deliverLive({ ...car, s1: car.s1.filter(([seconds]) => seconds <= 10 || seconds >= 20) })),
    ).toEqual([]);
  });

  test('is raised for a signal that was never seen', () => {
    expect(
      getBannerStates(
        createFixture({ ...fields, signal: 'absent' }).deliverLive(filterByTime(car, (seconds) => seconds < 10)),
      ),
    ).toEqual(['active']);
  });
});
