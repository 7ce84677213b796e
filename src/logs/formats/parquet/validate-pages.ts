import type { ColumnMetaData } from 'hyparquet';
import { Encodings } from 'hyparquet/src/constants.js';
import { decompressPage } from 'hyparquet/src/datapage.js';
import { deserializeTCompactProtocol, readVarInt } from 'hyparquet/src/thrift.js';
import { compressors } from 'hyparquet-compressors';

type ThriftObject = ReturnType<typeof deserializeTCompactProtocol>;

const MAX_PAGE_BYTES = 2 ** 30;
const MAX_PAGE_VALUES = 2 ** 27;

const toDataView = ({ buffer, byteOffset, length }: Uint8Array) => new DataView(buffer, byteOffset, length);

function assertCount(value: unknown, max: number, name: string): void {
  if (typeof value !== 'number' || !Number.isInteger(value) || value < 0 || value > max)
    throw new Error(`a page has an invalid ${name}`);
}

/**
 * Checks the run lengths of RLE and bit-packed `bytes`. The library would write a run of up to 2³¹ values to an array that
 * grows, and exhaust the memory.
 */
function validateRuns(bytes: Uint8Array, bitWidth: number, valueCount: number): void {
  const reader = { view: toDataView(bytes), offset: 0 };
  for (let count = 0; count < valueCount && reader.offset < bytes.length;) {
    const header = readVarInt(reader);
    const length = header >>> 1;
    const isBitPacked = (header & 1) === 1;
    if (!isBitPacked || bitWidth === 0) assertCount(length, valueCount, 'run length');
    count += isBitPacked ? 8 * length : length;
    reader.offset += isBitPacked ? length * bitWidth : Math.ceil(bitWidth / 8);
  }
}

/** Validates the runs of a flat column's data page. */
function validatePageRuns(header: ThriftObject, body: Uint8Array, chunk: ColumnMetaData, isOptional: boolean): void {
  const { field_2: size, field_5: pageV1, field_8: pageV2 } = header;
  const { field_1: valueCount } = pageV1 ?? pageV2;
  const encoding = Encodings[pageV1 ? pageV1.field_2 : pageV2.field_4];
  const hasRuns = encoding === 'RLE' || encoding?.endsWith('DICTIONARY');
  if (!hasRuns && !isOptional) return;
  let levels: Uint8Array;
  let values: Uint8Array;
  if (pageV1) {
    const page = decompressPage(body, size, chunk.codec, compressors);
    const levelsEnd = isOptional ? 4 + toDataView(page).getUint32(0, true) : 0;
    levels = page.subarray(4, levelsEnd);
    values = page.subarray(levelsEnd);
  } else {
    const levelsEnd = pageV2.field_6 + pageV2.field_5;
    levels = body.subarray(pageV2.field_6, levelsEnd);
    values = body.subarray(levelsEnd);
    if (hasRuns && pageV2.field_7 !== false && size > levelsEnd)
      values = decompressPage(values, size - levelsEnd, chunk.codec, compressors);
  }
  validateRuns(levels, 1, valueCount);
  if (!hasRuns) return;
  // Booleans start with their length in bytes, and indexes with their width in bits.
  if (encoding === 'RLE') validateRuns(values.subarray(4), 1, valueCount);
  else validateRuns(values.subarray(1), values[0] ?? 0, valueCount);
}

/**
 * Checks the sizes in each page of a flat column's chunk. The library trusts them, and never returns if one is absent. The
 * fields are numbered as in Parquet's `PageHeader`.
 */
export function validatePages(buffer: ArrayBuffer, chunk: ColumnMetaData, isOptional: boolean): void {
  const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
  const reader = { view: new DataView(buffer, start, Number(chunk.total_compressed_size)), offset: 0 };
  const maxValueCount = Math.min(Number(chunk.num_values), MAX_PAGE_VALUES);
  while (reader.offset < reader.view.byteLength - 1) {
    const header = deserializeTCompactProtocol(reader);
    const {
      field_2: size,
      field_3: compressedSize,
      field_5: dataPage,
      field_7: dictionaryPage,
      field_8: dataPageV2,
    } = header;
    assertCount(size, MAX_PAGE_BYTES, 'size');
    assertCount(compressedSize, reader.view.byteLength - reader.offset, 'compressed size');
    if (dictionaryPage) assertCount(dictionaryPage.field_1, size, 'dictionary size');
    for (const page of [dataPage, dataPageV2]) if (page) assertCount(page.field_1, maxValueCount, 'value count');
    for (const levelBytes of dataPageV2 ? [dataPageV2.field_5, dataPageV2.field_6] : [])
      assertCount(levelBytes, compressedSize, 'level size');
    if (dataPageV2) assertCount(dataPageV2.field_2, dataPageV2.field_1, 'null count');
    if (dataPage || dataPageV2)
      validatePageRuns(header, new Uint8Array(buffer, start + reader.offset, compressedSize), chunk, isOptional);
    reader.offset += compressedSize;
  }
}
