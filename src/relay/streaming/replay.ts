import type { DecodedStreamRequest } from '../../protocol/request';
import { MINUTE_US } from '../../time/units';
import type { SnapshotSlice } from '../history/history-store';
import type { IngestPipeline } from '../ingest/pipeline';
import { ExtendedReplay, type ReplayStep } from './extended-replay';
import { createSampleFilters, getReplayStartUs, isReplayRequested, usesExtension } from './replay-request';
import { toRelayTimeRequest } from './wall-time';

/** If even a vehicle's newest samples arrive this long after their `created_at`, its publisher's clock is behind. */
const MAX_PUBLISHER_LAG_US = MINUTE_US;

/**
 * Replays by `created_at`, like Mapache's backfill. It has no row limit, because Mapache's format cannot report
 * truncation.
 */
function openMapacheBackfill(
  { history, clock }: IngestPipeline,
  request: DecodedStreamRequest,
  nowUs: number,
): AsyncIterable<SnapshotSlice> {
  const startUs = getReplayStartUs(request, nowUs);
  const retainedFromUs = history.getRetainedFromUs(nowUs);
  // A cursor is already on the publisher's clock. Any other start is on the relay's.
  const hasCursor = request.cursorUs !== undefined;
  const getCreatedFromUs = (vehicle: string): number => {
    const lagUs = history.getPublisherLagUs(vehicle);
    if (hasCursor) return startUs;
    // Samples from before a step of the system clock have a `created_at` without the step.
    return Math.min(startUs, startUs - (lagUs + clock.stepUs > MAX_PUBLISHER_LAG_US ? lagUs : -clock.stepUs));
  };
  const span = {
    fromUs: hasCursor ? retainedFromUs : Math.max(startUs, retainedFromUs),
    toUs: Number.POSITIVE_INFINITY,
  };
  return history.takeSnapshot(createSampleFilters(request, span, getCreatedFromUs), 'createdUs');
}

/** Opens the replay for `request`. The snapshot is taken synchronously, regardless of when the result is iterated. */
export function openReplay(
  pipeline: IngestPipeline,
  request: DecodedStreamRequest,
  nowUs: number,
): AsyncIterable<ReplayStep> | ReplayStep[] {
  if (!isReplayRequested(request)) return [];
  return usesExtension(request)
    ? new ExtendedReplay(pipeline, toRelayTimeRequest(request, pipeline.clock.stepUs), nowUs)
    : openMapacheBackfill(pipeline, request, nowUs);
}
