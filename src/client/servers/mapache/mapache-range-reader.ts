import { type SamplesMessage, truncateSamples } from '../../../protocol/messages';
import type { StreamEvent } from '../../../protocol/stream-reader';
import { MS_US } from '../../../time/units';
import type { RangeListener, RangeQuery } from '../../backfill/history-source';
import type { ClientContext } from '../../context';
import { MIN_INFERRED_STEP_US } from '../../server-clock-steps';

/**
 * The oldest part of Mapache's window is not confirmed: given the error of the clock estimate, it may already be
 * evicted.
 */
const EVICTION_MARGIN_US = 500 * MS_US;

/**
 * Reads Mapache's response to a range query: one array of samples, sorted by `created_at`. Mapache does not report
 * completeness, so the reader infers it from the samples.
 */
export class MapacheRangeReader {
  private evictedBeforeUs = Number.NEGATIVE_INFINITY;
  private confirmedFromUs: number | undefined;
  private hasEnded = false;

  constructor(
    private readonly context: ClientContext,
    private readonly query: RangeQuery,
    private readonly listener: RangeListener,
  ) {}

  handleEvent(event: StreamEvent): void {
    const { clock, server } = this.context;
    if (event.type === 'array-start') {
      this.evictedBeforeUs = clock.getNowUs() + clock.uncertaintyUs - server.windowUs + EVICTION_MARGIN_US;
    } else if (event.type === 'array-end') {
      this.advanceProgress(Number.POSITIVE_INFINITY);
    } else if (event.type === 'samples') {
      const stepRow = this.findForwardStepRow(event);
      if (stepRow !== undefined) truncateSamples(event, stepRow);
      this.handleSamples(event);
      if (stepRow !== undefined && !this.hasEnded)
        this.listener.onEnd({ failure: { outcome: 'cut', detail: "the server's clock may have stepped" } });
    }
  }

  private handleSamples(message: SamplesMessage): void {
    // Copied first, because the listener removes duplicates from the columns.
    const ingestTimesUs = message.ingestUs.filter((ingestUs) => ingestUs > 0);
    this.listener.onSamples(message);
    if (ingestTimesUs.length === 0) return;
    this.confirmedFromUs ??= this.computeConfirmedFromUs(ingestTimesUs[0]!);
    this.advanceProgress(ingestTimesUs.at(-1)!);
  }

  /**
   * Returns the first row in the future, unless it is a single outlier. Such rows follow a step of Mapache's clock, and
   * cannot be placed until the live stream has measured it.
   */
  private findForwardStepRow({ ingestUs }: SamplesMessage): number | undefined {
    const { clock } = this.context;
    const maxUs = clock.getNowUs() + clock.uncertaintyUs + MIN_INFERRED_STEP_US;
    const row = ingestUs.findIndex((timeUs) => timeUs > maxUs);
    return clock.isSynchronized && row >= 0 && ingestUs[row] !== ingestUs.at(-1) ? row : undefined;
  }

  /**
   * Returns the time from which the response is complete. Its first sample, at `firstUs`, proves that the server has
   * not restarted since then. `reorderMarginUs` allows for out-of-order publication, unless the previous response
   * already covered that range.
   */
  private computeConfirmedFromUs(firstUs: number): number {
    if (this.context.clock.isUnreliable) return Number.POSITIVE_INFINITY;
    const { isFollowUp, cursorUs, reorderMarginUs } = this.query;
    const overlapsPreviousResponse = isFollowUp && firstUs <= cursorUs;
    return Math.max(this.evictedBeforeUs, firstUs + (overlapsPreviousResponse ? 0 : reorderMarginUs));
  }

  /** Mapache has no parameter for the end of a range, so the request ends once `toUs` passes the end of the span. */
  private advanceProgress(toUs: number): void {
    this.listener.onConfirmed({ fromUs: this.confirmedFromUs ?? toUs, toUs });
    this.listener.onProgress(toUs);
    this.hasEnded = toUs >= this.query.span.toUs;
    if (this.hasEnded) this.listener.onEnd({ evictedBeforeUs: this.evictedBeforeUs });
  }
}
