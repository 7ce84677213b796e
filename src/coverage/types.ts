import type { Span } from '../time/span';

/** `silent` is a span that the server confirmed as complete and in which the car sent nothing. `uncertain` is complete too, but the relay assigned its timestamps after a delay. */
export type CoverageKind = 'live' | 'backfilled' | 'pending' | 'lost' | 'silent' | 'uncertain';

export interface CoverageSpan extends Span {
  kind: CoverageKind;
}

/** The coverage of one vehicle and pattern: sorted, disjoint spans of ingest time. */
export interface PatternCoverage {
  vehicle: string;
  pattern: string;
  spans: CoverageSpan[];
}

/** Whether all samples in the span, if there were any, were delivered. */
export const isConfirmed = ({ kind }: CoverageSpan): boolean => kind !== 'pending' && kind !== 'lost';
