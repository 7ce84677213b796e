import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { runReconnect } from '../support/reconnect-run';

vi.setConfig({ testTimeout: 300_000 });

const NO_ERRORS = { lost: 0, repeated: 0 };

it.each([
  [2000, 'ws'],
  [5000, 'sse'],
])(
  'loses nothing at %i samples/s over %s through an outage, a stall and a burst, where an EventSource-like client does',
  async (samplesPerSecond, transport) => {
    const { client, command, plain } = await runReconnect({
      samplesPerSecond,
      transport,
      stopsCar: true,
      timeoutSec: 150,
      async injectFault({ car, forEachProxy }) {
        await forEachProxy((proxy) => proxy.cut(1000));
        await sleep(1500);
        await forEachProxy((proxy) => proxy.stall(3000));
        await sleep(500);
        car.publishBurst(1000);
      },
    });
    expect({ client, command }).toEqual({ client: NO_ERRORS, command: NO_ERRORS });
    expect(plain.lost).toBeGreaterThan(0);
  },
);

it('loses nothing on a 10 Mbit/s link that interrupts each backfill, where an EventSource-like client never catches up', async () => {
  const { client, command, plain } = await runReconnect({
    samplesPerSecond: 2000,
    writeTimeoutMs: 1000,
    stopsCar: true,
    timeoutSec: 150,
    async injectFault({ forEachProxy }) {
      await forEachProxy((proxy) => proxy.cut(5000));
      await forEachProxy((proxy) => proxy.throttle(1_250_000));
    },
  });
  expect({ client, command }).toEqual({ client: NO_ERRORS, command: NO_ERRORS });
  expect(plain.lost).toBeGreaterThan(5000);
});
