import type { SamplesMessage } from '../../protocol/messages';
import type { Span } from '../../time/span';
import { SECOND_US } from '../../time/units';
import type { SignalDelay } from '../signal-delay';
import type { RequestFailure, SourceKind, Subscription } from '../types';

/** A source that estimates ingest times also returns the samples within this time of a span. */
export const ESTIMATE_MARGIN_US = 2 * SECOND_US;

/** A store of past samples from which the client can backfill. All times are on the ingest clock. */
export interface HistorySource {
  readonly kind: SourceKind;
  /** How long a request may receive nothing, if not the default. */
  readonly idleTimeoutUs?: number;
  /** The range that the source may have now, or undefined if it keeps no history. */
  getAvailableRange(): Span | undefined;
  /** Starts to fetch a range. It must not call `listener` synchronously. */
  fetchRange(query: RangeQuery, listener: RangeListener): RangeRequest;
}

export interface RangeQuery {
  subscription: Subscription;
  /** The range to confirm. */
  span: Span;
  /** Where the samples should start. It precedes `span` by an overlap, whose duplicates the client removes. */
  cursorUs: number;
  /** Whether an earlier response was interrupted at `cursorUs`. */
  isFollowUp: boolean;
  /** How far out of ingest order the vehicle's samples may have been published. */
  reorderMarginUs: number;
  /** Returns the delay in `span` of each of the vehicle's signals that the client has received. */
  estimateDelays(): Map<string, SignalDelay>;
}

export interface RangeListener {
  /** The source has accepted the request. It may be called more than once. */
  onResponse(): void;
  /** The listener takes ownership of the columns. */
  onSamples(samples: SamplesMessage): void;
  /** Every sample in `span` has been passed to `onSamples`. */
  onConfirmed(span: Span): void;
  /** The response has reached `toUs`: it will confirm nothing more before that time. */
  onProgress(toUs: number): void;
  /** Called once, unless the request is closed first. */
  onEnd(result: RangeResult): void;
}

export interface RangeResult {
  /** Why the response ended early. It is ignored if the progress had reached the end of the query's span. */
  failure?: RequestFailure | undefined;
  /** The source has evicted everything before this time, so a retry cannot fetch it. */
  evictedBeforeUs?: number | undefined;
  /** The part of the span that the source attempted, if not all of it. The remainder stays pending. */
  servedSpan?: Span | undefined;
}

export interface RangeRequest {
  /** The time since data last arrived, from which the client decides on a timeout. */
  readonly idleUs: number;
  /** Ends the request. The listener is not called after this. */
  close(): void;
}

/** The earliest time that any of `sources` may have, or Infinity if none keeps history. */
export function getOldestAvailableUs(sources: readonly HistorySource[]): number {
  return Math.min(...sources.map((source) => source.getAvailableRange()?.fromUs ?? Number.POSITIVE_INFINITY));
}
