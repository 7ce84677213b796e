import { afterEach, expect, test, vi } from 'vitest';
import { FaultInjectingTransport } from '../../../src/client/transport/fault-injector';

afterEach(() => vi.useRealTimers());

test.each([
  ['http://server/live/sse', ['°'.padEnd(50_000, 'abc')]],
  ['ws://server/live/ws', Array.from({ length: 200 }, (_, index) => String(index).padEnd(250))],
])('a throttle delivers one large read from %s at its rate, complete and in order', (url, texts) => {
  vi.useFakeTimers();
  const schedule = (delayUs, callback) => clearTimeout.bind(undefined, setTimeout(callback, delayUs / 1000));
  let transportListener: unknown;
  const openRequest = (_request, listener) => {
    transportListener = listener;
    return { setPaused() {}, close() {} };
  };
  const faultInjector = new FaultInjectingTransport(openRequest, { getMonotonicUs: () => Date.now() * 1000, schedule });
  const received = { texts: [], bytes: 0 };
  const onData = (texts, bytes) =>
    Object.assign(received, { texts: [...received.texts, ...texts], bytes: received.bytes + bytes });
  faultInjector.openRequest({ url, headers: {} }, { onData });
  faultInjector.setFault({ kind: 'throttle', bytesPerSecond: 5000, durationUs: 4e6 });
  transportListener.onData(texts, 50_001);
  for (const second of [1, 2, 3]) {
    vi.advanceTimersByTime(1000);
    expect(Math.abs(received.bytes - second * 5000)).toBeLessThan(600);
  }
  vi.advanceTimersByTime(1100);
  expect([received.texts.join(''), received.bytes]).toEqual([texts.join(''), 50_001]);
  if (texts.length > 1) expect(received.texts).toEqual(texts);
});
