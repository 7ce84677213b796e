import { expect, onTestFinished, test } from 'vitest';
import { InputReader } from '../../../src/relay/ingest/inputs/input-reader';

test('an input counts as disconnected until it is first open, so that the time before is missing', async () => {
  const monitor = { state: 'open' };
  const states = [];
  const reader = new InputReader(
    { address: { kind: 'udp', host: '127.0.0.1', port: 0 } },
    { monitor },
    { ingester: {}, logger: { info() {} }, clock: () => 0, onStateChange: () => states.push(monitor.state) },
  );
  onTestFinished(() => reader.close());
  await reader.start();
  expect(states).toEqual(['disconnected', 'open']);
});
