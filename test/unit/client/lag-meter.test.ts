import { expect, test } from 'vitest';
import { LagMeter } from '../../../src/client/live/lag-meter';

test('holds the peak lag of a multi-read burst until the next burst, and returns to 0 after recovery', () => {
  const context = { activeUs: 0, clock: { offsetUs: 0 } };
  const meter = new LagMeter(context);
  const readings = [5e6, 4.8e6, 0, 0].map((burstLagUs) => {
    context.activeUs += 5e6;
    for (let lagUs = burstLagUs; lagUs >= 0; lagUs -= 0.1e6) meter.observeOffset(-lagUs);
    return meter.lagUs;
  });
  expect(readings).toEqual([5e6, 4.8e6, 4.8e6, 0]);
});
