import type { VehicleDescription } from '../../../protocol/catalogue';
import type { ImportedSpan, SampleBlock } from '../../../protocol/history';
import type { Summary } from '../../../series/summary';
import type { Span } from '../../../time/span';

/** Some signals of one vehicle in a span of the shared axis. */
export interface SignalQuery {
  vehicle: string;
  names: string[];
  span: Span;
}

/** The signals that a vehicle has in a range. */
export interface RangeContents {
  signals: { name: string; sampleCount: number }[];
  description: VehicleDescription | undefined;
}

export interface SummaryResponse {
  summaries: Map<string, Summary>;
  /** The spans in which the server may lack samples. */
  missingSpans: Span[];
  /** The spans in which some signals lack nothing, whatever `missingSpans` says. */
  importedSpans?: ImportedSpan[] | undefined;
}

/** Every sample that the server has for a query. */
export interface SampleResponse {
  blocks: SampleBlock[];
  missingSpans: Span[];
  importedSpans?: ImportedSpan[] | undefined;
  /** The spans whose samples the relay stamped after a delay. */
  uncertainSpans: Span[];
}

/** A server's stored samples: a relay's disk history, or Mapache's database. Every method rejects if it fails. */
export interface Archive {
  describeRange(vehicle: string, span: Span, signal: AbortSignal): Promise<RangeContents>;
  /** Undefined if the server has no summaries. */
  fetchSummaries?(query: SignalQuery, bucketCount: number, signal: AbortSignal): Promise<SummaryResponse>;
  fetchSamples(query: SignalQuery, signal: AbortSignal): Promise<SampleResponse>;
}
