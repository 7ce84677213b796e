import type {
  HistoryQuery,
  HistoryRange,
  HistorySignals,
  HistoryStatus,
  SampleBlock,
  SignalSummary,
} from '../../protocol/history';
import type { ImportConfirmation, LogAlignment, LogColumns } from '../../protocol/log-import';
import type { Span } from '../../time/span';
import { SECOND_US } from '../../time/units';

/** A silence shorter than this does not end an active span. */
export const MIN_SILENCE_US = 5 * SECOND_US;

/** The disk failed, is full or did not respond. `message` is a sentence for the user. */
export class ArchiveError extends Error {}

/** A log's samples cannot be stored as they are. */
export class InvalidLogError extends ArchiveError {}

export interface ArchiveStatus extends Pick<HistoryStatus, 'vehicles' | 'sizeBytes' | 'maxBytes' | 'warnings'> {
  storage: 'disk' | 'temporary';
  /** The directory in use, which is not `--data-dir` if another relay has that one. Undefined for `temporary`. */
  directory: string | undefined;
}

/** All selected samples whose ingest time is in the span, as one non-empty block for each signal, sorted by name. */
export interface SampleWindow extends Span {
  blocks: SampleBlock[];
}

/** `version` is that of the format of `value`, which must be JSON. The owner of `kind` validates and migrates it. */
export interface ArchiveRecord {
  id: string;
  version: number;
  value: unknown;
}

export interface RecordChange {
  kind: string;
  id: string;
  /** Undefined deletes the record. */
  record: Omit<ArchiveRecord, 'id'> | undefined;
  /**
   * A range that is not evicted while this version of the record exists. Its `toUs` may be infinite. `deleteRange`
   * ignores it.
   */
  protectedRange?: Span & { vehicle: string };
}

/**
 * The disk history, for everything but a stream's replay.
 *
 * Times are ingest times in wall time, as in the protocol: the present is `clock() + clock.stepUs`, and callers convert
 * nothing. A sample keeps the wall time at which it was ingested, even if the system clock is stepped later. A span may
 * have infinite ends. A call sees every sample appended before it. The work is done in a worker
 * thread, and a failure rejects with an {@link ArchiveError}.
 */
export interface HistoryArchive {
  /** Never waits for the disk, so the sizes and ranges may be a second old. */
  getStatus(): ArchiveStatus;

  /**
   * Returns `span`, cut off at the ingest watermark, with its ingest gaps and its deleted and evicted parts as `missing`.
   * Call it before a read to find where the read may end, and again afterwards, since eviction continues during a read.
   */
  confirmRange(vehicle: string, span: Omit<HistoryQuery, 'vehicle'>): Promise<HistoryRange>;
  /**
   * Returns the spans that overlap `span` in which `vehicle` has samples, sorted and not clipped. Each is from its first
   * sample to 1 µs after its last.
   */
  listActiveSpans(vehicle: string, span: Span): Promise<Span[]>;
  /** Returns the selected signals that have samples in the range, and the description that applied at its end. */
  listSignals(query: HistoryQuery): Promise<HistorySignals>;
  /**
   * Yields the raw samples in non-empty windows, in time order, without those that a publisher sent again. A window has roughly `maxWindowSamples` at most, by
   * default a million, which is also the fastest. The caller owns the arrays, and may stop at any time.
   */
  readSamples(query: HistoryQuery, maxWindowSamples?: number): AsyncIterable<SampleWindow>;
  /**
   * Yields a summary of each selected signal that has samples in the range, which must be finite. A `bucketUs` over a
   * second is rounded down to whole seconds, which are stored; shorter buckets are computed from raw samples. The range is
   * widened to multiples of the bucket width. The caller must limit the number of buckets.
   */
  readSummaries(query: HistoryQuery, bucketUs: number): AsyncIterable<SignalSummary>;

  /** Deletes the samples of `vehicle` in `span`, up to the present. The range is then `missing`, in replays too. */
  deleteRange(vehicle: string, span: Span): Promise<void>;
  /** Returns each alignment at which `probes`, a few non-empty signals of a log, agree with the samples in `span`. */
  findAlignments(vehicle: string, probes: readonly LogColumns[], span: Span): Promise<LogAlignment[]>;
  /**
   * Adds samples at past ingest times, except those that are already stored, and resolves to the number added. Each block
   * must be sorted by both of its times. An invalid one rejects with an {@link InvalidLogError}. Samples outside `span`
   * only take part in the comparison.
   */
  importSamples(vehicle: string, blocks: readonly SampleBlock[], span?: Span): Promise<number>;
  /** Records that a log's samples are all imported. Its spans are then no longer `missing` for its signals. */
  confirmImport(confirmation: ImportConfirmation): Promise<void>;

  /** Returns the records of `kind`, sorted by id. Records are never evicted. */
  listRecords(kind: string): Promise<ArchiveRecord[]>;
  /** Applies all of `changes` or none, and resolves once they are committed. */
  writeRecords(changes: readonly RecordChange[]): Promise<void>;
}
