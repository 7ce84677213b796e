import { expect, it } from 'vitest';
import { runClockSchedule } from '../../support/clock-schedule';
import { runSchedule } from '../../support/fault-schedule';

const BATCH_SIZE = 100;

it.each([0, 1, 2, 3, 4])(
  'delivers each sample once, or marks it lost only when no server has it, in batch %i of 100 random fault schedules',
  (batch) => {
    const results = Array.from({ length: BATCH_SIZE }, (_, index) => {
      const seed = batch * BATCH_SIZE + index;
      const { violations, steps, lost, dropped } = runSchedule(seed);
      return { seed, violations, steps, lost, dropped };
    });
    expect(results.filter(({ violations }) => violations.length > 0)).toEqual([]);
    expect(results.filter(({ lost }) => lost > 0).length).toBeGreaterThan(5);
    expect(results.filter(({ dropped }) => dropped > 0).length).toBeGreaterThan(20);
  },
  120_000,
);

it('detects violations by a client with replay disabled', () => {
  const violations = [0, 1, 2, 3, 4].flatMap((seed) => runSchedule(seed, { replay: false }).violations);
  expect(violations).toContain('a sample is marked lost while a server holds it');
  expect(violations).toContain('a sample was left on the server');
});

it.each([0, 1])(
  'stores each sample once, where it was measured, in batch %i of 30 random schedules with several clocks',
  (batch) => {
    const results = Array.from({ length: 30 }, (_, index) => {
      const seed = batch * 30 + index;
      const { violations, steps } = runClockSchedule(seed);
      return { seed, violations, steps };
    });
    expect(results.filter(({ violations }) => violations.length > 0)).toEqual([]);
    for (const name of ['loneRestart', 'carRestart', 'clockStep', 'bootLoop', 'lateUpload', 'reload', 'cut'])
      expect(results.flatMap(({ steps }) => steps).join()).toContain(name);
  },
  120_000,
);
