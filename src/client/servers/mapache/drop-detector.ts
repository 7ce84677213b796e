import { getBoundingSpan, type Span } from '../../../time/span';
import { MS_US, SECOND_US } from '../../../time/units';
import { MAX_DRIFT_RATE } from '../../ingest-clock';
import { OUTLIER_THRESHOLD_US } from '../../vehicle-subscription';

/** Mapache drops a sample, without reporting it, when this many are queued for the client. */
const SERVER_QUEUE_CAPACITY = 256;
const TOLERANCE_US = 5 * MS_US;
/** If the minimum latency falls by more than this, earlier checks used a wrong value. */
const RECHECK_THRESHOLD_US = 50 * MS_US;
const CHECKPOINT_INTERVAL_US = 5 * SECOND_US;

/** Statistics of the ingest times in one read. An offset is an ingest time minus the monotonic time of its arrival. */
export interface ArrivalStatistics {
  maxOffsetUs: number;
  minOffsetUs: number;
  reorderingUs: number;
  /** The span in which the server may have dropped samples, without the reorder margin. */
  suspectedDrop: Span | undefined;
  hasMissingIngestTime: boolean;
}

/**
 * Detects possible queue overflows from the `created_at` times of a Mapache live stream. A drop requires a full queue,
 * so it can only follow 256 consecutive samples that all existed when the first of them arrived. Each statistic uses
 * two consecutive distinct times, so a single outlier has no effect.
 */
export class DropDetector {
  /** The first and the newest ingest time that an adjacent sample corroborates. */
  firstUs: number | undefined;
  newestUs = Number.NEGATIVE_INFINITY;
  private previousIngestUs = Number.NaN;
  private previousOffsetUs = Number.NaN;
  private minLatencyOffsetUs = Number.NEGATIVE_INFINITY;
  private lastReadMonoUs = 0;
  private readonly arrivalsMonoUs = new Float64Array(SERVER_QUEUE_CAPACITY);
  private sampleCount = 0;
  private checkpoint = { monoUs: 0, offsetUs: Number.NEGATIVE_INFINITY, fromUs: 0, count: 0 };

  analyzeRead(ingestTimesUs: readonly number[], monoUs: number): ArrivalStatistics {
    const statistics: ArrivalStatistics = {
      maxOffsetUs: Number.NEGATIVE_INFINITY,
      minOffsetUs: Number.POSITIVE_INFINITY,
      reorderingUs: 0,
      suspectedDrop: undefined,
      hasMissingIngestTime: false,
    };
    this.minLatencyOffsetUs -= Math.min(monoUs - this.lastReadMonoUs, SECOND_US) * MAX_DRIFT_RATE;
    this.lastReadMonoUs = monoUs;
    for (const ingestUs of ingestTimesUs) {
      if (Number.isNaN(ingestUs)) statistics.hasMissingIngestTime = true;
      else if (ingestUs !== this.previousIngestUs) this.addIngestTime(ingestUs, monoUs, statistics);
      this.arrivalsMonoUs[this.sampleCount++ % SERVER_QUEUE_CAPACITY] = monoUs;
      if (this.sampleCount < SERVER_QUEUE_CAPACITY || this.firstUs === undefined) continue;
      const firstArrivalUs = this.arrivalsMonoUs[this.sampleCount % SERVER_QUEUE_CAPACITY]! + this.minLatencyOffsetUs;
      if (this.newestUs <= firstArrivalUs + TOLERANCE_US) {
        statistics.suspectedDrop = getBoundingSpan(statistics.suspectedDrop, {
          fromUs: this.newestUs,
          toUs: Math.ceil(Math.max(this.newestUs, firstArrivalUs)),
        });
      }
    }
    if (this.firstUs !== undefined) this.recheckSinceCheckpoint(monoUs, statistics);
    return statistics;
  }

  private addIngestTime(ingestUs: number, monoUs: number, statistics: ArrivalStatistics): void {
    const { previousIngestUs, previousOffsetUs } = this;
    const offsetUs = ingestUs - monoUs;
    this.previousIngestUs = ingestUs;
    this.previousOffsetUs = offsetUs;
    if (!(Math.abs(offsetUs - previousOffsetUs) < OUTLIER_THRESHOLD_US)) return;
    const lowOffsetUs = Math.min(offsetUs, previousOffsetUs);
    if (this.firstUs === undefined) {
      this.firstUs = Math.min(ingestUs, previousIngestUs);
      this.checkpoint = { monoUs, offsetUs: lowOffsetUs, fromUs: this.firstUs, count: 0 };
    }
    if (this.newestUs - ingestUs < OUTLIER_THRESHOLD_US)
      statistics.reorderingUs = Math.max(statistics.reorderingUs, this.newestUs - ingestUs);
    this.newestUs = Math.max(this.newestUs, Math.min(ingestUs, previousIngestUs));
    this.minLatencyOffsetUs = Math.max(this.minLatencyOffsetUs, lowOffsetUs);
    statistics.maxOffsetUs = Math.max(statistics.maxOffsetUs, lowOffsetUs);
    statistics.minOffsetUs = Math.min(statistics.minOffsetUs, Math.max(offsetUs, previousOffsetUs));
  }

  /**
   * If a stream starts with a backlog, or its reader slept, the true minimum latency appears only as it catches up. The
   * span since the checkpoint then becomes a suspected drop.
   */
  private recheckSinceCheckpoint(monoUs: number, statistics: ArrivalStatistics): void {
    const { checkpoint } = this;
    const wasLatencyOverestimated =
      this.minLatencyOffsetUs - checkpoint.offsetUs > RECHECK_THRESHOLD_US &&
      this.sampleCount - checkpoint.count >= SERVER_QUEUE_CAPACITY;
    if (wasLatencyOverestimated)
      statistics.suspectedDrop = getBoundingSpan(statistics.suspectedDrop, {
        fromUs: checkpoint.fromUs,
        toUs: this.newestUs,
      });
    if (wasLatencyOverestimated || monoUs - checkpoint.monoUs > CHECKPOINT_INTERVAL_US) {
      const count = this.sampleCount - SERVER_QUEUE_CAPACITY;
      this.checkpoint = { monoUs, offsetUs: this.minLatencyOffsetUs, fromUs: this.newestUs, count: Math.max(0, count) };
    }
  }
}
