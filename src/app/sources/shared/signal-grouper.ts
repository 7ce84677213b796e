import { allocateColumns, type SampleColumns } from '../../../series/columns';

/** A buffered sample is its signal index, time, value and clock segment id. */
const FIELDS_PER_SAMPLE = 4;
const PAGE_LENGTH = 1024 * FIELDS_PER_SAMPLE;

/**
 * Buffers samples of any signals and returns them grouped by signal. The buffer is a list of fixed-size pages, so
 * growing it copies nothing.
 */
export class SignalGrouper {
  size = 0;
  private names: string[] = [];
  /** The number of calls of `takeColumns`, each of which invalidates the signal indexes. */
  private generation = 0;
  private counts: number[] = [];
  private readonly fullPages: Float64Array[] = [];
  private currentPage = new Float64Array(PAGE_LENGTH);

  /** Returns a function that adds a sample of the signal `name`. Use only one such function for each name. */
  createWriter(name: string): (value: number, timeUs: number, segmentId: number) => void {
    let generation = -1;
    let signalIndex = 0;
    return (value, timeUs, segmentId) => {
      if (generation !== this.generation) {
        generation = this.generation;
        signalIndex = this.names.push(name) - 1;
        this.counts.push(0);
      }
      const offset = (this.size++ * FIELDS_PER_SAMPLE) % PAGE_LENGTH;
      this.counts[signalIndex]!++;
      this.currentPage[offset] = signalIndex;
      this.currentPage[offset + 1] = timeUs;
      this.currentPage[offset + 2] = value;
      this.currentPage[offset + 3] = segmentId;
      if (offset + FIELDS_PER_SAMPLE === PAGE_LENGTH) this.startNewPage();
    };
  }

  takeColumns(): { names: string[]; counts: number[]; columns: SampleColumns } {
    const result = { names: this.names, counts: this.counts, columns: allocateColumns(this.size) };
    const writeIndexes = [0];
    for (const count of this.counts) writeIndexes.push(writeIndexes.at(-1)! + count);
    const lastPage = this.currentPage.subarray(0, (this.size * FIELDS_PER_SAMPLE) % PAGE_LENGTH);
    for (const page of [...this.fullPages.splice(0), lastPage]) scatterPage(page, writeIndexes, result.columns);
    this.generation++;
    this.names = [];
    this.counts = [];
    this.size = 0;
    return result;
  }

  private startNewPage(): void {
    this.fullPages.push(this.currentPage);
    this.currentPage = new Float64Array(PAGE_LENGTH);
  }
}

/**
 * Copies a page's samples into the columns. `writeIndexes` has the next output index of each signal, and is advanced.
 */
function scatterPage(page: Float64Array, writeIndexes: number[], { timeUs, values, segmentIds }: SampleColumns): void {
  for (let offset = 0; offset < page.length; offset += FIELDS_PER_SAMPLE) {
    const index = writeIndexes[page[offset]!]!++;
    timeUs[index] = page[offset + 1]!;
    values[index] = page[offset + 2]!;
    segmentIds[index] = page[offset + 3]!;
  }
}
