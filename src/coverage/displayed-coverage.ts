import { type Interval, IntervalMap } from '../time/interval-map';
import type { Span } from '../time/span';
import { SECOND_US } from '../time/units';
import { type CoverageState, isComplete, isExpired, isPending, KIND_BY_STATE } from './coverage-state';
import type { CoverageKind, CoverageSpan } from './types';

/** A first connect within this time of subscribing does not count as an outage. */
export const CONNECT_GRACE_US = 2 * SECOND_US;

/** The fields of a `CoverageTracker` that determine what is displayed. */
interface TrackedCoverage {
  states: readonly Interval<CoverageState>[];
  subscribedUs: number;
  connectedUs: number;
  headUs: number | undefined;
  /** The kind of the time after `headUs`, which the server has not yet confirmed. */
  tailKind: CoverageKind;
}

/** Returns the coverage to display up to `nowUs`. */
export function computeDisplayedCoverage(
  { states, subscribedUs, connectedUs, headUs, tailKind }: TrackedCoverage,
  nowUs: number,
  silences: readonly Span[],
  uncertainSpans: readonly Span[],
): CoverageSpan[] {
  const coverage = new IntervalMap<CoverageKind>();
  for (const { fromUs, toUs, kind: state } of states) coverage.set(fromUs, Math.min(toUs, nowUs), KIND_BY_STATE[state]);
  coverage.update(headUs ?? subscribedUs, nowUs, (kind) => kind ?? tailKind);
  // History that the server lacks from before the subscription is not reported as lost.
  const isLostAfterGrace = coverage.getKindAt(subscribedUs + CONNECT_GRACE_US) === 'lost';
  const graceEndUs = subscribedUs + (isLostAfterGrace ? 0 : CONNECT_GRACE_US);
  const firstCompleteUs = states.find((span) => isComplete(span.kind))?.fromUs ?? nowUs;
  coverage.update(Number.NEGATIVE_INFINITY, Math.min(graceEndUs, connectedUs, firstCompleteUs), (kind) =>
    kind === 'lost' ? undefined : kind,
  );
  for (const { fromUs, toUs } of states.filter(({ kind }) => isExpired(kind)))
    coverage.set(fromUs, Math.min(toUs, nowUs), 'lost');
  for (const { fromUs, toUs } of uncertainSpans)
    coverage.update(fromUs, toUs, (kind) => (kind === 'live' || kind === 'backfilled' ? 'uncertain' : kind));
  for (const { fromUs, toUs } of silences)
    coverage.update(fromUs, toUs, (kind) => (kind === 'live' || kind === 'backfilled' ? 'silent' : kind));
  // History that is still pending may contain a late upload that fills an earlier silence.
  const pendingHistory = states.findLast(({ kind, fromUs }) => isPending(kind) && fromUs < subscribedUs);
  if (pendingHistory)
    coverage.update(Number.NEGATIVE_INFINITY, pendingHistory.fromUs, (kind) => (kind === 'silent' ? 'pending' : kind));
  return [...coverage.spans];
}
