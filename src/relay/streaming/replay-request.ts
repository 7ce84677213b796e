import type { DecodedStreamRequest } from '../../protocol/request';
import type { Span } from '../../time/span';
import { SECOND_US } from '../../time/units';
import type { SampleFilter } from '../history/history-store';
import { createMemoizedMatcher } from '../ingest/sample-hub';

const DEFAULT_BACKFILL_SEC = 60;

/** Whether a request uses a parameter that Mapache lacks. Only such a client understands replay limits. */
export function usesExtension({ frames, sinceUs, untilUs }: DecodedStreamRequest): boolean {
  return frames !== undefined || sinceUs !== undefined || untilUs !== undefined;
}

export function isReplayRequested({ backfillSec, cursorUs, sinceUs, untilUs }: DecodedStreamRequest): boolean {
  return backfillSec !== 0 || (cursorUs ?? sinceUs ?? untilUs) !== undefined;
}

/** Returns the requested start of the replay. `backfillSec` counts back from `endUs`. */
export function getReplayStartUs(request: DecodedStreamRequest, endUs: number): number {
  const { cursorUs, sinceUs, backfillSec = DEFAULT_BACKFILL_SEC } = request;
  return Math.min(cursorUs ?? sinceUs ?? Math.max(0, endUs - backfillSec * SECOND_US), Number.MAX_SAFE_INTEGER);
}

/** Returns each vehicle's filter for the subscribed samples whose ingest time is in `span`. */
export function createSampleFilters(
  { subscriptions, frames }: DecodedStreamRequest,
  span: Span,
  getCreatedFromUs: (vehicle: string) => number = () => 0,
): Map<string, SampleFilter> {
  return new Map(
    subscriptions.map(({ vehicle, patterns }) => [
      vehicle,
      {
        fromUs: span.fromUs,
        toUs: span.toUs,
        createdFromUs: getCreatedFromUs(vehicle),
        matches: createMemoizedMatcher(patterns),
        patterns,
        includeJson: frames !== 'columns',
      },
    ]),
  );
}
