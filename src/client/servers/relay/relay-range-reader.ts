import type { StreamEvent } from '../../../protocol/stream-reader';
import { subtractSpans } from '../../../time/interval-set';
import { MS_US } from '../../../time/units';
import type { RangeListener, RangeQuery } from '../../backfill/history-source';

/** A relay's response pauses within this time of the present, until the relay can confirm the remainder. */
const CONFIRMATION_DELAY_US = 500 * MS_US;

/** Reads a relay's response to a range query, whose `progress` and `account` messages state what is complete. */
export class RelayRangeReader {
  private progressUs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly query: RangeQuery,
    private readonly listener: RangeListener,
  ) {}

  /** Whether the response lacks only the end of the span, which the relay may be unable to confirm yet. */
  get isAlmostComplete(): boolean {
    return this.progressUs >= this.query.span.toUs - CONFIRMATION_DELAY_US;
  }

  handleEvent(event: StreamEvent): void {
    const { listener } = this;
    if (event.type === 'samples') listener.onSamples(event);
    if (event.type !== 'progress' && event.type !== 'account') return;
    for (const span of subtractSpans(event, event.missing)) listener.onConfirmed(span);
    this.progressUs = Math.max(this.progressUs, event.toUs);
    listener.onProgress(event.toUs);
    if (event.type === 'progress') return;
    if (event.unavailable) {
      listener.onEnd({ evictedBeforeUs: Number.POSITIVE_INFINITY });
      return;
    }
    const detail = event.truncated
      ? 'the response reached the size limit'
      : 'the relay did not confirm the end of the requested range';
    listener.onEnd({ failure: { outcome: 'cut', detail } });
  }
}
