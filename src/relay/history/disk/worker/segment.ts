import { compilePatterns, isGlob, type NameMatcher } from '../../../../protocol/glob';
import type { Span } from '../../../../time/span';
import { MINUTE_US } from '../../../../time/units';
import type { SignalSelection } from '../messages';
import type { SignalColumns } from '../signal-columns';
import type { BucketSink } from '../stored/chunk-codec';

/** No segment crosses a multiple of this. */
export const MAX_SEGMENT_US = MINUTE_US;

/** A part of one vehicle's history. Its span is from its first sample to 1 µs after its last. */
export interface Segment extends Span {
  id: number;
  vehicle: string;
  epoch: number;
}

/** Reads a segment, whether it is compacted or not. It is valid until the next change to the segment. */
export interface SegmentReader {
  countSamples(filter: NameFilter): { name: string; sampleCount: number }[];
  /** The result may include samples outside `span`. */
  readSignals(filter: NameFilter, span: Span): SignalColumns[];
  /** Passes each signal's samples to its sink, in groups that cross no multiple of `bucketUs`. */
  summarize(filter: NameFilter, bucketUs: number, getSink: (name: string) => BucketSink): void;
}

export interface NameFilter {
  matches: NameMatcher;
  /** All the names that match, as a JSON array, if they are known. They are faster to look up than to search for. */
  namesJson?: string;
}

export const ALL_NAMES: NameFilter = { matches: () => true };

export function createNameFilter({ names, patterns }: SignalSelection): NameFilter {
  const exactNames = names ?? (patterns?.some(isGlob) ? undefined : patterns);
  if (!exactNames) return patterns ? { matches: compilePatterns(patterns) } : ALL_NAMES;
  const nameSet = new Set(exactNames);
  return { matches: (name) => nameSet.has(name), namesJson: JSON.stringify([...nameSet]) };
}
