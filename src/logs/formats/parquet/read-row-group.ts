import {
  type DecodedArray,
  type FileMetaData,
  type ParquetReadOptions,
  parquetRead,
  type RowGroup,
  type SchemaElement,
} from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { validatePages } from './validate-pages';

export type ParquetColumn = Float64Array | unknown[];

/** A row group is decoded in this many batches of columns. Each call to the library examines every column. */
const MAX_BATCHES = 8;

function copyNumbers(page: Exclude<DecodedArray, unknown[]>, numbers: Float64Array): void {
  if (page instanceof BigInt64Array || page instanceof BigUint64Array) {
    // Reading an element would allocate a BigInt.
    const words = new Int32Array(page.buffer, page.byteOffset, 2 * page.length);
    const isSigned = page instanceof BigInt64Array;
    for (let index = 0; index < page.length; index++) {
      const high = words[2 * index + 1]!;
      numbers[index] = (isSigned ? high : high >>> 0) * 2 ** 32 + (words[2 * index]! >>> 0);
    }
  } else numbers.set(page);
}

/** Numbers are joined into a typed array. The library's own joining would allocate each one. */
function joinPages(pages: DecodedArray[]): ParquetColumn {
  if (pages.some((page) => Array.isArray(page)))
    return ([] as unknown[]).concat(...pages.map((page) => (Array.isArray(page) ? page : [...page])));
  const numbers = new Float64Array(pages.reduce((total, page) => total + page.length, 0));
  let count = 0;
  for (const page of pages as Exclude<DecodedArray, unknown[]>[]) {
    copyNumbers(page, numbers.subarray(count));
    count += page.length;
  }
  return numbers;
}

/** Returns the cells of each of the flat `fields` in `group`. `onProgress` receives the fraction that is decoded. */
export async function readRowGroup(
  group: RowGroup,
  fields: readonly SchemaElement[],
  options: ParquetReadOptions & { file: ArrayBuffer; metadata: FileMetaData },
  onProgress: (fraction: number) => void,
): Promise<ParquetColumn[]> {
  const metadata = { ...options.metadata, row_groups: [group], num_rows: group.num_rows };
  const chunksByName = Map.groupBy(group.columns, ({ meta_data: chunk }) => chunk?.path_in_schema[0]);
  const batchSize = Math.ceil(fields.length / MAX_BATCHES);
  const columns: ParquetColumn[] = [];
  while (columns.length < fields.length) {
    const batch = fields.slice(columns.length, columns.length + batchSize);
    for (const { name, repetition_type: repetition } of batch)
      for (const chunk of chunksByName.get(name) ?? [])
        validatePages(options.file, chunk.meta_data!, repetition !== 'REQUIRED');
    const pagesByName = new Map(batch.map(({ name }) => [name, [] as DecodedArray[]]));
    await parquetRead({
      ...options,
      metadata,
      compressors,
      columns: [...pagesByName.keys()],
      onChunk: ({ columnName, columnData }) => pagesByName.get(columnName)?.push(columnData),
    });
    for (const { name } of batch) columns.push(joinPages(pagesByName.get(name)!));
    onProgress(columns.length / fields.length);
  }
  if (columns.some(({ length }) => length !== Number(group.num_rows))) throw new Error('a column has the wrong length');
  return columns;
}
