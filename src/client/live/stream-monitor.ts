import type { StreamEvent } from '../../protocol/stream-reader';
import type { Span } from '../../time/span';

/**
 * Determines the completeness and health of a live stream. Each server type has an implementation. Times are on the
 * ingest clock.
 */
export interface StreamMonitor {
  /** The time from which the stream is complete, once known. */
  readonly startUs: number | undefined;
  /**
   * Every sample published up to this time has arrived. It precedes `startUs` until the stream has confirmed a range.
   */
  readonly watermarkUs: number;
  /** The latest ingest time received, minus the monotonic time of its arrival. */
  readonly latestOffsetUs: number;
  /** Why the stream appears to be dead, if it does. It may still recover. */
  readonly failureReason: string | undefined;
  /** Why a working stream cannot confirm the present, such as a relay that has lost its broker. */
  readonly degradedReason: string | undefined;
  /** Whether the connection is known to work, so that an absence of samples means that the car is silent. */
  readonly isHealthy: boolean;
  handleEvent(event: StreamEvent): void;
  update(): void;
  /** Returns the parts of [`fromUs`, `toUs`) that the server reported as missing. */
  getMissingSpans(fromUs: number, toUs: number): Span[];
  /** Returns and clears the span in which the server may have dropped samples since the last call. */
  takeSuspectedDrop(): Span | undefined;
  shift(deltaUs: number): void;
  close(): void;
}
