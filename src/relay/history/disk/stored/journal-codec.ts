/** Journal rows are frequent, and live for a minute at most, so they hold a batch's buffer without compression. */
import { crc32 } from 'node:zlib';
import type { SampleBatch } from '../sample-batch';

export interface StoredBatch {
  /** Empty if the names are those of the segment's previous row. */
  names: string;
  sampleRows: Uint8Array;
  checksum: number;
}

const computeChecksum = (names: string, sampleRows: Uint8Array): number =>
  crc32(sampleRows, names === '' ? 0 : crc32(names));

export function encodeJournalBatch({ namesJson, buffer }: SampleBatch, previousNamesJson: string): StoredBatch {
  const names = namesJson === previousNamesJson ? '' : namesJson;
  const sampleRows = new Uint8Array(buffer);
  return { names, sampleRows, checksum: computeChecksum(names, sampleRows) };
}

/** Throws if the row is damaged, or needs `previousNamesJson` and that is empty. */
export function decodeJournalBatch(
  { names, sampleRows, checksum }: StoredBatch,
  previousNamesJson: string,
): Omit<SampleBatch, 'vehicle'> {
  if (checksum !== computeChecksum(names, sampleRows)) throw new Error('a journal row has the wrong checksum');
  if (names === '' && previousNamesJson === '') throw new Error('the names of a journal row are lost');
  return { namesJson: names || previousNamesJson, buffer: new Uint8Array(sampleRows).buffer };
}
