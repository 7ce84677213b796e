import {
  type LapSpan,
  type WideColumnOptions,
  writeLongCsv,
  writeWideCsv,
} from '../../../logs/formats/csv-export/write';
import { getWideShiftUs, toFileTime } from './file-time';
import type { SeriesSnapshot } from './snapshot';

/** `lapsByVehicle` is in vehicle time. */
export type CsvFormat = { kind: 'long' } | ({ kind: 'wide'; rateHz: number } & WideColumnOptions);

/** Text is moved into blobs of about this many characters, so that the whole file is never on the heap. */
const BLOB_PART_LENGTH = 2 ** 21;

function toFileLaps(
  lapsByVehicle: NonNullable<WideColumnOptions['lapsByVehicle']>,
  snapshots: readonly SeriesSnapshot[],
): Map<string, LapSpan[]> {
  const clocks = new Map(snapshots.map(({ vehicle, clock }) => [vehicle, clock]));
  return new Map(
    Array.from(clocks, ([vehicle, clock]) => {
      const toFileUs = (atUs: number) => Math.round(atUs + getWideShiftUs(clock, snapshots[0]!.clock));
      const laps = lapsByVehicle.get(vehicle) ?? [];
      return [vehicle, laps.map((lap) => ({ ...lap, fromUs: toFileUs(lap.fromUs), toUs: toFileUs(lap.toUs) }))];
    }),
  );
}

/** Empties the `chunks` of each snapshot, to free their memory. */
export function createCsvBlob(
  snapshots: SeriesSnapshot[],
  format: CsvFormat,
  onProgress: (fraction: number) => void,
): Blob {
  const wideClock = format.kind === 'wide' ? snapshots[0]?.clock : undefined;
  const signals = snapshots.map((snapshot) => toFileTime(snapshot, wideClock));
  const parts: Blob[] = [];
  let pendingText = '';
  for (const { text, progress } of format.kind === 'long'
    ? writeLongCsv(signals)
    : writeWideCsv(signals, format.rateHz, {
        ...format,
        lapsByVehicle: format.lapsByVehicle && toFileLaps(format.lapsByVehicle, snapshots),
      })) {
    pendingText += text;
    if (pendingText.length < BLOB_PART_LENGTH) continue;
    parts.push(new Blob([pendingText]));
    pendingText = '';
    onProgress(progress);
  }
  return new Blob([...parts, pendingText], { type: 'text/csv' });
}
