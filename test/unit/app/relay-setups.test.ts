import { expect, onTestFinished, test, vi } from 'vitest';
import { createStore } from 'zustand/vanilla';
import { syncRelaySetups } from '../../../src/app/analysis-runner/setup/relay-setups';

test("set-up notes are saved through the live session's queue while the relay is unreachable", async () => {
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  const saveRunNotes = vi.fn(async () => {});
  const session = {
    source: { isLive: true, nowUs: () => 1e15 },
    analysis: createStore(() => ({ saveRunNotes })),
    closeSignal: controller.signal,
  };
  const failRequest = () => Promise.reject(new Error('nothing answers'));
  syncRelaySetups(session, session, { fetchRuns: failRequest, updateRun: failRequest }, { canWrite: true }, undefined);
  await expect.poll(() => session.analysis.getState().setup?.error).toBe('nothing answers');

  await session.analysis.getState().setup.saveNotes('kestrel', 'wing 12', { runId: 'run', notes: 'wing 10' });
  expect(saveRunNotes.mock.calls).toEqual([['run', { setupNotes: 'wing 12', previous: { setupNotes: 'wing 10' } }]]);
});
