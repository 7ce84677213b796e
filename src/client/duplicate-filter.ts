import { ClockRestartDetector, INGEST_TOLERANCE_US, isSameValue, SequenceCursor } from '../series/sample-identity';
import { countIndexesWhile, countWhile } from '../time/binary-search';
import type { IntervalSet } from '../time/interval-set';
import { getBoundingSpan, type Span } from '../time/span';
import { SECOND_US } from '../time/units';
import { estimateSignalDelay, type SignalDelay } from './signal-delay';

const BLOCK_SIZE = 512;
/** Bounds the search among samples with one timestamp, of which a stopped clock produces any number. */
const MAX_DISTANT_CANDIDATES = 32;

/** Where a sample was read. Each origin is a separate sequence in approximate ingest order. */
type SampleOrigin = 'live' | 'backfill' | 'probe';

/** Samples of one signal, sorted by car time and then by ingest time. Blocks keep an insertion into the past cheap. */
interface Block {
  carUs: number[];
  ingestUs: number[];
  values: number[];
  oldestIngestUs: number;
  newestIngestUs: number;
  /** Whether the block has grown since the last pruning, in which case a backfill may be about to overlap it. */
  isRecentlyWritten: boolean;
}

function isAtOrBefore(block: Block, index: number, carUs: number, ingestUs: number): boolean {
  const entryCarUs = block.carUs[index]!;
  return entryCarUs < carUs || (entryCarUs === carUs && block.ingestUs[index]! <= ingestUs);
}

/** The set of one signal's samples that have been delivered. */
export class DuplicateFilter {
  /** Samples up to this ingest time may have been delivered and then pruned. */
  prunedUntilUs = Number.NEGATIVE_INFINITY;
  private blocks: Block[] = [];
  /** The position of the last search. Samples mostly arrive in order, so the next one usually belongs just after it. */
  private blockIndex = 0;
  private index = 0;
  /** Bounds the car times of the samples whose ingest times are estimates, and so cannot distinguish two samples. */
  private estimatedCarSpan: Span | undefined;

  private readonly restartDetector = new ClockRestartDetector();
  private readonly liveCursor = new SequenceCursor();
  private readonly backfillCursor = new SequenceCursor();
  private readonly probeCursor = new SequenceCursor();

  constructor(private readonly server: { readonly hasReplicas: boolean }) {}

  /**
   * Whether a sample has been delivered. Call it for each sample of `origin`, in the order received. `response` is any
   * object that identifies the response that contains the sample.
   */
  isDuplicate(origin: SampleOrigin, carUs: number, ingestUs: number, value: number, response?: object): boolean {
    const cursor = origin === 'live' ? this.liveCursor : origin === 'backfill' ? this.backfillCursor : this.probeCursor;
    this.restartDetector.observeSample(cursor, carUs, ingestUs, response);
    this.seek(carUs, ingestUs);
    // Fast path: the sample is newer than every entry.
    const timesUs = this.blocks[this.blockIndex]?.carUs;
    const isAtEnd = this.blockIndex === this.blocks.length - 1 && this.index === timesUs!.length;
    if (isAtEnd && timesUs![this.index - 1] !== carUs) return false;
    const beforeUs = this.measureDistanceToEqualSampleUs(-1, carUs, ingestUs, value);
    const afterUs = this.measureDistanceToEqualSampleUs(1, carUs, ingestUs, value);
    const distanceUs = Math.min(beforeUs, afterUs);
    if (distanceUs === Number.POSITIVE_INFINITY) return false;
    const { estimatedCarSpan } = this;
    if (estimatedCarSpan && carUs >= estimatedCarSpan.fromUs && carUs < estimatedCarSpan.toUs) return true;
    const otherIngestUs = beforeUs <= afterUs ? ingestUs - beforeUs : ingestUs + afterUs;
    if (!this.restartDetector.isSameSegment(cursor, carUs, otherIngestUs, this.server.hasReplicas)) return false;
    // The result depends on `cursor`, so it is stored for a later response that starts at this sample.
    if (distanceUs > INGEST_TOLERANCE_US) this.add(carUs, ingestUs, value, otherIngestUs);
    return true;
  }

  /**
   * Like `isDuplicate`, for a row of Mapache's database. It has one row for each timestamp, whose value may be an
   * older version, so only the timestamps are compared.
   */
  isDuplicateRow(carUs: number, estimatedIngestUs: number): boolean {
    this.estimatedCarSpan = getBoundingSpan(this.estimatedCarSpan, { fromUs: carUs, toUs: carUs + 1 });
    this.seek(carUs, estimatedIngestUs);
    const timesUs = this.blocks[this.blockIndex]?.carUs ?? [];
    const nextUs = timesUs[this.index] ?? this.blocks[this.blockIndex + 1]?.carUs[0];
    return timesUs[this.index - 1] === carUs || nextUs === carUs;
  }

  /** Whether this sample was delivered with about this ingest time. Unlike `isDuplicate`, it advances no cursor. */
  hasSample(carUs: number, ingestUs: number, value: number): boolean {
    this.seek(carUs, ingestUs);
    return ([-1, 1] as const).some(
      (direction) => this.measureDistanceToEqualSampleUs(direction, carUs, ingestUs, value) <= INGEST_TOLERANCE_US,
    );
  }

  estimateDelay(span: Span): SignalDelay | undefined {
    return estimateSignalDelay(this.blocks, span);
  }

  /**
   * Inserts a sample at the position found by the preceding duplicate test. `nowUs` caps an outlier `ingestUs`, which
   * would prevent its block from being pruned.
   */
  add(carUs: number, ingestUs: number, value: number, nowUs: number): void {
    let block = this.blocks[this.blockIndex];
    if (!block || block.carUs.length >= BLOCK_SIZE) block = this.allocateBlock(block);
    if (this.index === block.carUs.length) {
      block.carUs.push(carUs);
      block.ingestUs.push(ingestUs);
      block.values.push(value);
    } else {
      block.carUs.splice(this.index, 0, carUs);
      block.ingestUs.splice(this.index, 0, ingestUs);
      block.values.splice(this.index, 0, value);
    }
    this.index++;
    block.newestIngestUs = Math.max(block.newestIngestUs, Math.min(ingestUs, nowUs + SECOND_US));
    block.oldestIngestUs = Math.min(block.oldestIngestUs, ingestUs);
    block.isRecentlyWritten = true;
  }

  /** Returns each block's size and newest ingest time, from which `pruneDuplicateFilters` chooses a cutoff. */
  getBlockSummaries(): { size: number; newestIngestUs: number }[] {
    return this.blocks.map(({ carUs, newestIngestUs }) => ({ size: carUs.length, newestIngestUs }));
  }

  /**
   * Removes the blocks that end before `ingestUs`, except recently written ones and those that overlap `pinnedSpans`.
   */
  pruneBefore(ingestUs: number, pinnedSpans: IntervalSet): void {
    this.filterBlocks((block) => {
      const shouldRetain =
        block.isRecentlyWritten ||
        block.newestIngestUs >= ingestUs ||
        pinnedSpans.slice(block.oldestIngestUs, block.newestIngestUs + 1).length > 0;
      if (!shouldRetain) this.prunedUntilUs = Math.max(this.prunedUntilUs, block.newestIngestUs);
      block.isRecentlyWritten = false;
      return shouldRetain;
    });
  }

  /** Removes the samples before `ingestUs`, so that they count as never delivered. */
  resetBefore(ingestUs: number): void {
    for (const block of this.blocks) {
      block.carUs = block.carUs.filter((_, index) => block.ingestUs[index]! >= ingestUs);
      block.values = block.values.filter((_, index) => block.ingestUs[index]! >= ingestUs);
      block.ingestUs = block.ingestUs.filter((sampleIngestUs) => sampleIngestUs >= ingestUs);
    }
    this.filterBlocks((block) => block.carUs.length > 0);
  }

  private filterBlocks(predicate: (block: Block) => boolean): void {
    this.blocks = this.blocks.filter(predicate);
    this.blockIndex = 0;
    this.index = 0;
  }

  /**
   * Returns the difference in ingest time to the nearest sample with `carUs` and `value`, searching from the position in
   * `direction`, or infinity if there is none.
   */
  private measureDistanceToEqualSampleUs(direction: -1 | 1, carUs: number, ingestUs: number, value: number): number {
    let { blockIndex } = this;
    let block = this.blocks[blockIndex];
    let index = direction < 0 ? this.index - 1 : this.index;
    for (let distantCount = 0; block && distantCount < MAX_DISTANT_CANDIDATES; index += direction) {
      if (index < 0 || index >= block.carUs.length) {
        blockIndex += direction;
        if (blockIndex < 0 || blockIndex >= this.blocks.length) break;
        block = this.blocks[blockIndex]!;
        index = direction < 0 ? block.carUs.length - 1 : 0;
      }
      if (block.carUs[index] !== carUs) break;
      const distanceUs = Math.abs(block.ingestUs[index]! - ingestUs);
      if (isSameValue(block.values[index]!, value)) return distanceUs;
      if (distanceUs > INGEST_TOLERANCE_US) distantCount++;
    }
    return Number.POSITIVE_INFINITY;
  }

  /** Moves the position to just after the last entry at or before `carUs` and `ingestUs`. */
  private seek(carUs: number, ingestUs: number): void {
    const { blocks, index } = this;
    const block = blocks[this.blockIndex];
    if (!block) return;
    if (index > 0 && isAtOrBefore(block, index - 1, carUs, ingestUs)) {
      const nextBlock = index < block.carUs.length ? block : blocks[this.blockIndex + 1];
      if (!nextBlock || !isAtOrBefore(nextBlock, nextBlock === block ? index : 0, carUs, ingestUs)) return;
    }
    this.blockIndex = Math.max(0, countWhile(blocks, (other) => isAtOrBefore(other, 0, carUs, ingestUs)) - 1);
    const foundBlock = blocks[this.blockIndex]!;
    this.index = countIndexesWhile(foundBlock.carUs.length, (candidateIndex) =>
      isAtOrBefore(foundBlock, candidateIndex, carUs, ingestUs),
    );
  }

  /**
   * Returns a block with free capacity at the current position. Splits `fullBlock` there, so that consecutive samples
   * are appended.
   */
  private allocateBlock(fullBlock: Block | undefined): Block {
    const block: Block = {
      carUs: [],
      ingestUs: [],
      values: [],
      oldestIngestUs: Number.POSITIVE_INFINITY,
      newestIngestUs: Number.NEGATIVE_INFINITY,
      isRecentlyWritten: true,
    };
    if (fullBlock && this.index > 0 && this.index < fullBlock.carUs.length) {
      const tail = {
        ...fullBlock,
        carUs: fullBlock.carUs.splice(this.index),
        ingestUs: fullBlock.ingestUs.splice(this.index),
        values: fullBlock.values.splice(this.index),
      };
      this.blocks.splice(this.blockIndex + 1, 0, tail);
      return fullBlock;
    }
    if (this.index > 0) this.blockIndex++;
    this.index = 0;
    this.blocks.splice(this.blockIndex, 0, block);
    return block;
  }
}

/**
 * Prunes samples older than `beforeUs`, and then the oldest others until about `capacity` remain. Samples in
 * `pinnedSpans` are retained, since those spans will be fetched again. Returns the time before which it has pruned.
 */
export function pruneDuplicateFilters(
  filters: readonly DuplicateFilter[],
  beforeUs: number,
  capacity: number,
  pinnedSpans: IntervalSet,
): number {
  const blocks = filters.flatMap((filter) => filter.getBlockSummaries());
  let cutoffUs = beforeUs;
  let excessCount = blocks.reduce((sum, block) => sum + block.size, 0) - capacity;
  for (const block of excessCount > 0 ? blocks.sort((a, b) => a.newestIngestUs - b.newestIngestUs) : []) {
    if (excessCount <= 0) break;
    excessCount -= block.size;
    cutoffUs = Math.max(cutoffUs, block.newestIngestUs);
  }
  for (const filter of filters) filter.pruneBefore(cutoffUs, pinnedSpans);
  return cutoffUs;
}
