import { shiftSpan } from '../time/span';
import type { ClientTotals, RequestLogEntry, RequestOutcome } from './types';

const MAX_ENTRIES = 500;

type RequestDetails = Pick<
  RequestLogEntry,
  'vehicle' | 'origin' | 'transport' | 'reason' | 'source' | 'backoffUs' | 'cursorUs' | 'requestedSpan'
>;

/** A bounded log of the client's requests, for the inspector. */
export class RequestLog {
  readonly totals: ClientTotals = { sampleCount: 0, duplicateCount: 0, malformedCount: 0, bytes: 0, backfillBytes: 0 };
  private entries: RequestLogEntry[] = [];
  private lastId = 0;

  constructor(private readonly getNowUs: () => number) {}

  startEntry(details: RequestDetails): RequestLogEntry {
    const initialResults = { hasResponded: false, sampleCount: 0, duplicateCount: 0, unavailableSpans: [] };
    const entry: RequestLogEntry = {
      id: ++this.lastId,
      ...details,
      ...initialResults,
      startUs: this.getNowUs(),
      outcome: 'open',
      detail: '',
    };
    if (this.entries.push(entry) > MAX_ENTRIES) this.entries.splice(this.findIndexToEvict(), 1);
    return entry;
  }

  finishEntry(entry: RequestLogEntry, outcome: RequestOutcome, detail = ''): void {
    if (entry.outcome === 'open') Object.assign(entry, { outcome, detail, endUs: this.getNowUs() });
  }

  /** Shifts the entries that were logged before the ingest clock was known. */
  shift(deltaUs: number): void {
    for (const entry of this.entries) {
      entry.startUs! += deltaUs;
      if (entry.endUs !== undefined) entry.endUs += deltaUs;
    }
  }

  evictBefore(ingestUs: number): void {
    this.entries = this.entries.filter((entry) => (entry.endUs ?? ingestUs) >= ingestUs);
  }

  /** Returns copies, which the caller may retain, with `offsetUs` added to each time. */
  getEntries(isClockKnown: boolean, offsetUs: number): RequestLogEntry[] {
    const shiftTime = (timeUs: number | undefined) => timeUs && timeUs + offsetUs;
    return this.entries.map((entry) => ({
      ...entry,
      startUs: isClockKnown ? shiftTime(entry.startUs) : undefined,
      endUs: isClockKnown ? shiftTime(entry.endUs) : undefined,
      cursorUs: shiftTime(entry.cursorUs),
      requestedSpan: entry.requestedSpan && shiftSpan(entry.requestedSpan, offsetUs),
      receivedSpan: entry.receivedSpan && shiftSpan(entry.receivedSpan, offsetUs),
      confirmedSpans: entry.confirmedSpans?.map((span) => shiftSpan(span, offsetUs)),
      unavailableSpans: entry.unavailableSpans.map((span) => shiftSpan(span, offsetUs)),
    }));
  }

  /** Drop checks that found no new samples are evicted first. On a busy stream they would otherwise fill the log. */
  private findIndexToEvict(): number {
    const olderEntries = this.entries.slice(0, -MAX_ENTRIES / 5);
    const emptyCheckIndex = olderEntries.findIndex(
      ({ reason, sampleCount, duplicateCount }) => reason === 'possible-drop' && sampleCount === duplicateCount,
    );
    if (emptyCheckIndex >= 0) return emptyCheckIndex;
    const oldestEndedIndex = olderEntries.findIndex(({ outcome }) => outcome !== 'open');
    return Math.max(0, oldestEndedIndex);
  }
}
