/** The checks that every entry of `LOG_FORMATS` must pass. */
import * as fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { ByteReader } from '../../../src/logs/byte-reader';
import { LogError } from '../../../src/logs/errors';
import { ascFormat, candumpFormat } from '../../../src/logs/formats/can';
import { csvExportFormat } from '../../../src/logs/formats/csv-export';
import { jsonLinesFormat } from '../../../src/logs/formats/json-lines';
import { messagesFormat } from '../../../src/logs/formats/messages';
import { motecFormat } from '../../../src/logs/formats/motec';
import { parquetFormat } from '../../../src/logs/formats/parquet';
import { ParquetSampleWriter } from '../../../src/logs/formats/parquet/write';
import { recordingFormat } from '../../../src/logs/formats/recording';
import { LOG_FORMATS } from '../../../src/logs/formats/registry';
import { tableFormat } from '../../../src/logs/formats/table';
import { unsupportedFormat } from '../../../src/logs/formats/unsupported';
import { vboxFormat } from '../../../src/logs/formats/vbox';
import { LogInput } from '../../../src/logs/log-input';
import { detectFormat, readLog } from '../../../src/logs/read-log';
import { MAX_SAMPLES } from '../../../src/logs/sample-list';
import { getFuzzOptions } from '../../support/fuzz';
import {
  createSamplesPart,
  encodeRecording,
  formatDiagnostics,
  listLogSamples,
  parseLog,
  readLogFile,
} from '../../support/logs';
import { encodeLdFile } from '../../support/motec';

/** `[carUs, value]` rows, out of order and with one duplicate. */
const ROWS = [
  [100_000, 7.5],
  [0, -1],
  [100_000, 7.5],
];
const EXPECTED_ROWS = [
  [0, -1],
  [100_000, 7.5],
];
const OPTIONS = {
  defaultVehicle: 'car',
  dbcFiles: [{ name: 'car.dbc', bytes: Buffer.from('BO_ 1 wheel: 1 X\nSG_ speed : 0|8@1- (0.5,0)') }],
};

const encodeLines = (lines) => Buffer.from(`${lines.join('\n')}\n`);
const toJson = ([timestamp, value]) => ({ timestamp, vehicle_id: 'car', name: 'speed', value });
const toHexByte = (value) => Buffer.of(2 * value).toString('hex');
const createInput = (file) => new LogInput(new ByteReader([file], undefined), OPTIONS);
const getColumn = (index) => ROWS.map((row) => row[index]);

function encodeParquet(signal) {
  const writer = new ParquetSampleWriter();
  return Buffer.concat([...writer.writeSignal({ vehicle: 'car', ...signal }), ...writer.finish()]);
}

const EXAMPLES = [
  {
    name: 'a recording',
    format: recordingFormat,
    file: await encodeRecording([createSamplesPart('car', 'speed', ROWS)]),
  },
  {
    name: 'a CSV export',
    format: csvExportFormat,
    file: encodeLines(['vehicle,signal,timestamp_us,value', ...ROWS.map((row) => `car,speed,${row}`)]),
  },
  {
    name: 'a candump log',
    format: candumpFormat,
    signal: 'wheel.speed',
    file: encodeLines(ROWS.map(([carUs, value]) => `(${(carUs / 1e6).toFixed(6)}) can0 001#${toHexByte(value)}`)),
  },
  {
    name: 'an ASC log',
    format: ascFormat,
    signal: 'wheel.speed',
    file: encodeLines(ROWS.map(([carUs, value]) => `${(carUs / 1e6).toFixed(6)} 1 1 Rx d 1 ${toHexByte(value)}`)),
  },
  { name: 'JSON lines', format: jsonLinesFormat, file: encodeLines(ROWS.map((row) => JSON.stringify(toJson(row)))) },
  { name: 'a JSON array', format: jsonLinesFormat, file: encodeLines([JSON.stringify(ROWS.map(toJson), null, 1)]) },
  {
    name: 'JSON messages',
    format: messagesFormat,
    file: encodeLines(ROWS.map(([carUs, speed]) => JSON.stringify({ time_us: carUs, speed }))),
  },
  {
    name: 'name:value lines',
    format: messagesFormat,
    file: encodeLines(ROWS.map(([carUs, speed]) => `micros:${carUs},speed:${speed}`)),
  },
  {
    name: 'a table',
    format: tableFormat,
    file: encodeLines(['Vehicle,Time (us),speed', ...ROWS.map((row) => `car,${row}`)]),
  },
  {
    name: 'a VBOX log',
    format: vboxFormat,
    file: encodeLines([
      '[column names]',
      'time speed ',
      '[data]',
      ...ROWS.map(([carUs, value]) => `00000${(carUs / 1e6).toFixed(2)} ${value} `),
    ]),
  },
  {
    name: 'a MoTeC log',
    format: motecFormat,
    duplicateCount: 0,
    file: encodeLdFile([{ name: 'speed', raw: [-10, 75], decimals: 1 }]),
  },
  {
    name: 'a Parquet export',
    format: parquetFormat,
    file: encodeParquet({ name: 'speed', carUs: getColumn(0), values: getColumn(1) }),
  },
  {
    name: 'a wide Parquet table',
    format: parquetFormat,
    file: Buffer.from(
      parquetWriteBuffer({
        columnData: [
          { name: 'speed', data: getColumn(1), type: 'FLOAT' },
          { name: 'when', data: getColumn(0).map((carUs) => new Date(carUs / 1000)), type: 'TIMESTAMP' },
        ],
      }),
    ),
  },
];

/** Returns the log, or undefined if the reader refuses the file or asks a question. Any other error fails the test. */
const readOrRefuse = (file) =>
  readLogFile(file, OPTIONS).then(
    ({ log }) => log,
    (error) => {
      if (!(error instanceof LogError)) throw error;
    },
  );

test('every registered format has an example', () => {
  expect(new Set([unsupportedFormat, ...EXAMPLES.map(({ format }) => format)])).toEqual(new Set(LOG_FORMATS));
});

test('an empty file is refused', async () => {
  await expect(readLogFile('')).rejects.toThrow('The file is empty.');
});

describe.each(EXAMPLES)('$name', ({ format, file, signal = 'speed', duplicateCount = 1 }) => {
  const expectedSamples = EXPECTED_ROWS.map((row) => ['car', signal, ...row]);

  test('is detected as its own format', async () => {
    expect(await detectFormat(createInput(file))).toBe(format);
  });

  test('gives sorted, deduplicated samples', async () => {
    const log = await parseLog(file, OPTIONS);
    expect(listLogSamples(log)).toEqual(expectedSamples);
    expect([log.vehicles[0].signals[0].duplicateCount, log.isTruncated]).toEqual([duplicateCount, false]);
  });

  test('is read the same one byte at a time', async () => {
    const { log } = await readLog(
      Array.from(file, (byte) => Uint8Array.of(byte)),
      OPTIONS,
    );
    expect(log).toEqual(await parseLog(file, OPTIONS));
  });

  test('when truncated, is refused or gives no wrong sample without a warning', async () => {
    for (let length = Math.max(0, file.length - 300); length < file.length; length++) {
      const log = await readOrRefuse(file.subarray(0, length));
      if (!log || formatDiagnostics(log).includes('its last cell may be cut short')) continue;
      expect(expectedSamples, `${length} bytes`).toEqual(expect.arrayContaining(listLogSamples(log)));
    }
  });

  test('when damaged, is refused or gives valid signals', async () => {
    const edits = fc.array(fc.tuple(fc.nat(file.length - 1), fc.constantFrom(0, 1, 10, 48, 64, 127, 128, 255)), {
      minLength: 1,
      maxLength: 6,
    });
    await fc.assert(
      fc.asyncProperty(edits, async (changes) => {
        const damaged = Buffer.from(file);
        for (const [offset, byte] of changes) damaged[offset] = byte;
        for (const { carUs, values } of (await readOrRefuse(damaged))?.vehicles.flatMap(({ signals }) => signals) ??
          []) {
          expect(carUs.length).toBe(values.length);
          expect(carUs.every((atUs, index) => Number.isSafeInteger(atUs) && !(atUs < carUs[index - 1]))).toBe(true);
        }
      }),
      getFuzzOptions(1, 60),
    );
  });

  test('with too many samples is refused', async () => {
    const input = createInput(file);
    input.builder.budget.consume(MAX_SAMPLES - 1);
    await expect(format.read(input)).rejects.toThrow('exceeds the limit of 100,000,000 samples');
  });
});

test('an export is not mistaken for JSON lines when a row starts like a JSON object', async () => {
  const file = encodeLines(['vehicle,signal,timestamp_us,value', '{"a":,speed,1,2']);
  expect(await detectFormat(createInput(file))).toBe(csvExportFormat);
});

test('a Parquet export keeps names, units, states and special values', async () => {
  const signal = {
    name: "'=x ",
    unit: '°C',
    states: [[0, 'Off']],
    carUs: Float64Array.of(1, 2, 3),
    values: Float64Array.of(-0, Number.NaN, 1 / 0),
  };
  expect((await parseLog(encodeParquet(signal))).vehicles[0].signals).toMatchObject([signal]);
});

test.each([
  ['<hCNF\0\0', /an AiM log.*Race Studio/],
  ['MDF     4.10    ', /an ASAM MDF log.*asammdf/],
  ['\x89MCAP0\r\n', /an MCAP log.*CSV/],
  ['PK\x03\x04\0\0[Content_Types].xml', /an Excel workbook.*as CSV/],
  ['PK\x03\x04\0\0run.csv', /a zip archive.*Extract/],
  ['<?xml version="1.0"?>\n<LDXFile>', /\.ldx file.*Open the \.ld file/],
])('a recognizable format is named, with advice: %#', async (start, message) => {
  await expect(readLogFile(Buffer.from(start, 'latin1'))).rejects.toThrow(message);
});
