import { expect, test } from 'vitest';
import { DeliveryMonitor } from '../../../src/relay/ingest/delivery-monitor';

test('arrival times are uncertain from the start of a stall until shortly after its end', () => {
  const monitor = new DeliveryMonitor();
  let nowUs = 1e9;
  const runRoundTrip = (idleMs = 100) => {
    nowUs += idleMs * 1000 + 1000;
    monitor.recordRoundTrip(nowUs - 1000, nowUs);
  };
  monitor.reset(nowUs);
  for (let index = 0; index < 10; index++) runRoundTrip();
  const stallStartUs = nowUs - 1000;
  expect([500_000, 15e6].map((us) => monitor.getStallStartUs(nowUs + us))).toEqual([undefined, stallStartUs]);
  runRoundTrip(15_000);
  expect(monitor.getStallStartUs(nowUs)).toBe(stallStartUs);
  for (let index = 0; index < 6; index++) runRoundTrip();
  expect(monitor.getStallStartUs(nowUs)).toBeUndefined();
});
