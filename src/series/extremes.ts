/** The minimum and maximum of some finite values. `min > max` when there are none. */
export interface ValueRange {
  min: number;
  max: number;
}

export function createEmptyRange(): ValueRange {
  return { min: Number.POSITIVE_INFINITY, max: Number.NEGATIVE_INFINITY };
}

const BLOCK_SIZE = 16;

function scanValues(values: Float64Array, fromIndex: number, toIndex: number, range: ValueRange): void {
  let { min, max } = range;
  for (let index = fromIndex; index < toIndex; index++) {
    const value = values[index]!;
    if (value < min && value !== Number.NEGATIVE_INFINITY) min = value;
    if (value > max && value !== Number.POSITIVE_INFINITY) max = value;
  }
  range.min = min;
  range.max = max;
}

/**
 * A multi-level index of the minimum and maximum of each block of a value column, so that a range query takes
 * logarithmic time. Blocks are computed on first use, so a signal that is not plotted has no cost.
 */
export class BlockExtremes {
  /** Each block's minimum, followed by its maximum. */
  private minMaxPairs = new Float64Array(0);
  private builtBlockCount = 0;
  /** How many values of the first block have been dropped. Block boundaries do not move when old values are evicted. */
  private firstBlockOffset = 0;
  private nextLevel: BlockExtremes | undefined;

  invalidateFrom(index: number): void {
    const block = Math.floor((index + this.firstBlockOffset) / BLOCK_SIZE);
    if (block >= this.builtBlockCount) return;
    this.builtBlockCount = block;
    this.nextLevel?.invalidateFrom(block * 2);
  }

  /** Call it after `count` values were removed from the start of the column. */
  dropFirst(count: number): void {
    const droppedBlockCount = Math.floor((count + this.firstBlockOffset) / BLOCK_SIZE);
    this.firstBlockOffset = (count + this.firstBlockOffset) % BLOCK_SIZE;
    this.minMaxPairs = this.minMaxPairs.subarray(droppedBlockCount * 2);
    this.builtBlockCount = Math.max(0, this.builtBlockCount - droppedBlockCount);
    this.nextLevel?.dropFirst(droppedBlockCount * 2);
  }

  /** Extends `range` to include the finite values at indexes [`fromIndex`, `toIndex`). */
  extendValueRange(values: Float64Array, fromIndex: number, toIndex: number, range: ValueRange): void {
    if (toIndex - fromIndex < 2 * BLOCK_SIZE) {
      scanValues(values, fromIndex, toIndex, range);
      return;
    }
    const { firstBlockOffset } = this;
    const firstBlock = Math.ceil((fromIndex + firstBlockOffset) / BLOCK_SIZE);
    const endBlock = Math.floor((toIndex + firstBlockOffset) / BLOCK_SIZE);
    if (this.builtBlockCount < endBlock) this.buildBlocks(values, endBlock);
    this.nextLevel ??= new BlockExtremes();
    scanValues(values, fromIndex, firstBlock * BLOCK_SIZE - firstBlockOffset, range);
    this.nextLevel.extendValueRange(this.minMaxPairs, firstBlock * 2, endBlock * 2, range);
    scanValues(values, endBlock * BLOCK_SIZE - firstBlockOffset, toIndex, range);
  }

  private buildBlocks(values: Float64Array, endBlock: number): void {
    if (this.minMaxPairs.length < endBlock * 2) {
      const resizedPairs = new Float64Array(Math.ceil(values.length / BLOCK_SIZE + 1) * 2);
      resizedPairs.set(this.minMaxPairs);
      this.minMaxPairs = resizedPairs;
    }
    for (; this.builtBlockCount < endBlock; this.builtBlockCount++) {
      const range = createEmptyRange();
      const fromIndex = this.builtBlockCount * BLOCK_SIZE - this.firstBlockOffset;
      scanValues(values, Math.max(0, fromIndex), fromIndex + BLOCK_SIZE, range);
      this.minMaxPairs[this.builtBlockCount * 2] = range.min;
      this.minMaxPairs[this.builtBlockCount * 2 + 1] = range.max;
    }
  }
}
