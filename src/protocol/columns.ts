/** Samples of one vehicle as parallel columns. */
export interface FrameColumns {
  names: string[];
  carUs: number[];
  ingestUs: number[];
  values: number[];
}

export interface FrameSample {
  name: string;
  carUs: number;
  ingestUs: number;
  value: number;
}

/**
 * The wire format of a `columns` frame. Times are run-length encoded: a run is a sequence of samples with the same car
 * time and ingest time, such as the signals of one CAN frame.
 */
interface PackedColumns {
  /** The size of the stream's name table before `names` are appended to it. 0 resets the table. */
  base: number;
  names: string[];
  /** The number of samples in each run. */
  runs: number[];
  /** For each run, the time delta from the previous run. The first delta is from 0. */
  car: number[];
  ingest: number[];
  /** For each sample, its name table index minus that of the previous sample, so a CAN frame encodes as 1, 1, 1. */
  signal: number[];
  /** JSON has no NaN or infinity and `JSON.stringify` drops the sign of -0, so those are strings. */
  value: (number | string)[];
}

/** A relay message that violates the protocol. No later range of the stream can be confirmed. */
export class ProtocolError extends Error {}

const MAX_TABLE_NAMES = 65_536;
const SPECIAL_VALUES = new Map<unknown, number>([
  ['NaN', Number.NaN],
  ['Infinity', Number.POSITIVE_INFINITY],
  ['-Infinity', Number.NEGATIVE_INFINITY],
  ['-0', -0],
]);

function packValue(value: number): number | string {
  if (Object.is(value, -0)) return '-0';
  return Number.isFinite(value) ? value : String(value);
}

/** Encodes the frames of one stream. Each signal name is sent once, then referenced by its name table index. */
export class ColumnPacker {
  readonly #nameTable = new Map<string, number>();

  pack(samples: readonly FrameSample[]): PackedColumns {
    const nameTable = this.#nameTable;
    if (nameTable.size > MAX_TABLE_NAMES) nameTable.clear();
    const packed: PackedColumns = {
      base: nameTable.size,
      names: [],
      runs: [],
      car: [],
      ingest: [],
      signal: [],
      value: [],
    };
    let previousCarUs = 0;
    let previousIngestUs = 0;
    let previousNameIndex = 0;
    let runIndex = -1;
    for (const { name, carUs, ingestUs, value } of samples) {
      if (runIndex < 0 || carUs !== previousCarUs || ingestUs !== previousIngestUs) {
        runIndex = packed.runs.push(0) - 1;
        packed.car.push(carUs - previousCarUs);
        packed.ingest.push(ingestUs - previousIngestUs);
        previousCarUs = carUs;
        previousIngestUs = ingestUs;
      }
      packed.runs[runIndex]!++;
      let nameIndex = nameTable.get(name);
      if (nameIndex === undefined) {
        nameIndex = nameTable.size;
        nameTable.set(name, nameIndex);
        packed.names.push(name);
      }
      packed.signal.push(nameIndex - previousNameIndex);
      previousNameIndex = nameIndex;
      packed.value.push(packValue(value));
    }
    return packed;
  }
}

function assertValidFrame(condition: boolean, reason: string): asserts condition {
  if (!condition) throw new ProtocolError(`a columns frame ${reason}`);
}

/** Decodes the frames of one stream, in order. It validates manually, because a schema would cost more than parsing. */
export class ColumnUnpacker {
  #nameTable: string[] = [];

  unpack(frame: object): FrameColumns {
    const { base, names: addedNames, runs, car, ingest, signal, value } = frame as PackedColumns;
    assertValidFrame([addedNames, runs, car, ingest, signal, value].every(Array.isArray), 'is missing a column');
    assertValidFrame(
      car.length === runs.length && ingest.length === runs.length,
      'has car, ingest and runs of different lengths',
    );
    assertValidFrame(signal.length === value.length, 'has signal and value of different lengths');
    if (base === 0) this.#nameTable = [];
    const nameTable = this.#nameTable;
    assertValidFrame(base === nameTable.length, 'has a base that differs from the size of the name table');
    for (const name of addedNames) nameTable.push(name);

    const sampleCount = value.length;
    const names = new Array<string>(sampleCount);
    const carUs = new Array<number>(sampleCount);
    const ingestUs = new Array<number>(sampleCount);
    const values = new Array<number>(sampleCount);
    let runCarUs = 0;
    let runIngestUs = 0;
    let nameIndex = 0;
    let sampleIndex = 0;
    for (let runIndex = 0; runIndex < runs.length; runIndex++) {
      assertValidFrame(
        Number.isInteger(car[runIndex]) && Number.isInteger(ingest[runIndex]),
        'has a time that is not an integer',
      );
      runCarUs += car[runIndex]!;
      runIngestUs += ingest[runIndex]!;
      assertValidFrame(
        Number.isSafeInteger(runCarUs) && Number.isSafeInteger(runIngestUs),
        'has a time that is out of range',
      );
      const runEnd = sampleIndex + runs[runIndex]!;
      assertValidFrame(
        Number.isInteger(runEnd) && runEnd > sampleIndex && runEnd <= sampleCount,
        'has run lengths that do not match its value count',
      );
      for (; sampleIndex < runEnd; sampleIndex++) {
        const indexDelta = signal[sampleIndex];
        nameIndex += typeof indexDelta === 'number' ? indexDelta : Number.NaN;
        const name = nameTable[nameIndex];
        const packedValue = value[sampleIndex];
        const decodedValue = typeof packedValue === 'number' ? packedValue : SPECIAL_VALUES.get(packedValue);
        assertValidFrame(
          typeof name === 'string' && decodedValue !== undefined,
          'has an unknown signal or a non-numeric value',
        );
        names[sampleIndex] = name;
        carUs[sampleIndex] = runCarUs;
        ingestUs[sampleIndex] = runIngestUs;
        values[sampleIndex] = decodedValue;
      }
    }
    assertValidFrame(sampleIndex === sampleCount, 'has run lengths that do not match its value count');
    return { names, carUs, ingestUs, values };
  }
}
