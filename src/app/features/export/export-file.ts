import { ParquetSampleWriter } from '../../../logs/formats/parquet/write';
import { type CsvFormat, createCsvBlob } from './csv-file';
import { toFileTime } from './file-time';
import type { SeriesSnapshot } from './snapshot';

export type ExportFormat = CsvFormat | { kind: 'parquet' };

function createParquetBlob(snapshots: SeriesSnapshot[], onProgress: (fraction: number) => void): Blob {
  const writer = new ParquetSampleWriter();
  const parts: Blob[] = [];
  for (const [index, snapshot] of snapshots.entries()) {
    for (const bytes of writer.writeSignal(toFileTime(snapshot, undefined))) {
      parts.push(new Blob([bytes]));
      onProgress(index / snapshots.length);
    }
  }
  return new Blob([...parts, ...writer.finish()], { type: 'application/vnd.apache.parquet' });
}

/** Empties the `chunks` of each snapshot, to free their memory. */
export function createExportBlob(
  snapshots: SeriesSnapshot[],
  format: ExportFormat,
  onProgress: (fraction: number) => void,
): Blob {
  return format.kind === 'parquet'
    ? createParquetBlob(snapshots, onProgress)
    : createCsvBlob(snapshots, format, onProgress);
}
