import type { RequestLogEntry, RequestOutcome, SourceKind } from '../../../client/types';
import type { CoverageKind, CoverageSpan } from '../../../coverage/types';
import { type Interval, IntervalMap } from '../../../time/interval-map';
import type { Span } from '../../../time/span';
import { SECOND_US } from '../../../time/units';

export const CAUSE_LABELS: Record<RequestLogEntry['reason'], string> = {
  'first-connect': 'First connect',
  reconnect: 'Reconnect',
  'dead-stream': 'Dead stream',
  lag: 'Fell behind',
  wake: 'Woke up',
  subscription: 'New signals',
  transport: 'New transport',
  history: 'History',
  gap: 'Gap',
  'possible-drop': 'Possible drop',
  'follow-up': 'Follow-up',
  retry: 'Retry',
};

export const OUTCOME_LABELS: Record<RequestOutcome, string> = {
  open: 'Open',
  done: 'Done',
  closed: 'Closed',
  cut: 'Cut',
  failed: 'Failed',
  busy: 'Busy',
  refused: 'Refused',
};

export const SOURCE_LABELS: Record<SourceKind, string> = {
  relay: 'Relay',
  'mapache-live': 'Mapache live',
  'mapache-query': 'Mapache database',
};

const MIN_MARGIN_US = SECOND_US;

export const getDurationUs = ({ fromUs, toUs }: Span): number => toUs - fromUs;

export const hasFailed = ({ outcome }: RequestLogEntry): boolean => !['open', 'done', 'closed'].includes(outcome);

/**
 * Whether `entry` is a successful recheck that returned no new samples. A busy stream is checked for drops continually,
 * and a span that the server lacks is requested repeatedly although the first response already reported it.
 */
export function isRoutine(entry: RequestLogEntry): boolean {
  const { reason, sampleCount, duplicateCount, unavailableSpans, expiredSpans = [] } = entry;
  const isConfirmed = unavailableSpans.length + expiredSpans.length === 0;
  const isRecheck = reason === 'retry' || (reason === 'possible-drop' && isConfirmed);
  return isRecheck && sampleCount === duplicateCount && !hasFailed(entry);
}

/** One entry, or the first of several consecutive attempts that failed in the same way. `backoffUs` is their total. */
export interface RequestGroup extends RequestLogEntry {
  attemptCount: number;
}

/**
 * Groups the failed attempts of an outage, so that they do not push the requests that recovered from it out of view.
 */
export function groupRetries(
  entries: readonly RequestLogEntry[],
  startsGroup: (entry: RequestLogEntry) => boolean,
): RequestGroup[] {
  const isGroupable = (entry: RequestLogEntry) => hasFailed(entry) && !entry.hasResponded;
  const groups: RequestGroup[] = [];
  /** For each origin and vehicle, the group that the next failure may join. */
  const openGroups = new Map<string, RequestGroup>();
  for (const entry of entries) {
    const key = `${entry.origin} ${entry.source === 'mapache-query'} ${entry.vehicle}`;
    const group = openGroups.get(key);
    if (
      group &&
      isGroupable(entry) &&
      !startsGroup(entry) &&
      group.detail === entry.detail &&
      group.reason === entry.reason
    ) {
      Object.assign(group, {
        attemptCount: group.attemptCount + 1,
        backoffUs: group.backoffUs + entry.backoffUs,
        endUs: entry.endUs,
      });
      continue;
    }
    groups.push({ ...entry, attemptCount: 1 });
    if (isGroupable(entry)) openGroups.set(key, groups.at(-1)!);
    else openGroups.delete(key);
  }
  return groups;
}

/** Returns the span during which the request was open, or undefined if the ingest clock was unknown. */
export function getOpenSpan({ startUs, endUs }: RequestLogEntry, nowUs: number): Span | undefined {
  return startUs === undefined ? undefined : { fromUs: startUs, toUs: endUs ?? Math.max(startUs, nowUs) };
}

/** Returns the span to show for `entry`: the requested span, or else its open span, with a margin on each side. */
export function getFocusSpan(entry: RequestLogEntry, nowUs: number): Span | undefined {
  const span = entry.requestedSpan ?? getOpenSpan(entry, nowUs);
  if (!span) return undefined;
  const marginUs = Math.max(MIN_MARGIN_US, getDurationUs(span) / 5);
  return { fromUs: span.fromUs - marginUs, toUs: span.toUs + marginUs };
}

/** Returns the source of each span that `entries` completed. Where they overlap, the latest request is named. */
export function mapSources(entries: readonly RequestLogEntry[]): IntervalMap<SourceKind> {
  return new IntervalMap(
    entries.flatMap(({ source, confirmedSpans = [] }): Interval<SourceKind>[] =>
      source ? confirmedSpans.map((span) => ({ ...span, kind: source })) : [],
    ),
  );
}

/** Returns the total duration of `kind` inside `within`. */
export function sumCoverageUs(spans: readonly CoverageSpan[], kind: CoverageKind, within: Span): number {
  return spans
    .filter((span) => span.kind === kind)
    .reduce(
      (sumUs, { fromUs, toUs }) => sumUs + Math.max(0, Math.min(toUs, within.toUs) - Math.max(fromUs, within.fromUs)),
      0,
    );
}

export const formatInteger = new Intl.NumberFormat('en').format;
