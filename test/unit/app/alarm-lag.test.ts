import { expect, test } from 'vitest';
import { AlarmLagMeter } from '../../../src/app/analysis-runner/alarm-lag';
import { secondsToUs } from '../../support/analysis';

const ON_TIME = { delayUs: 0, isLoadingHistory: false };

test.each([
  ['complete', ON_TIME, 2, { lagS: 0, isCheckingHistory: false }],
  ['complete', ON_TIME, 20, { lagS: 0, isCheckingHistory: false }],
  ['behind', ON_TIME, 2, { lagS: 0, isCheckingHistory: false }],
  ['behind', ON_TIME, 20, { lagS: 20, isCheckingHistory: true }],
  ['recent', ON_TIME, 2, { lagS: 0, isCheckingHistory: false }],
  ['recent', ON_TIME, 3, { lagS: 0, isCheckingHistory: true }],
  ['complete', { ...ON_TIME, isLoadingHistory: true }, 3, { lagS: 0, isCheckingHistory: true }],
  ['complete', { ...ON_TIME, delayUs: secondsToUs(5) }, 1, { lagS: 5, isCheckingHistory: false }],
])(
  'progress %s with delivery %j, %d s after the rules were complete, gives %j',
  (progress, delivery, nowS, expected) => {
    const meter = new AlarmLagMeter();
    meter.recordProgress('complete', 0, ON_TIME);
    meter.recordProgress(progress, secondsToUs(nowS), delivery);
    expect(meter.getLag(secondsToUs(nowS))).toEqual(expected);
  },
);

test('history counts as unchecked until the rules have been complete once', () => {
  const meter = new AlarmLagMeter();
  meter.recordProgress('recent', 0, ON_TIME);
  expect(meter.getLag(0)).toEqual({ lagS: 0, isCheckingHistory: true });
});
