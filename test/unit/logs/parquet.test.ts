import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, it } from 'vitest';
import { ParquetSampleWriter } from '../../../src/logs/formats/parquet/write';
import { listLogSamples, parseLog } from '../../support/logs';

const joinChunks = (chunks: Uint8Array[]) => new Uint8Array(Buffer.concat(chunks)).buffer;

describe('ParquetSampleWriter', () => {
  it('preserves names, times and special values exactly, and stores the units', async () => {
    const carUs = [0, -5, 2 ** 53 - 1, -(2 ** 53 - 1), 1, 1];
    const values = [Number.NaN, -0, Number.NEGATIVE_INFINITY, 5e-324, 0, 0];
    const writer = new ParquetSampleWriter();
    const file = joinChunks([
      ...writer.writeSignal({ vehicle: '__proto__', name: '=T°', unit: '°C', carUs, values }),
      ...writer.finish({ missing: [] }),
    ]);
    expect(await parquetReadObjects({ file })).toEqual(
      carUs.map((timeUs, index) => ({
        vehicle: '__proto__',
        signal: '=T°',
        timestamp_us: BigInt(timeUs),
        value: values[index],
      })),
    );
    expect(parquetMetadata(file).key_value_metadata).toEqual([
      {
        key: 'pitwall',
        value: '{"missing":[],"version":1,"units":{"__proto__":{"=T°":"°C"}},"states":{"__proto__":{}}}',
      },
    ]);
  });

  it('yields each row group as soon as it is full', async () => {
    const carUs = Float64Array.from({ length: 70_000 }, (_, index) => index);
    const writer = new ParquetSampleWriter();
    const chunks = ['a', 'b'].flatMap((name) => [...writer.writeSignal({ vehicle: 'v', name, carUs, values: carUs })]);
    expect(chunks).toHaveLength(1);
    const file = joinChunks([...chunks, ...writer.finish()]);
    expect(parquetMetadata(file).row_groups.map(({ num_rows }) => num_rows)).toEqual([131_072n, 8_928n]);
    expect(await parquetReadObjects({ file, rowStart: 139_999 })).toEqual([
      { vehicle: 'v', signal: 'b', timestamp_us: 69_999n, value: 69_999 },
    ]);
  });

  it('writes a valid file without rows', async () => {
    expect(await parquetReadObjects({ file: joinChunks([...new ParquetSampleWriter().finish()]) })).toEqual([]);
  });
});

describe('reading Parquet', () => {
  const createColumn = (name: string, type: string, getCell: (row: number) => unknown) => ({
    name,
    type,
    data: Array.from({ length: 200 }, (_, row) => getCell(row)),
  });

  it('refuses a run that is longer than its page before decoding it', async () => {
    const columnData = [
      createColumn('time_ms', 'INT32', (row) => row),
      { ...createColumn('mode', 'STRING', (row) => (row < 100 ? 'Idle' : 'Run')), nullable: false },
    ];
    const file = Buffer.from(parquetWriteBuffer({ columnData, codec: 'UNCOMPRESSED' }));
    expect(listLogSamples(await parseLog(file))).toHaveLength(200);
    // Two runs, each of the length 100, become one of 2²⁷ - 1.
    file.set([0xfe, 0xff, 0xff, 0x7f], file.indexOf(Buffer.of(0xc8, 1, 0, 0xc8, 1, 1)));
    await expect(parseLog(file)).rejects.toThrow('a page has an invalid run length');
  });

  it('reads runs of a signal in a long table, and reports progress within a row group', async () => {
    const columnData = [
      createColumn('time_us', 'INT64', (row) => BigInt(row === 50 ? 2 ** 60 : row * 2 ** 30 - 2 ** 33)),
      createColumn('signal', 'STRING', (row) => (row < 120 ? 'a' : 'b')),
      createColumn('value', 'DOUBLE', (row) => row),
    ];
    const file = Buffer.from(parquetWriteBuffer({ columnData }));
    const positions: number[] = [];
    const log = await parseLog(file, { onProgress: (position: number) => positions.push(position) });
    expect(listLogSamples(log)).toEqual(
      [...Array(200).keys()]
        .filter((row) => row !== 50)
        .map((row) => ['log', row < 120 ? 'a' : 'b', row * 2 ** 30 - 2 ** 33, row]),
    );
    expect(positions.map((position) => Math.round((6 * position) / file.length))).toEqual([1, 2, 3, 6]);
  });
});
