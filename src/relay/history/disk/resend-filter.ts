import type { SampleBlock } from '../../../protocol/history';
import {
  ClockRestartDetector,
  INGEST_TOLERANCE_US,
  isSameValue,
  SequenceCursor,
} from '../../../series/sample-identity';
import { SECOND_US } from '../../../time/units';
import { concatenateDoubles } from './signal-columns';

/** How many earlier samples of a signal are searched for the original of a duplicate. */
const MAX_SEARCH_SAMPLES = 512;
/** The same for the first sample of a burst. Mosquitto queues 1,000 messages. */
const MAX_BURST_SEARCH_SAMPLES = 2_048;
/** The end of a run of increasing timestamps that the detector must observe. The middle tells it nothing. */
const OBSERVED_TAIL_SAMPLES = 16;
const STEP_SAMPLES = 4_096;

const mapColumns = (name: string, getColumn: (key: 'carUs' | 'ingestUs' | 'values') => Float64Array): SampleBlock => ({
  name,
  carUs: getColumn('carUs'),
  ingestUs: getColumn('ingestUs'),
  values: getColumn('values'),
});

/**
 * Returns how many samples from `index` are a burst that repeats earlier ones. A clock that has stepped back also repeats
 * timestamps, but in real time. Only a reader of stored samples can tell the two apart, since that takes later samples.
 */
function countResentSamples({ carUs, ingestUs, values }: SampleBlock, index: number): number {
  if (!(carUs[index]! < carUs[index - 1]! - INGEST_TOLERANCE_US)) return 0;
  const isSame = (first: number, second: number) =>
    carUs[first] === carUs[second] && isSameValue(values[first]!, values[second]!);
  const minIndex = Math.max(0, index - MAX_BURST_SEARCH_SAMPLES);
  let original = index - 1;
  while (original >= minIndex && !isSame(original, index)) original--;
  // An uptime that is this small may be that of the next boot.
  if (original < minIndex || carUs[index]! <= ingestUs[index]! - ingestUs[original]! + SECOND_US) return 0;
  let count = 1;
  while (original + count < index && isSame(original + count, index + count)) count++;
  // After a step, the car's time does not catch up with where it was.
  const hasCaughtUp = (other: number) =>
    carUs[other]! >= carUs[index - 1]! && carUs[other]! - carUs[index]! > 2 * (ingestUs[other]! - ingestUs[index]!);
  return hasCaughtUp(index + count - 1) || hasCaughtUp(index + count) ? count : 0;
}

/** Removes the samples of one signal that its publisher sent again, by the rule of sample identity. */
export class ResendFilter {
  readonly #detector = new ClockRestartDetector();
  readonly #cursor = new SequenceCursor();
  #maxCarUs = Number.NEGATIVE_INFINITY;
  /** A copy of the last samples of the earlier blocks. */
  #tail = mapColumns('', () => new Float64Array());

  /** Yields `block` without its duplicates, after an undefined at each point where the work may pause. */
  *filterBlock(block: SampleBlock): Generator<SampleBlock | undefined> {
    const tail = this.#tail;
    const joinColumn = (key: 'carUs' | 'ingestUs' | 'values', from: number) =>
      concatenateDoubles([tail[key], block[key].subarray(from)]);
    this.#tail = mapColumns('', (key) =>
      block.values.length < MAX_BURST_SEARCH_SAMPLES
        ? joinColumn(key, 0).subarray(-MAX_BURST_SEARCH_SAMPLES)
        : block[key].slice(-MAX_BURST_SEARCH_SAMPLES),
    );
    if (this.#observeIfIncreasing(block)) {
      yield block;
      return;
    }
    const joined = mapColumns(block.name, (key) => joinColumn(key, 0));
    const tailLength = tail.values.length;
    const isDuplicate = new Uint8Array(block.values.length);
    for (let index = 0; index < isDuplicate.length; index++) {
      // The detector does not observe a burst, which it would take for a step of the clock.
      const burstLength = isDuplicate[index] ? 0 : countResentSamples(joined, tailLength + index);
      if (burstLength > 0) isDuplicate.fill(1, index, index + burstLength);
      else if (!isDuplicate[index] && this.#isDuplicate(joined, tailLength + index)) isDuplicate[index] = 1;
      if ((index + 1) % STEP_SAMPLES === 0) yield undefined;
    }
    yield isDuplicate.includes(1)
      ? mapColumns(block.name, (key) => block[key].filter((_, index) => !isDuplicate[index]))
      : block;
  }

  /** The usual case, in which no sample can be a duplicate. */
  #observeIfIncreasing({ carUs, ingestUs }: SampleBlock): boolean {
    let maxCarUs = this.#maxCarUs;
    for (let index = 0; index < carUs.length; index++) {
      if (carUs[index]! <= maxCarUs) return false;
      maxCarUs = carUs[index]!;
    }
    this.#maxCarUs = maxCarUs;
    for (let index = 0; index < carUs.length; index = Math.max(index + 1, carUs.length - OBSERVED_TAIL_SAMPLES))
      this.#detector.observeSample(this.#cursor, carUs[index]!, ingestUs[index]!);
    return true;
  }

  #isDuplicate({ carUs, ingestUs, values }: SampleBlock, index: number): boolean {
    const timeUs = carUs[index]!;
    this.#detector.observeSample(this.#cursor, timeUs, ingestUs[index]!);
    if (timeUs > this.#maxCarUs) {
      this.#maxCarUs = timeUs;
      return false;
    }
    const minIngestUs = this.#cursor.isRepeating ? Number.NEGATIVE_INFINITY : ingestUs[index]! - INGEST_TOLERANCE_US;
    const minIndex = Math.max(0, index - MAX_SEARCH_SAMPLES);
    for (let other = index - 1; other >= minIndex && ingestUs[other]! >= minIngestUs; other--) {
      if (carUs[other] === timeUs && isSameValue(values[other]!, values[index]!))
        return this.#detector.isSameSegment(this.#cursor, timeUs, ingestUs[other]!, false);
    }
    return false;
  }
}
