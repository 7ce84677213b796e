/** The part of the recording feature that is in the initial bundle. */
import { MS_US } from '../../../time/units';
import { getErrorMessage } from '../../../util/errors';
import type { AppServices } from '../../extension-api/feature';
import { MAX_HISTORY_US } from '../../session/retention';
import type { Session } from '../../session/session';
import { isLoadingWindow, type SeriesBatch } from '../../session/telemetry';
import { sleep } from '../../ui/sleep';
import { getLastRecordedStorage, type RecorderStore, type SubscriptionGate } from './recorder-store';

/**
 * The longest that the first subscription waits for storage. It is counted in `POLL_INTERVAL_MS` steps, so time that
 * the page spends blocked does not count.
 */
const RESUME_TIMEOUT_MS = 3_000;
const POLL_INTERVAL_MS = 100;
/** With nothing to resume, the recorder loads after the first window of samples, within these limits. */
const START_DELAY_MS = { min: 1_000, max: 4_000 };

function openGateAfter(gate: SubscriptionGate, delayMs: number): void {
  if (delayMs <= 0) gate.open();
  else if (!gate.isOpen) setTimeout(() => openGateAfter(gate, delayMs - POLL_INTERVAL_MS), POLL_INTERVAL_MS);
}

async function waitForFirstWindow(live: Session): Promise<void> {
  const deadlineMs = performance.now() + START_DELAY_MS.max;
  await sleep(START_DELAY_MS.min);
  while (isLoadingWindow(live.telemetry.getState().connection) && performance.now() < deadlineMs)
    await sleep(POLL_INTERVAL_MS);
}

/** Restores the live session from its recording, and then records it. Subscriptions are deferred while a recording is looked up. */
export function startRecording(services: AppServices, recorderStore: RecorderStore): void {
  const {
    sessions: { live },
    urlParams,
    notifications,
  } = services;
  const endDeferral = live.subscriptions.defer();
  const gate: SubscriptionGate = {
    isOpen: false,
    open() {
      if (gate.isOpen) return;
      gate.isOpen = true;
      endDeferral();
    },
  };
  const sinceLastRecordedMs = Math.abs(Date.now() - (getLastRecordedStorage(urlParams.server).read() ?? 0));
  if (recorderStore.getState().isEnabled && sinceLastRecordedMs * MS_US < MAX_HISTORY_US)
    openGateAfter(gate, RESUME_TIMEOUT_MS);
  else gate.open();
  live.persistedState.isLoading.setState(!gate.isOpen);

  const earlyBatches: SeriesBatch[] = [];
  const stopBuffering = live.batches.subscribe((batch) => earlyBatches.push(batch));
  const loadRecorder = async () => {
    try {
      const { Recorder } = await import('./recorder');
      void new Recorder(services, recorderStore, earlyBatches.splice(0)).run(gate);
    } catch (error) {
      gate.open();
      live.persistedState.isLoading.setState(false);
      notifications.show({
        id: 'recording',
        text: `Nothing is being recorded, as a part of the page failed to load. (${getErrorMessage(error)})`,
        action: { label: 'Reload', run: () => location.reload() },
      });
    } finally {
      stopBuffering();
    }
  };
  if (gate.isOpen) void waitForFirstWindow(live).then(loadRecorder);
  else void loadRecorder();
}
