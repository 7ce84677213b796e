import type { Client, ConnectionStatus, QueryServiceStatus, SampleBatch } from '../../client/types';
import { formatTimeUs } from '../../protocol/signal';
import { IntervalSet } from '../../time/interval-set';
import { ALL_TIME, getBoundingSpan, intersectSpans, type Span, shiftSpan } from '../../time/span';
import { SECOND_US } from '../../time/units';

const formatCount = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
const formatRange = ({ fromUs, toUs }: Span): string => `${formatTimeUs(fromUs)} to ${formatTimeUs(toUs)}`;
const formatRangeWithDuration = (span: Span): string =>
  `${formatRange(span)} (${((span.toUs - span.fromUs) / SECOND_US).toFixed(1)} s)`;

function formatQueryServiceAdvice({ state, url, detail }: QueryServiceStatus): string {
  return state === 'unauthorized'
    ? `Mapache's query service at ${url} needs a valid token (${detail}). Give --history-token, or set PITWALL_HISTORY_TOKEN.`
    : `Mapache's query service, which has older data, does not answer at ${url} (${detail}). Give its address with --history.`;
}

/** Writes the status lines of `pitwall stream`: each replay, each lost range, and each change of connection state. */
export class StatusReporter {
  private replayedNames = new Set<string>();
  private replayedRowCount = 0;
  private replayedSpan: Span | undefined;
  /** Without the steps of the server's clock. */
  private readonly reportedSpans = { lost: new IntervalSet(), uncertain: new IntervalSet() };
  private reportedWarnings: readonly string[] = [];
  private reportedFailure = '';
  private reportedMalformedCount = 0;

  constructor(
    private readonly client: Client,
    private readonly writeLine: (line: string) => void,
    /** Nothing after this time is reported. */
    private readonly getUntilUs: () => number | undefined = () => undefined,
  ) {}

  recordReplayedBatch({ names, ingestUs }: SampleBatch): void {
    this.replayedRowCount += names.length;
    for (const name of names) this.replayedNames.add(name);
    this.replayedSpan = getBoundingSpan(this.replayedSpan, { fromUs: ingestUs[0]!, toUs: ingestUs.at(-1)! });
  }

  /**
   * Reports a finished replay. `sinceUs` is the requested start of the first replay, which may be long before the
   * client's coverage starts. Returns the ranges that are still pending if the replay was abandoned.
   */
  reportReplayEnd(sinceUs: number | undefined): Span[] {
    const coverage = this.client.getCoverage();
    const startUs = Math.max(
      ...coverage.map(({ spans }) => spans[0]?.fromUs ?? this.client.getIngestNowUs() ?? Number.NaN),
    );
    const spansBeforeCoverage = sinceUs !== undefined && sinceUs < startUs ? [{ fromUs: sinceUs, toUs: startUs }] : [];
    this.reportReplayedRows('Replayed');
    this.reportLosses(spansBeforeCoverage, 'The server does not hold');
    const nowUs = this.client.getIngestNowUs();
    if (nowUs === undefined) this.writeLine("The server's history has no samples of these signals.");
    else if (sinceUs !== undefined && sinceUs > nowUs + SECOND_US)
      this.writeLine(`warning: --since is ahead of the server's clock, which reads ${formatTimeUs(nowUs)}`);
    const pendingSpans = coverage[0]?.spans.filter(({ kind, toUs }) => kind === 'pending' && toUs < nowUs!) ?? [];
    const abandonedSpans = this.client.getStatus().warnings.length > 0 ? this.clipSpans(pendingSpans) : [];
    for (const span of abandonedSpans) this.writeLine(`Not fetched yet: ${formatRangeWithDuration(span)}`);
    return abandonedSpans;
  }

  /** Reports the rows that were backfilled, and the ranges that were lost, outside a replay. */
  reportBackfills(isReplayEnabled: boolean): void {
    if (this.replayedRowCount > 0) this.reportReplayedRows('Recovered');
    this.reportLosses([], isReplayEnabled ? 'The server does not hold' : 'Not replayed:');
  }

  reportConnectionStatus({ state, detail, warnings: clientWarnings, queryService }: ConnectionStatus): void {
    const warnings = queryService?.isNeeded
      ? [...clientWarnings, formatQueryServiceAdvice(queryService)]
      : clientWarnings;
    for (const warning of warnings) if (!this.reportedWarnings.includes(warning)) this.writeLine(`warning: ${warning}`);
    this.reportedWarnings = warnings;
    const isDisconnected = state === 'reconnecting' || state === 'connecting';
    // The client's `detail` ends with "Trying again." only after a failed attempt.
    if (isDisconnected && detail.endsWith('again.') && !this.reportedFailure) {
      this.reportedFailure = detail;
      this.writeLine(detail);
    } else if (!isDisconnected && state !== 'refused' && this.reportedFailure) {
      this.reportedFailure = '';
      this.writeLine('Connected.');
    }
  }

  /** Reports the ranges that are still pending at exit, and so will never be fetched. */
  reportPendingAtExit(): void {
    const pendingSpans = this.client.getCoverage()[0]?.spans.filter(({ kind }) => kind === 'pending') ?? [];
    for (const span of this.clipSpans(pendingSpans))
      this.writeLine(`Stopped before the server confirmed ${formatRangeWithDuration(span)}`);
  }

  reportMalformedRecords(): void {
    const { malformedCount } = this.client.getTotals();
    if (malformedCount > this.reportedMalformedCount)
      this.writeLine(
        `warning: skipped ${formatCount(malformedCount - this.reportedMalformedCount, 'malformed record')}`,
      );
    this.reportedMalformedCount = malformedCount;
  }

  private clipSpans(spans: readonly Span[]): Span[] {
    const range = { ...ALL_TIME, toUs: this.getUntilUs() ?? ALL_TIME.toUs };
    return spans.flatMap((span) => intersectSpans(span, range) ?? []);
  }

  private reportReplayedRows(verb: string): void {
    const rangeText = this.replayedSpan
      ? `, ${formatRange(shiftSpan(this.replayedSpan, this.client.getClockStepUs()))}`
      : '';
    this.writeLine(
      `${verb} ${formatCount(this.replayedRowCount, 'row')} of ${formatCount(this.replayedNames.size, 'signal')}${rangeText}`,
    );
    this.replayedNames = new Set();
    this.replayedRowCount = 0;
    this.replayedSpan = undefined;
  }

  private reportLosses(spansBeforeCoverage: readonly Span[], prefix: string): void {
    const spans = this.client.getCoverage()[0]?.spans ?? [];
    const lostSpans = spans.filter(({ kind }) => kind === 'lost');
    const uncertainSpans = spans.filter(({ kind }) => kind === 'uncertain');
    this.reportNewSpans('lost', this.client.getExpiredSpans(), 'Expired before it could be fetched:');
    this.reportNewSpans('lost', [...spansBeforeCoverage, ...lostSpans], prefix);
    this.reportNewSpans('uncertain', uncertainSpans, 'Sample times are uncertain from');
  }

  private reportNewSpans(kind: 'lost' | 'uncertain', spans: readonly Span[], prefix: string): void {
    const stepUs = this.client.getClockStepUs();
    const newSpans = new IntervalSet(this.clipSpans(spans));
    for (const span of this.reportedSpans[kind].spans) newSpans.delete(shiftSpan(span, stepUs));
    for (const span of newSpans.spans) {
      this.reportedSpans[kind].add(shiftSpan(span, -stepUs));
      this.writeLine(`${prefix} ${formatRangeWithDuration(span)}`);
    }
  }
}
