import { expect, test } from 'vitest';
import { AnalysisFixture } from '../../support/analysis';

const RULE = { id: 'hot', name: 'Hot', severity: 'warning', kind: 'limit', signal: 'temp', above: 50 };
const TWO_LEVEL_RULE = { ...RULE, critical: { above: 60 } };

/** Appends one second of `value` at 10 Hz. */
function deliverSecond(fixture, value, name = 'temp') {
  const samples = Array.from({ length: 10 }, (_, index) => [fixture.nowS + (index + 1) / 10, value]);
  return fixture.deliverAll({ [name]: samples });
}

const describeBanner = ({ analysis }) =>
  analysis
    .getAlarmSummaries()
    .map(
      ({ ruleId, severity, state, isAcknowledged }) =>
        `${ruleId} ${severity} ${state}${isAcknowledged ? ' acknowledged' : ''}`,
    );
const acknowledgeBanner = ({ analysis }) =>
  analysis.acknowledge(analysis.getAlarmSummaries().flatMap(({ events }) => events.map(({ id }) => id)));

test('an acknowledged warning alerts again when it becomes critical, in one row of the banner', () => {
  const fixture = deliverSecond(new AnalysisFixture({ alarms: [TWO_LEVEL_RULE] }), 55);
  expect(describeBanner(fixture)).toEqual(['hot warning active']);
  acknowledgeBanner(fixture);
  expect(describeBanner(deliverSecond(fixture, 65))).toEqual(['hot critical active']);
  expect(describeBanner(deliverSecond(fixture, 55))).toEqual(['hot warning active acknowledged']);
  expect(describeBanner(deliverSecond(fixture, 40))).toEqual([]);
  expect(fixture.analysis.getAlarmEvents()).toMatchObject([
    { ruleId: 'hot', severity: 'critical', startUs: 1.1e6, endUs: 2.1e6 },
    { ruleId: 'hot', severity: 'warning', startUs: 0.1e6, endUs: 3.1e6 },
  ]);
});

test('acknowledging the critical level acknowledges its warning, here and in another window', () => {
  const createFixture = () => deliverSecond(new AnalysisFixture({ alarms: [TWO_LEVEL_RULE] }), 65);
  const [fixture, otherFixture] = [createFixture(), createFixture()];
  otherFixture.analysis.setAcknowledgements(acknowledgeBanner(fixture));
  for (const window of [fixture, otherFixture])
    expect(describeBanner(deliverSecond(window, 55))).toEqual(['hot warning active acknowledged']);
});

test("a latched critical alarm hides neither its continuing warning nor another signal's", () => {
  const fixture = new AnalysisFixture({ alarms: [{ ...TWO_LEVEL_RULE, signal: 'temp*', latching: true }] });
  deliverSecond(deliverSecond(fixture, 65), 55);
  expect(describeBanner(fixture)).toEqual(['hot critical ended', 'hot warning active']);
  expect(describeBanner(deliverSecond(fixture, 40))).toEqual(['hot critical ended']);
  expect(describeBanner(deliverSecond(fixture, 55, 'temp2'))).toEqual(['hot critical ended', 'hot warning active']);
});

test('a saved log stays attached when a critical level is added, and both levels are restored', () => {
  const oneLevel = deliverSecond(deliverSecond(new AnalysisFixture({ alarms: [RULE] }), 65), 40);
  const restored = new AnalysisFixture({ alarms: [TWO_LEVEL_RULE] }, oneLevel.analysis.serialize()).runUntilIdle(2);
  expect(restored.analysis.getAlarmEvents()).toEqual(oneLevel.analysis.getAlarmEvents());
  deliverSecond(deliverSecond(restored, 65), 40);
  const reloaded = new AnalysisFixture({ alarms: [TWO_LEVEL_RULE] }, restored.analysis.serialize()).runUntilIdle(4);
  expect(reloaded.analysis.getAlarmEvents()).toHaveLength(3);
  expect(reloaded.analysis.getAlarmEvents()).toEqual(restored.analysis.getAlarmEvents());
});

test.each([
  [{ critical: { above: 50 } }, 'Critical above must be higher than 50'],
  [{ below: 10, critical: { below: 20 } }, 'Critical below must be lower than 10'],
  [{ kind: 'expression', expression: 'temp > 5', above: undefined, critical: { above: 9 } }, 'A critical level needs'],
])('a critical level must lie beyond the first: %j', (fields, expectedMessage) => {
  const fixture = deliverSecond(new AnalysisFixture({ alarms: [{ ...RULE, ...fields }] }), 65);
  expect(fixture.analysis.getRuleStatus('hot').error.message).toContain(expectedMessage);
});

test("a signal's limits are those that enabled rules compare its own value with", () => {
  const expressionRule = (expression) => ({
    id: expression,
    name: 'E',
    severity: 'info',
    kind: 'expression',
    expression,
  });
  const alarms = [
    { ...TWO_LEVEL_RULE, signal: 'te*' },
    { ...RULE, id: 'off', above: 1, disabled: true },
    ...['temp < 5', 'max("te*") > 70', 'temp * 2 > 3'].map(expressionRule),
  ];
  const { ruleLimits } = deliverSecond(new AnalysisFixture({ alarms }), 20).analysis;
  expect(ruleLimits.get('temp').map(({ severity, value }) => `${severity} ${value}`)).toEqual([
    'warning 50',
    'critical 60',
    'info 5',
    'info 70',
  ]);
});

test("renaming a channel keeps its rule's alarms, once, with their acknowledgements", () => {
  const createConfig = (name) => ({
    channels: [{ name, expression: 'temp + 1' }],
    alarms: [{ ...TWO_LEVEL_RULE, signal: name }],
  });
  const fixture = deliverSecond(new AnalysisFixture(createConfig('old')), 65);
  acknowledgeBanner(fixture);
  fixture.analysis.configure(createConfig('new'));
  expect(describeBanner(deliverSecond(fixture, 65))).toEqual(['hot critical active acknowledged']);
  expect(fixture.analysis.getAlarmEvents().map(({ signal }) => signal)).toEqual(['new', 'new']);
});
