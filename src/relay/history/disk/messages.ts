/** What the main thread and the disk's worker thread send each other. All times are in wall time. */
import type { CatalogueVehicle, VehicleDescription } from '../../../protocol/catalogue';
import type { HistorySignals, SampleBlock, SignalSummary } from '../../../protocol/history';
import type { ImportConfirmation, LogAlignment, LogColumns } from '../../../protocol/log-import';
import type { Span } from '../../../time/span';
import type { ArchiveRecord, ArchiveStatus, RecordChange } from '../history-archive';
import type { SampleBatch } from './sample-batch';
import type { SpanKind } from './stored/schema';

export interface DiskOptions {
  /** Undefined keeps the history in a temporary file. */
  directory: string | undefined;
  /** Undefined leaves only the disk's free space as the limit. */
  maxBytes: number | undefined;
}

export interface VehicleSpan extends Span {
  vehicle: string;
}

export interface ImportedSignals {
  names: string[];
  /** The signals that the vehicle sent around that time, and that the log lacks. */
  absentNames: string[];
}

export interface SpanChange extends VehicleSpan {
  kind: SpanKind | 'imported';
  isAdded: boolean;
  /** Set for `imported`. */
  signals?: ImportedSignals;
}

export interface DescriptionChange {
  vehicle: string;
  fromUs: number;
  description: VehicleDescription | undefined;
}

export interface EpochBatch extends SampleBatch {
  epoch: number;
  /** The end of the batch's ingest times. */
  toUs: number;
}

/** What is committed together. All the samples of `recordedSpans` are in this write or an earlier one. */
export interface ArchiveWrite {
  batches: EpochBatch[];
  recordedSpans: Span[];
  /** The parts of `recordedSpans` in which one vehicle's input was disconnected. */
  vehicleGaps: VehicleSpan[];
  uncertainSpans: VehicleSpan[];
  descriptions: DescriptionChange[];
  /** The current epoch, and its ingest watermark. */
  epoch: number;
  watermarkUs: number;
}

/** Without either field, every signal is selected. */
export interface SignalSelection {
  names?: readonly string[];
  patterns?: readonly string[] | undefined;
}

export interface VehicleSelection extends SignalSelection {
  vehicle: string;
}

/** The offset of each field in a row of a {@link ReplayWindow}. */
export const REPLAY_ROW = { nameIndex: 0, ingestUs: 1, carUs: 2, createdUs: 3, value: 4, length: 5 } as const;

/** The samples from the start of the requested span to `toUs`, in ingest order. A name index refers to `signals`. */
export interface ReplayWindow {
  toUs: number;
  signals: { vehicle: string; name: string }[];
  rows: Float64Array;
}

export interface ArchiveMethods {
  /** `nowUs` and `retentionUs` select the signals of the catalogue that it returns. */
  open(options: DiskOptions, nowUs: number, retentionUs: number): CatalogueVehicle[];
  /** A failure is not thrown, but becomes a warning, and the samples' range is not recorded. */
  write(write: ArchiveWrite): void;
  listActiveSpans(vehicle: string, span: Span): Span[];
  listSignals(selection: VehicleSelection, span: Span): HistorySignals;
  /** Reads from the start of `span` to `toUs`, which is chosen to limit the number of samples. */
  readWindow(selection: VehicleSelection, span: Span, maxSamples: number): { toUs: number; blocks: SampleBlock[] };
  readReplayWindow(selections: VehicleSelection[], span: Span, excludedEpochs: number[]): ReplayWindow;
  /** The ends of `span` must be multiples of `bucketUs`. */
  readSummaries(selection: VehicleSelection, span: Span, bucketUs: number): SignalSummary[];
  deleteRange(vehicle: string, span: Span): void;
  findAlignments(vehicle: string, probes: readonly LogColumns[], span: Span): LogAlignment[];
  /** Adds the new samples in `span`, which must lie within one minute of the clock, and returns their number. */
  importSamples(vehicle: string, blocks: SampleBlock[], span: Span): number;
  confirmImport(confirmation: ImportConfirmation): void;
  listRecords(kind: string): ArchiveRecord[];
  writeRecords(changes: readonly RecordChange[]): void;
  close(): void;
}

export type MethodName = keyof ArchiveMethods;

export interface ArchiveRequest {
  id: number;
  method: MethodName;
  parameters: unknown[];
}

/** The changes to the coverage since the last response. With `isReset`, they replace it. */
export interface CoverageUpdate {
  isReset: boolean;
  changes: SpanChange[];
}

export interface ArchiveResponse {
  id: number;
  result?: unknown;
  errorMessage?: string;
  status: ArchiveStatus;
  coverage: CoverageUpdate;
}

/** Returns the buffers of the typed arrays in `value`, which a message can transfer. */
export function findBuffers(value: unknown, buffers = new Set<ArrayBuffer>()): Set<ArrayBuffer> {
  if (value instanceof Float64Array) buffers.add(value.buffer as ArrayBuffer);
  else if (typeof value === 'object' && value !== null)
    for (const item of Object.values(value)) findBuffers(item, buffers);
  return buffers;
}
