import type { Span } from '../../time/span';
import { MS_US } from '../../time/units';
import type { HistoryStore } from '../history/history-store';

/** How far before and after the arrival time a `created_at` may be and still be used as the ingest time. */
const LATE_TOLERANCE_US = 250 * MS_US;
export const EARLY_TOLERANCE_US = 50 * MS_US;

/**
 * Assigns ingest times, and tracks the watermark: the time before which no more samples can be ingested. It records
 * each outage of the broker or an input as a gap in `history`.
 *
 * Invariant: a sample that reaches the broker at time t gets an ingest time of at least `t - LATE_TOLERANCE_US` on every
 * replica. A round trip that starts at t completes after all earlier messages, so the watermark can then advance to
 * `t - LATE_TOLERANCE_US`.
 */
export class IngestWatermark {
  #watermarkUs = 0;
  #newestIngestUs = 0;
  #isConnected = false;
  #isPreloading = false;
  #hasDisconnectedInput = false;

  constructor(private readonly history: Pick<HistoryStore, 'openGap' | 'closeGap' | 'addGap'>) {}

  /** Whether the relay is subscribed to the broker. */
  get isConnected(): boolean {
    return this.#isConnected;
  }

  /**
   * Returns the ingest time of a sample that arrives at `nowUs`: `createdUs` if within tolerance, otherwise the arrival
   * time.
   */
  assignIngestTime(createdUs: number, nowUs: number): number {
    const isWithinTolerance =
      createdUs <= nowUs + EARLY_TOLERANCE_US && (createdUs >= nowUs - LATE_TOLERANCE_US || this.#isPreloading);
    // Rounding down to a millisecond usually gives the signals of a CAN frame the same time, which a `columns` frame
    // sends once.
    const ingestUs = isWithinTolerance ? createdUs : nowUs - (nowUs % MS_US);
    this.#newestIngestUs = Math.max(this.#newestIngestUs, ingestUs);
    return ingestUs;
  }

  /**
   * Returns a time after every ingest time assigned so far. A stream that opens at `nowUs` receives every sample from
   * that time.
   */
  getLiveFromUs(nowUs: number): number {
    return Math.max(nowUs, this.#newestIngestUs + 1);
  }

  /** Returns the watermark: no future sample will have an earlier ingest time. */
  getWatermarkUs(nowUs: number): number {
    // Without a broker connection, no message is in flight.
    if (!this.#isConnected) this.recordRoundTrip(nowUs);
    return this.#watermarkUs;
  }

  /** Advances the watermark after a broker round trip that started at `startUs`. */
  recordRoundTrip(startUs: number): void {
    if (!this.#isPreloading) this.#watermarkUs = Math.max(this.#watermarkUs, startUs - LATE_TOLERANCE_US);
  }

  /** Ends the current gap. A sample that was missed before `nowUs` may have had a slightly later ingest time. */
  handleSubscribed(nowUs: number): void {
    if (!this.#isConnected && !this.#hasDisconnectedInput) this.history.closeGap(nowUs + EARLY_TOLERANCE_US);
    this.#isConnected = true;
  }

  /** Starts a gap. Messages in flight are lost too, so the gap starts at the watermark. */
  handleDisconnected(): void {
    this.history.openGap(this.#watermarkUs);
    this.#isConnected = false;
  }

  /** Keeps a gap open for as long as `hasDisconnectedInput` is true. */
  setHasDisconnectedInput(hasDisconnectedInput: boolean, nowUs: number): void {
    if (hasDisconnectedInput === this.#hasDisconnectedInput) return;
    this.#hasDisconnectedInput = hasDisconnectedInput;
    if (hasDisconnectedInput) this.history.openGap(this.#watermarkUs);
    else if (this.#isConnected) this.history.closeGap(nowUs);
  }

  /** Records a gap from the watermark to `nowUs`, in which messages may have been lost without a disconnection. */
  recordGap(nowUs: number): void {
    if (!this.#isConnected || this.#isPreloading) return;
    this.handleDisconnected();
    this.handleSubscribed(nowUs);
  }

  /** Records a gap for messages that reached the broker in a span that the watermark has not passed, and were dropped. */
  recordDrop({ fromUs, toUs }: Span): void {
    if (this.#isPreloading) return;
    const gapFromUs = Math.max(this.#watermarkUs, fromUs - LATE_TOLERANCE_US);
    this.history.addGap({ fromUs: gapFromUs, toUs: toUs + EARLY_TOLERANCE_US });
  }

  /**
   * Treats the range from `fromUs` as complete, because the only publisher is sending all of it. No request may be
   * served until `endPreload`.
   */
  beginPreload(fromUs: number): void {
    this.#isPreloading = true;
    this.#watermarkUs = fromUs;
    this.#isConnected = true;
    this.history.openGap(Number.NEGATIVE_INFINITY);
    this.history.closeGap(fromUs);
  }

  endPreload(): void {
    this.#isPreloading = false;
  }
}
