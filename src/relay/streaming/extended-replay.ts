import { setTimeout } from 'node:timers/promises';
import type { ConfirmedRange, ReplaySummary } from '../../protocol/messages';
import type { DecodedStreamRequest } from '../../protocol/request';
import { IntervalSet } from '../../time/interval-set';
import { SECOND_US } from '../../time/units';
import type { HistoryReplay } from '../history/history-store';
import type { IngestedSample } from '../history/sample';
import type { IngestPipeline } from '../ingest/pipeline';
import { createSampleFilters, getReplayStartUs } from './replay-request';

/** A batch of samples to send, the range that the previous batches confirm, or the final summary. */
export type ReplayStep = { samples: IngestedSample[] } | { progress: ConfirmedRange } | { summary: ReplaySummary };

/** One snapshot of the history, and the range that sending it confirms. */
interface ReplayPass extends HistoryReplay {
  toUs: number;
}

/** How long a replay waits for the watermark to reach a recent `until`, apart from a check for drops. */
const WATERMARK_TIMEOUT_US = 2 * SECOND_US;
const WATERMARK_POLL_INTERVAL_MS = 25;
/** A replay does not wait for more than this much of a future `until`. */
const MAX_FUTURE_WAIT_US = SECOND_US;

/**
 * Returns the index at which to truncate `samples` to `maxCount`, extended so that samples with the same ingest time
 * stay together.
 */
function findTruncationIndex(samples: readonly IngestedSample[], maxCount: number): number {
  let index = Math.min(maxCount, samples.length);
  while (index > 0 && samples[index]?.ingestUs === samples[index - 1]!.ingestUs) index++;
  return index;
}

/**
 * A replay by ingest time, with progress messages and a final summary. The constructor takes the first snapshot. If
 * `until` is after the watermark, a second pass sends the remainder once the watermark has advanced.
 */
export class ExtendedReplay implements AsyncIterable<ReplayStep> {
  readonly #fromUs: number;
  readonly #untilUs: number | undefined;
  readonly #isHistoryDisabled: boolean;
  readonly #firstPass: ReplayPass;
  readonly #missing = new IntervalSet();
  #confirmedToUs: number;
  #rowCount = 0;
  #isTruncated = false;

  constructor(
    private readonly pipeline: IngestPipeline,
    private readonly request: DecodedStreamRequest,
    private readonly requestTimeUs: number,
  ) {
    this.#untilUs = request.untilUs === 'now' ? requestTimeUs : request.untilUs;
    this.#isHistoryDisabled = pipeline.limits.windowUs === 0;
    const endUs = Math.min(this.#untilUs ?? requestTimeUs, requestTimeUs);
    this.#fromUs = Math.max(0, getReplayStartUs(request, endUs) - this.#getCursorLeadUs());
    this.#confirmedToUs = this.#fromUs;
    this.#firstPass = this.#beginPass();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<ReplayStep> {
    yield* this.#runPass(this.#firstPass);
    if (!this.#isTruncated && this.#untilUs !== undefined && this.#confirmedToUs < this.#untilUs) {
      yield* this.#waitForWatermark(Math.min(this.#untilUs, this.requestTimeUs + MAX_FUTURE_WAIT_US));
      yield* this.#runPass(this.#beginPass());
    }
    yield {
      summary: {
        type: 'account',
        ...this.#firstPass.confirmRange(this.#fromUs, this.#confirmedToUs),
        missing: this.#missing.slice(),
        rows: this.#rowCount,
        truncated: this.#isTruncated,
        unavailable: this.#isHistoryDisabled,
      },
    };
  }

  /**
   * Event ids in Mapache's format are on the publisher's clock. Returns how far that clock is ahead: a resume must start
   * that much earlier, or it would skip the missed samples.
   */
  #getCursorLeadUs(): number {
    const { cursorUs, frames, subscriptions } = this.request;
    if (cursorUs === undefined || frames) return 0;
    const { history, clock } = this.pipeline;
    return Math.max(0, -history.getPublisherLagUs(subscriptions[0]!.vehicle) - clock.stepUs);
  }

  /**
   * Takes a snapshot of the unconfirmed samples that can be sent now. Without `until`, it includes the samples after the
   * watermark, and live samples continue from its end.
   */
  #beginPass(): ReplayPass {
    const { history, clock } = this.pipeline;
    const untilUs = this.#untilUs;
    const watermarkUs = this.#isHistoryDisabled
      ? Math.max(this.requestTimeUs, untilUs ?? 0)
      : this.pipeline.getConfirmableUs();
    const toUs = Math.max(this.#confirmedToUs, Math.min(untilUs ?? watermarkUs, watermarkUs));
    const filters = createSampleFilters(this.request, {
      fromUs: this.#confirmedToUs,
      toUs: untilUs === undefined ? Number.POSITIVE_INFINITY : toUs,
    });
    return { ...history.openReplay(filters, clock()), toUs };
  }

  async *#runPass(pass: ReplayPass): AsyncGenerator<ReplayStep> {
    for await (const { samples, nextUs } of pass.slices) {
      const remainingRows = Math.max(0, this.pipeline.limits.maxReplayRows - this.#rowCount);
      const [firstOmitted] = samples.splice(findTruncationIndex(samples, remainingRows));
      this.#rowCount += samples.length;
      this.#isTruncated = firstOmitted !== undefined;
      if (samples.length > 0) yield { samples };
      yield this.#confirmUpTo(firstOmitted?.ingestUs ?? nextUs, pass);
      if (this.#isTruncated) return;
    }
    if (this.#confirmedToUs < pass.toUs) yield this.#confirmUpTo(pass.toUs, pass);
  }

  #confirmUpTo(sentToUs: number, pass: ReplayPass): ReplayStep {
    const toUs = Math.max(this.#confirmedToUs, Math.min(sentToUs, pass.toUs));
    const range = pass.confirmRange(this.#confirmedToUs, toUs);
    const progress = this.pipeline.inputGaps.addToRange(range, this.request.subscriptions);
    this.#confirmedToUs = toUs;
    for (const span of progress.missing) this.#missing.add(span);
    return { progress };
  }

  async *#waitForWatermark(targetUs: number): AsyncGenerator<ReplayStep> {
    const { brokerSync, clock } = this.pipeline;
    let deadlineUs = this.requestTimeUs + WATERMARK_TIMEOUT_US;
    while (this.pipeline.getConfirmableUs() < targetUs && clock() < deadlineUs) {
      if (brokerSync.isCheckingDrops && deadlineUs - clock() < WATERMARK_TIMEOUT_US / 2) {
        deadlineUs = clock() + WATERMARK_TIMEOUT_US;
        // An empty range keeps the client from treating the response as stalled.
        yield { progress: { fromUs: this.#confirmedToUs, toUs: this.#confirmedToUs, missing: [] } };
      }
      await setTimeout(WATERMARK_POLL_INTERVAL_MS);
    }
  }
}
