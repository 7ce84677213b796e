import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { AnalysisEdits } from '../../../src/app/analysis-runner/analysis-edits';
import { createEntryStore, setEntries } from '../../../src/app/storage/entries';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Times are in seconds. `applyAt` returns the times that are acknowledged when the page's clock reads `nowS`. */
function createPage() {
  const store = createEntryStore();
  const edits = new AnalysisEdits(store);
  const clock = { offsetUs: 0 };
  let timesS = [];
  const analysis = {
    pinnedLaps: [],
    pinLaps() {},
    setAcknowledgements(acknowledgements) {
      timesS = acknowledgements.map(({ timesUs }) => timesUs[0] / 1e6);
    },
  };
  const task = { vehicle: { id: 'car', clock }, analysis };
  const receive = (timeS, offsetS = 0) =>
    setEntries(store, [
      ['a', { kind: 'acknowledgement', vehicle: 'car', offsetUs: offsetS * 1e6, timesUs: [timeS * 1e6] }],
    ]);
  const applyAt = (nowS, elapsedS = 0) => {
    vi.advanceTimersByTime(elapsedS * 1000);
    edits.applyEdits(task, nowS * 1e6);
    return timesS;
  };
  return { clock, receive, applyAt };
}

test('an acknowledgement that reaches a lagging page before its samples applies when they arrive', () => {
  const { receive, applyAt } = createPage();
  applyAt(100);
  receive(130);
  expect([applyAt(100), applyAt(115, 15), applyAt(130, 15)]).toEqual([[], [], [130]]);
});

test("a stored acknowledgement applies once the page's clock catches up", () => {
  const { receive, applyAt } = createPage();
  receive(130);
  expect([applyAt(100), applyAt(131, 1)]).toEqual([[], [130]]);
});

test("a stored acknowledgement from before a step back of the server's clock covers no later alarm", () => {
  const { receive, applyAt } = createPage();
  receive(130);
  expect([applyAt(100), applyAt(126, 26), applyAt(140, 14)]).toEqual([[], [], []]);
});

test.each([60, -60])('an acknowledgement whose author saw a clock step of %i s first keeps its time', (stepS) => {
  const { clock, receive, applyAt } = createPage();
  applyAt(100);
  receive(99, stepS);
  applyAt(100);
  clock.offsetUs = stepS * 1e6;
  expect(applyAt(100 + stepS)).toEqual([99]);
});
