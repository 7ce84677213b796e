import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ConnectionCoordinator } from '../../../src/app/sources/live/connection-coordinator';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Returns a function that opens a tab with one stream. Messages between tabs take 5 ms. */
function createBrowser(isConnectionLimited) {
  const channels = new Set();
  return () => {
    const channel = {
      postMessage(data) {
        for (const other of channels.has(channel) ? channels : []) {
          if (other !== channel) setTimeout(() => other.onmessage({ data }), 5);
        }
      },
    };
    channels.add(channel);
    const tab = { transport: undefined, isEvicted: false, crash: () => channels.delete(channel) };
    const onPreferredTransport = (transport) => Object.assign(tab, { transport });
    const coordinator = new ConnectionCoordinator({
      channel,
      getWallClockMs: Date.now,
      isConnectionLimited: () => isConnectionLimited,
      onPreferredTransport,
    });
    tab.connect = () => {
      tab.isEvicted = false;
      const release = coordinator.acquireSlot('kestrel', () => {
        tab.isEvicted = true;
        setTimeout(() => release());
      });
    };
    tab.connect();
    return tab;
  };
}

test('two tabs stay on SSE whenever they open, and five keep their streams if WebSocket fails', async () => {
  const property = fc.property(
    fc.array(fc.constantFrom(0, 1, 4, 20, 9000), { minLength: 6, maxLength: 14 }),
    (delaysMs) => {
      vi.clearAllTimers();
      const openTab = createBrowser(true);
      const tabs = delaysMs.map((delayMs) => vi.advanceTimersByTime(delayMs) && openTab());
      vi.advanceTimersByTime(100);
      expect(tabs.filter(({ transport }) => transport === 'sse')).toHaveLength(2);
      expect(tabs.filter(({ isEvicted }) => !isEvicted)).toHaveLength(5);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 15 });
});

test("a crashed tab's slot is released", () => {
  const openTab = createBrowser(true);
  const tabs = Array.from({ length: 6 }, () => vi.advanceTimersByTime(100) && openTab());
  vi.advanceTimersByTime(60_000);
  tabs[5].connect();
  expect(tabs[5].isEvicted).toBe(true);
  tabs[0].crash();
  vi.advanceTimersByTime(8000);
  tabs[5].connect();
  expect(tabs[5].isEvicted).toBe(false);
  expect(tabs[2].transport).toBe('sse');
});

test('no stream is evicted if the connection limit is unknown, and none moves to WebSocket if there is no limit', () => {
  for (const [isConnectionLimited, expectedWebSocketCount] of [
    [undefined, 10],
    [false, 0],
  ]) {
    const tabs = Array.from({ length: 12 }, createBrowser(isConnectionLimited));
    vi.advanceTimersByTime(100);
    expect(tabs.filter(({ isEvicted }) => isEvicted)).toEqual([]);
    expect(tabs.filter(({ transport }) => transport === 'ws')).toHaveLength(expectedWebSocketCount);
  }
});
