import { hashDefinition } from '../../../analysis/incremental/hash';
import type { PatternCoverage } from '../../../coverage/types';
import { clamp } from '../../../util/clamp';
import type { Session } from '../../session/session';
import type { SeriesBatch } from '../../session/telemetry';
import { packBatches } from './chunks';
import { clipCoverage, getStableCoverage } from './recorded-coverage';
import type { RecordingBatch } from './types';

/**
 * Coverage is recorded only after this delay. It exceeds the time to detect a dead stream, and the time for which
 * samples are buffered at a step of the car's clock.
 */
const COVERAGE_DELAY_MS = 3_000;
const COVERAGE_SNAPSHOT_INTERVAL_MS = 500;
/** While storage fails, up to this many samples are buffered. Beyond that, the oldest are dropped. */
const MAX_BUFFERED_SAMPLES = 4_000_000;
/** A larger write would be a long task. */
const MAX_WRITE_SAMPLES = 100_000;
/**
 * Persisted feature state is saved less often than samples: it costs more to serialize, and most of it can be
 * recomputed from them.
 */
const STATE_SAVE_INTERVAL_MS = { min: 11_000, max: 120_000 };
const STATE_CHARACTERS_PER_MS = 20;

const countSamples = ({ signals }: SeriesBatch) => signals.reduce((sum, { columns }) => sum + columns.timeUs.length, 0);

function computeDigest(saved: unknown) {
  const text = JSON.stringify(saved);
  return { key: hashDefinition(text), characters: text.length };
}

interface PendingWrite {
  batch: Omit<RecordingBatch, 'server' | 'recordingId' | 'atMs'>;
  isLast: boolean;
  markWritten(): void;
}

/**
 * The samples that this tab has received and not yet written. It stores references to the batches, so adding one copies
 * nothing.
 */
export class WriteBuffer {
  /** How many samples were dropped because the buffer was full. */
  droppedCount = 0;
  /** `receivedUs` is the live edge when the batch arrived, which no sample in it was ingested after. */
  private batches: (SeriesBatch & { receivedUs: number })[] = [];
  private sampleCount = 0;
  /** Recent snapshots of the session's coverage, oldest first. */
  private readonly coverageSnapshots: { atMs: number; coverage: readonly PatternCoverage[] }[] = [];
  /** Some samples before this time were never written. */
  private floorUs = Number.NEGATIVE_INFINITY;
  private readonly writtenStateDigests = new Map<string, ReturnType<typeof computeDigest>>();

  constructor(
    private readonly session: Session,
    private readonly nowMs: () => number,
  ) {
    session.telemetry.subscribe(({ coverage }) => {
      const atMs = nowMs();
      if (
        atMs - (this.coverageSnapshots.at(-1)?.atMs ?? -COVERAGE_SNAPSHOT_INTERVAL_MS) >=
        COVERAGE_SNAPSHOT_INTERVAL_MS
      )
        this.coverageSnapshots.push({ atMs, coverage });
      while (this.coverageSnapshots[1] && atMs - this.coverageSnapshots[1].atMs >= COVERAGE_DELAY_MS)
        this.coverageSnapshots.shift();
    });
  }

  /** Feature state is written in full and grows with every lap, so the interval grows with its size. */
  get stateSaveIntervalMs(): number {
    const characters = [...this.writtenStateDigests.values()].reduce((sum, digest) => sum + digest.characters, 0);
    return clamp(characters / STATE_CHARACTERS_PER_MS, STATE_SAVE_INTERVAL_MS.min, STATE_SAVE_INTERVAL_MS.max);
  }

  /** Whether the buffer has more than `MAX_WRITE_SAMPLES`. */
  get exceedsWriteSize(): boolean {
    return this.sampleCount > MAX_WRITE_SAMPLES;
  }

  add(seriesBatch: SeriesBatch): void {
    this.batches.push({ ...seriesBatch, receivedUs: this.session.source.nowUs() });
    this.sampleCount += countSamples(seriesBatch);
    while (this.sampleCount > MAX_BUFFERED_SAMPLES) {
      const oldest = this.batches.shift()!;
      this.sampleCount -= countSamples(oldest);
      this.droppedCount += countSamples(oldest);
      this.floorUs = Math.max(this.floorUs, oldest.receivedUs || this.session.source.nowUs());
    }
  }

  discard(): void {
    this.batches = [];
    this.sampleCount = 0;
    this.floorUs = this.session.source.nowUs();
  }

  /**
   * Call this when the recording changes. The new one has no feature state, and none of the samples written before
   * `floorUs`.
   */
  resetForNewRecording(floorUs = this.floorUs): void {
    this.floorUs = floorUs;
    this.writtenStateDigests.clear();
    this.session.persistedState.baseStates.clear();
  }

  /**
   * Returns the oldest batches, up to about `maxSamples`. They stay buffered until `markWritten` is called, so a failed
   * or interrupted write loses nothing. Coverage is included only in the last write, with the samples that complete it.
   */
  peek(includeState: boolean, maxSamples = MAX_WRITE_SAMPLES): PendingWrite {
    const { telemetry, source, persistedState } = this.session;
    const { coverage, descriptions } = telemetry.getState();
    const { batches } = this;
    let batchCount = 0;
    let sampleCount = 0;
    for (const seriesBatch of batches) {
      const nextSampleCount = sampleCount + countSamples(seriesBatch);
      if (batchCount > 0 && nextSampleCount > maxSamples) break;
      sampleCount = nextSampleCount;
      batchCount++;
    }
    const lastBatch = batches[batchCount - 1];
    const isLast = batchCount === batches.length;
    const delayedCoverage =
      this.coverageSnapshots.findLast(({ atMs }) => this.nowMs() - atMs >= COVERAGE_DELAY_MS)?.coverage ?? [];
    const changedStates = Object.entries(includeState && isLast ? persistedState.save() : {})
      .map(([name, saved]) => ({ name, saved, digest: computeDigest(saved) }))
      .filter(({ name, digest }) => digest.key !== this.writtenStateDigests.get(name)?.key);
    return {
      isLast,
      batch: {
        nowUs: source.nowUs(),
        packets: packBatches(batches.slice(0, batchCount)).filter(({ names }) => names.length > 0),
        coverage: isLast ? clipCoverage(getStableCoverage(coverage, delayedCoverage), this.floorUs) : [],
        descriptions,
        changedStates: changedStates.map(({ name, saved }) => [name, saved]),
      },
      markWritten: () => {
        for (const { name, saved, digest } of changedStates) {
          this.writtenStateDigests.set(name, digest);
          persistedState.baseStates.set(name, saved);
        }
        // Batches may have been dropped during the write, so the written ones are found by identity.
        const writtenCount = lastBatch ? this.batches.indexOf(lastBatch) + 1 : 0;
        for (const written of this.batches.splice(0, writtenCount)) this.sampleCount -= countSamples(written);
      },
    };
  }
}
