import { expect, onTestFinished, test, vi } from 'vitest';
import { createLiveLapReporter, reportRunBestLap } from '../../../src/app/features/history/best-laps';
import { createAnalysisStore } from '../../../src/app/session/analysis';

const OFFSET_US = 1_000e6;

/** Returns a session whose car has the laps `[startS, timeS]`, and a client that records its updates. */
function createFixture(laps: [number, number][], runs = []) {
  const finishedLaps = laps.map(([startS, timeS]) => ({ startUs: startS * 1e6, timeUs: timeS * 1e6 }));
  const results = {
    vehicle: { clock: { offsetUs: OFFSET_US } },
    analysis: { getFinishedLaps: () => finishedLaps },
    revisions: { laps: 1 },
  };
  const analysis = createAnalysisStore();
  analysis.setState({ results: new Map([['car', results]]) });
  const session = { analysis, source: { analysisInputState: 'loading' }, closeSignal: new AbortController().signal };
  return { session, client: { fetchRuns: async () => ({ runs }), updateRun: vi.fn(async () => {}) } };
}

const createRun = (id: string, fromS: number, toS: number, fields = {}) => ({
  id,
  vehicle: 'car',
  fromUs: OFFSET_US + fromS * 1e6,
  toUs: OFFSET_US + toS * 1e6,
  ...fields,
});

test("live laps only lower a run's best lap, and a lap that is in two runs counts for neither", async () => {
  const runs = [
    createRun('open', 200, 210, { isOpen: true }),
    createRun('faster', 100, 200, { bestLapUs: 30e6 }),
    createRun('slower', 0, 100, { bestLapUs: 45e6 }),
  ];
  const { session, client } = createFixture(
    [
      [0, Number.NaN],
      [10, 41],
      [51, 40],
      [91, 20],
      [111, 35],
      [205, 38],
    ],
    runs,
  );
  const reportLaps = createLiveLapReporter(session);
  await reportLaps(client);
  await reportLaps(client);
  expect(client.updateRun.mock.calls).toEqual([
    ['open', { bestLapUs: 38e6 }],
    ['slower', { bestLapUs: 40e6 }],
  ]);
});

test('an opened run corrects its best lap once, and only when all its laps are timed', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { session, client } = createFixture([
    [10, 41],
    [51, 40],
  ]);
  reportRunBestLap(session, client, createRun('one', 0, 100, { bestLapUs: 8e6 }));
  await vi.advanceTimersByTimeAsync(5_000);
  expect(client.updateRun).not.toHaveBeenCalled();
  session.source.analysisInputState = 'complete';
  await vi.advanceTimersByTimeAsync(5_000);
  expect(client.updateRun.mock.calls).toEqual([['one', { bestLapUs: 40e6 }]]);
});
