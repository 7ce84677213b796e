/** Finds where a log belongs in a vehicle's history, from the values that both have. */
import type { LogAlignment, LogColumns } from '../../../../protocol/log-import';
import { type Span, shiftSpan } from '../../../../time/span';
import { SECOND_US } from '../../../../time/units';
import { getColumnsSpan, type SignalColumns } from '../signal-columns';
import type { HistoryDatabase } from './history-database';
import { findWindowEndUs, readSignals } from './queries';
import { compareSamples, getValueKey } from './sample-matching';

/** A value that a log has more often says little about the time. */
const MAX_OCCURRENCES = 8;
/** How many stored samples with rare values must indicate the same offset. */
const MIN_VOTES = 20;
const MIN_EXACT_SHARE = 0.2;
const MAX_CANDIDATES = 8;
const VOTE_BIN_US = SECOND_US;
/** The search goes from the newest run backwards, and ends after this many samples. */
const MAX_SEARCHED_SAMPLES = 30_000_000;
const WINDOW_SAMPLES = 2 ** 17;

/** The times at which a signal changes to each of its rare values. A logger may repeat a slow signal in every row. */
type ValueIndex = Map<number, number[]>;

function indexRareValues({ timeUs, values }: LogColumns): ValueIndex {
  const timesByKey: ValueIndex = new Map();
  for (let index = 0; index < values.length; index++) {
    if (values[index] === values[index - 1]) continue;
    const key = getValueKey(values[index]!);
    const timesUs = timesByKey.get(key);
    if (!timesUs) timesByKey.set(key, [timeUs[index]!]);
    else if (timesUs.length <= MAX_OCCURRENCES) timesUs.push(timeUs[index]!);
  }
  for (const [key, { length }] of timesByKey) if (length > MAX_OCCURRENCES) timesByKey.delete(key);
  return timesByKey;
}

/** Calls `vote` with the offsets that each stored sample with a rare value indicates. A repeated value votes once. */
function collectVotes(
  { ingestUs, carUs, values }: SignalColumns,
  timesByKey: ValueIndex,
  vote: (ingestOffsetUs: number, carOffsetUs: number) => void,
): void {
  for (let index = 0; index < values.length; index++) {
    const timesUs = values[index] === values[index - 1] ? undefined : timesByKey.get(getValueKey(values[index]!));
    if (timesUs) for (const timeUs of timesUs) vote(ingestUs[index]! - timeUs, carUs[index]! - timeUs);
  }
}

const getMedian = (numbers: number[]): number => Float64Array.from(numbers).sort()[numbers.length >> 1]!;

/** Returns the offset that many votes give exactly, as they do if both sides have the car's timestamps, or else the median. */
function findCarOffsetUs(offsetsUs: number[]): number {
  const sortedUs = Float64Array.from(offsetsUs).sort();
  const runLength = Math.ceil(MIN_EXACT_SHARE * sortedUs.length);
  const countVotes = (offsetUs: number): number => sortedUs.lastIndexOf(offsetUs) - sortedUs.indexOf(offsetUs);
  const frequentUs = new Set(sortedUs.filter((offsetUs, index) => offsetUs === sortedUs[index + runLength]));
  return [...frequentUs].sort((first, second) => countVotes(second) - countVotes(first))[0] ?? getMedian(offsetsUs);
}

class AlignmentSearch {
  readonly #indexesByName: Map<string, ValueIndex>;
  readonly #selection: { vehicle: string; names: string[] };

  constructor(
    private readonly database: HistoryDatabase,
    vehicle: string,
    private readonly probes: readonly LogColumns[],
  ) {
    this.#indexesByName = new Map(probes.map((probe) => [probe.name, indexRareValues(probe)]));
    this.#selection = { vehicle, names: probes.map(({ name }) => name) };
  }

  /** Returns the approximate ingest offsets with the most votes. */
  async findCandidates(span: Span): Promise<number[]> {
    const { database } = this;
    const voteCounts = new Map<number, number>();
    const addVote = (ingestOffsetUs: number): void => {
      const bin = Math.round(ingestOffsetUs / VOTE_BIN_US);
      voteCounts.set(bin, (voteCounts.get(bin) ?? 0) + 1);
    };
    let sampleCount = 0;
    for (const activeSpan of database.spans.findOverlapping('active', this.#selection.vehicle, span).reverse()) {
      const endUs = Math.min(activeSpan.toUs, span.toUs);
      let fromUs = Math.max(activeSpan.fromUs, span.fromUs);
      while (fromUs < endUs && sampleCount < MAX_SEARCHED_SAMPLES) {
        const toUs = findWindowEndUs(database, this.#selection, { fromUs, toUs: endUs }, WINDOW_SAMPLES);
        for (const stored of readSignals(database, this.#selection, { fromUs, toUs })) {
          collectVotes(stored, this.#indexesByName.get(stored.name)!, addVote);
          sampleCount += stored.values.length;
        }
        fromUs = toUs;
        await database.timeSlicer.waitForTimeSlice();
      }
    }
    const bins: number[] = [];
    for (const [bin, voteCount] of [...voteCounts].sort((first, second) => second[1] - first[1])) {
      if (bins.length === MAX_CANDIDATES || voteCount < MIN_VOTES / 2) break;
      if (bins.every((otherBin) => Math.abs(otherBin - bin) > 2)) bins.push(bin);
    }
    return bins.map((bin) => bin * VOTE_BIN_US);
  }

  /** Returns the exact offsets near `approximateOffsetUs`, if every probe agrees with the stored samples there. */
  verifyCandidate(approximateOffsetUs: number): LogAlignment | undefined {
    const { fromUs, toUs } = getColumnsSpan(this.probes.map(({ timeUs }) => ({ ingestUs: timeUs })));
    const span = shiftSpan({ fromUs: fromUs - VOTE_BIN_US, toUs: toUs + VOTE_BIN_US }, approximateOffsetUs);
    const storedSignals = readSignals(this.database, this.#selection, span);
    const [ingestOffsetsUs, carOffsetsUs]: [number[], number[]] = [[], []];
    for (const stored of storedSignals) {
      collectVotes(stored, this.#indexesByName.get(stored.name)!, (ingestOffsetUs, carOffsetUs) => {
        if (Math.abs(ingestOffsetUs - approximateOffsetUs) > VOTE_BIN_US) return;
        ingestOffsetsUs.push(ingestOffsetUs);
        carOffsetsUs.push(carOffsetUs);
      });
    }
    if (carOffsetsUs.length < MIN_VOTES) return undefined;
    // An earlier import of the log adds votes mostly at these offsets, so it does not move them.
    const alignment = { ingestOffsetUs: getMedian(ingestOffsetsUs), carOffsetUs: findCarOffsetUs(carOffsetsUs) };
    const isConsistent = storedSignals.every((stored) => {
      const { name, timeUs, values } = this.probes.find((probe) => probe.name === stored.name)!;
      const ingestUs = timeUs.map((atUs) => atUs + alignment.ingestOffsetUs);
      const carUs = timeUs.map((atUs) => atUs + alignment.carOffsetUs);
      const createdOffsetsUs = new Float64Array(values.length);
      return compareSamples({ name, ingestUs, carUs, values, createdOffsetsUs }, stored).isConsistent;
    });
    return isConsistent ? alignment : undefined;
  }
}

/** Returns each alignment at which `probes`, a few non-empty signals of a log, agree with the samples in `span`. */
export async function findAlignments(
  database: HistoryDatabase,
  vehicle: string,
  probes: readonly LogColumns[],
  span: Span,
): Promise<LogAlignment[]> {
  if (probes.length === 0) return [];
  const search = new AlignmentSearch(database, vehicle, probes);
  const alignments: LogAlignment[] = [];
  for (const offsetUs of await search.findCandidates(span)) {
    const alignment = search.verifyCandidate(offsetUs);
    if (alignment) alignments.push(alignment);
    await database.timeSlicer.waitForTimeSlice();
  }
  return alignments;
}
