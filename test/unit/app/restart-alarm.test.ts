import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { IncrementalAnalysisRunner } from '../../../src/app/analysis-runner/incremental-runner';
import { Session } from '../../../src/app/session/session';
import { PacketBuilder, unpackPacket } from '../../../src/app/sources/shared/packet-builder';

const START_US = 1_800_000_000e6;
const FLUSH_INTERVAL_MS = 75;
const RESTART_MS = 20_000;
const HOT_CELL_RULE = { id: 'hot', name: 'Hot', severity: 'critical', kind: 'limit', signal: 'cell_temp', above: 60 };

/** Returns the simulated time from the restart of `cell_temp`'s clock, when it rises to 80, to the published alarm. */
async function measureAlarmLatencyMs(intervalMs: number) {
  vi.useFakeTimers({ toFake: ['performance'] });
  let nowMs = 0;
  const nowUs = () => START_US + nowMs * 1000;
  const session = new Session(60e6, () => ({
    isLive: true,
    nowUs,
    getAvailableRange: () => ({ fromUs: 0, toUs: nowUs() }),
  }));
  onTestFinished(() => {
    session.close();
    vi.useRealTimers();
  });
  session.startAnalysis(() => new IncrementalAnalysisRunner(session, expect.unreachable));
  session.analysisRunner.configure({ alarms: [HOT_CELL_RULE] });
  const builder = new PacketBuilder('car');
  const sendSample = (name, carMs, value) =>
    builder.addBatch({
      vehicle: 'car',
      origin: 'live',
      names: [name],
      carUs: [carMs * 1000],
      ingestUs: [nowUs()],
      values: [value],
    });

  for (; nowMs < 2 * RESTART_MS; nowMs += 5) {
    const uptimeMs = nowMs % RESTART_MS;
    if (nowMs % 20 === 0) sendSample('speed', nowMs, 100);
    if (uptimeMs % intervalMs === 0) sendSample('cell_temp', uptimeMs, nowMs < RESTART_MS ? 30 : 80);
    if (nowMs % FLUSH_INTERVAL_MS !== 0) continue;
    vi.advanceTimersByTime(FLUSH_INTERVAL_MS);
    builder.clock.advanceTime(FLUSH_INTERVAL_MS * 1000);
    session.merge(unpackPacket(builder.takePacket('live')));
    // The runner's time slices are messages, which one turn of the event loop delivers.
    await yieldToEventLoop();
    const summaries = session.analysis.getState().results.get('car')?.alarmSummaries ?? [];
    if (summaries.some(({ state }) => state === 'active')) return nowMs - RESTART_MS;
  }
  return Number.POSITIVE_INFINITY;
}

test.each([20, 100, 1000, 3000, 9000])(
  'an alarm fires within 3 s of the restart of an ECU that sends every %i ms',
  async (intervalMs) => {
    const latencyMs = await measureAlarmLatencyMs(intervalMs);
    expect(latencyMs).toBeGreaterThanOrEqual(0);
    expect(latencyMs).toBeLessThan(3000);
  },
);
