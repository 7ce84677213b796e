import { ByteWriter, ParquetWriter, type SchemaElement } from 'hyparquet-writer';
import type { ExportSignal } from '../csv-export/write';
import { FORMAT_VERSION } from './format';

/** Bounds the memory of a writer. A row group of this size takes about a tenth of a second to encode. */
const ROW_GROUP_SIZE = 128 * 1024;

const createTextColumn = (name: string): SchemaElement => ({
  name,
  type: 'BYTE_ARRAY',
  converted_type: 'UTF8',
  repetition_type: 'REQUIRED',
});
const SCHEMA: SchemaElement[] = [
  { name: 'schema', num_children: 4 },
  createTextColumn('vehicle'),
  createTextColumn('signal'),
  { name: 'timestamp_us', type: 'INT64', repetition_type: 'REQUIRED' },
  { name: 'value', type: 'DOUBLE', repetition_type: 'REQUIRED' },
];

/**
 * Writes a Parquet file with the columns of long CSV, one row group at a time. The file is the concatenation of all the
 * chunks that `writeSignal` and then `finish` yield.
 *
 * The metadata key `pitwall` has a JSON object with `version`, and with `units` and `states`, which are keyed by
 * vehicle and then by signal.
 */
export class ParquetSampleWriter {
  readonly #output = new ByteWriter();
  readonly #writer = new ParquetWriter({ writer: this.#output, schema: SCHEMA });
  readonly #descriptions = new Map<string, Map<string, Pick<ExportSignal, 'unit' | 'states'>>>();
  readonly #vehicles = new Array<string>(ROW_GROUP_SIZE);
  readonly #names = new Array<string>(ROW_GROUP_SIZE);
  readonly #timestampsUs = new BigInt64Array(ROW_GROUP_SIZE);
  readonly #values = new Float64Array(ROW_GROUP_SIZE);
  #rowCount = 0;

  /** Appends samples, and yields the bytes of each row group that they complete. A signal may be passed repeatedly. */
  *writeSignal({ vehicle, name, unit, states, carUs, values }: ExportSignal): Generator<Uint8Array<ArrayBuffer>> {
    if (unit || states)
      this.#descriptions.set(vehicle, (this.#descriptions.get(vehicle) ?? new Map()).set(name, { unit, states }));
    for (let index = 0; index < carUs.length; index++) {
      const rowIndex = this.#rowCount++;
      this.#vehicles[rowIndex] = vehicle;
      this.#names[rowIndex] = name;
      this.#timestampsUs[rowIndex] = BigInt(carUs[index]!);
      this.#values[rowIndex] = values[index]!;
      if (this.#rowCount === ROW_GROUP_SIZE) yield this.#encodeRowGroup();
    }
  }

  /** Yields the remaining rows and the footer. The fields of `extraMetadata` are added to the `pitwall` metadata. */
  *finish(extraMetadata: object = {}): Generator<Uint8Array<ArrayBuffer>> {
    if (this.#rowCount > 0) yield this.#encodeRowGroup();
    const collectField = (field: 'unit' | 'states') =>
      Object.fromEntries(
        Array.from(this.#descriptions, ([vehicle, signals]) => [
          vehicle,
          Object.fromEntries(Array.from(signals, ([name, signal]) => [name, signal[field]])),
        ]),
      );
    const metadata = {
      ...extraMetadata,
      version: FORMAT_VERSION,
      units: collectField('unit'),
      states: collectField('states'),
    };
    this.#writer.kvMetadata = [{ key: 'pitwall', value: JSON.stringify(metadata) }];
    // The result is a promise only with an asynchronous output.
    void this.#writer.finish();
    yield this.#takeBytes();
  }

  #encodeRowGroup(): Uint8Array<ArrayBuffer> {
    const rowCount = this.#rowCount;
    this.#rowCount = 0;
    void this.#writer.write({
      rowGroupSize: ROW_GROUP_SIZE,
      columnData: [
        { name: 'vehicle', data: this.#vehicles.slice(0, rowCount), encoding: 'RLE_DICTIONARY' },
        { name: 'signal', data: this.#names.slice(0, rowCount), encoding: 'RLE_DICTIONARY' },
        { name: 'timestamp_us', data: this.#timestampsUs.subarray(0, rowCount), encoding: 'DELTA_BINARY_PACKED' },
        // The library's dictionary would store -0 as 0.
        { name: 'value', data: this.#values.subarray(0, rowCount), encoding: 'PLAIN' },
      ],
    });
    return this.#takeBytes();
  }

  /** Empties the output's buffer. Its `offset`, which the footer refers to, continues to count from the file's start. */
  #takeBytes(): Uint8Array<ArrayBuffer> {
    const bytes = new Uint8Array(this.#output.getBuffer());
    this.#output.index = 0;
    return bytes;
  }
}
