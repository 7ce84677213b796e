/** Generates logs of any size, in the shapes that are slowest to read, for the benchmarks. */
import { appendFileSync, closeSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { ParquetSampleWriter } from '../../src/logs/formats/parquet/write';
import { writeRecording } from '../../src/logs/formats/recording/write';
import { encodeLdFile } from './motec';

export const START_US = 1_760_000_000_000_000;
const NAMES = Array.from({ length: 24 }, (_, index) => `channel_${index}`);
/** The values repeat after this many rows, so that writing a file takes less time than reading it. */
const CYCLE_ROWS = 24_000;

export const computeWaveValue = (row, column) => Math.sin(row / 50 + column) * 10 ** (column % 4);
const formatRoundedValues = (row) => NAMES.map((_, column) => computeWaveValue(row, column).toFixed(1 + (column % 4)));
const formatSeconds = (row) => (row / 100).toFixed(2);
const getTimestampUs = (row) => START_US + Math.floor(row / 8) * 3333;
const formatNameAndValue = (row) => `,${NAMES[row % 24]},${computeWaveValue(row, row % 24).toFixed(2)}`;

/** For each shape: its header, a function that formats a row's time, and one that formats the remaining cells. */
export const LOG_SHAPES = {
  wide: [`Time (s),${NAMES}`, formatSeconds, (row) => `,${formatRoundedValues(row)}`],
  'wide, quoted': [
    `Time (s),${NAMES}`,
    (row) => `"${formatSeconds(row)}"`,
    (row) => `,"${formatRoundedValues(row).join('","')}"`,
  ],
  'wide, decimal commas': [
    `Time (s);${NAMES.join(';')}`,
    (row) => formatSeconds(row).replace('.', ','),
    (row) => `;${formatRoundedValues(row).join(';').replaceAll('.', ',')}`,
  ],
  'wide, 17 digits': [
    `Time (s),${NAMES}`,
    (row) => row / 100,
    (row) => `,${NAMES.map((_, column) => computeWaveValue(row, column))}`,
  ],
  long: ['timestamp,name,value', getTimestampUs, formatNameAndValue],
  'long, ISO times': [
    'timestamp,name,value',
    (row) => new Date(getTimestampUs(row) / 1000).toISOString(),
    formatNameAndValue,
  ],
};

export const writeLargeLog = (path, shape, megabytes) => writeRows(path, LOG_SHAPES[shape], megabytes);

function writeRows(path, [header, formatTime, formatValues], megabytes, newline = '\n') {
  const valueCells = Array.from({ length: CYCLE_ROWS }, (_, row) => formatValues(row));
  const file = openSync(path, 'w');
  let byteCount = writeSync(file, `${header}\n`);
  for (let row = 0; byteCount < megabytes * 1e6; row += 1000) {
    const formatLine = (_, index) => `${formatTime(row + index)}${valueCells[(row + index) % CYCLE_ROWS]}${newline}`;
    byteCount += writeSync(file, Array.from({ length: 1000 }, formatLine).join(''));
  }
  closeSync(file);
}

const formatPackedTime = (row) => new Date(row * 10).toISOString().slice(11, 22).replaceAll(':', '');
const formatFrameHex = (row) => Buffer.from(Float64Array.of(Math.sin(row)).buffer).toString('hex');
const formatFrame = (row) => ` can0 00${row % 6}#${formatFrameHex(row)}`;
const formatAscFrame = (row) => ` 1 ${row % 6} Rx d 8${formatFrameHex(row).replace(/../g, ' $&')}`;
const formatDbcSignal = (index) => ` SG_ s${index} : ${16 * index}|16@1+ (0.1,0) [0|0] "" ECU\n`;

const formatFields = (row, formatField) =>
  formatRoundedValues(row).map((value, column) => formatField(NAMES[column], value));
const formatJsonFields = (row) => `,${formatFields(row, (name, value) => `"${name}":${value}`)}}`;

function formatStreamTimes(row) {
  const timestampUs = getTimestampUs(row);
  return `{"timestamp":${timestampUs},"created_at":"${new Date(timestampUs / 1000).toISOString()}"`;
}

function writeDbcFile(logPath) {
  const messages = [0, 1, 2, 3, 4, 5].map(
    (id) => `BO_ ${id} m${id}: 8 ECU\n${[0, 1, 2, 3].map(formatDbcSignal).join('')}`,
  );
  writeFileSync(`${logPath}.dbc`, messages.join(''));
}

/** Returns signals whose values, at 8 bytes each, take `megabytes`. */
function createSignals(megabytes) {
  const carUs = new Float64Array(Math.round((megabytes * 1e6) / 8 / NAMES.length)).map(
    (_, row) => START_US + row * 1000,
  );
  return NAMES.map((name, column) => ({
    vehicle: 'car',
    name,
    carUs,
    values: carUs.map((_, row) => computeWaveValue(row, column)),
  }));
}

function* splitIntoParts(signals) {
  for (let from = 0; from < signals[0].carUs.length; from += 2 ** 16)
    for (const signal of signals) {
      const [carUs, values] = [signal.carUs, signal.values].map((column) => column.subarray(from, from + 2 ** 16));
      yield { ...signal, kind: 'samples', carUs, values, clockSegments: new Uint16Array(carUs.length) };
    }
}

/** For each format that `LOG_SHAPES` does not cover, a function that writes a log of about `megabytes` to `path`. */
export const OTHER_LOG_WRITERS = {
  'MoTeC .ld'(path, megabytes) {
    const createChannel = (name, column) => {
      const raw = new Float32Array((megabytes * 1e6) / 4 / NAMES.length).map((_, row) => computeWaveValue(row, column));
      return { name, raw, kind: 7, bytes: 4, rateHz: 1000 };
    };
    writeFileSync(path, encodeLdFile(NAMES.map(createChannel)));
  },
  'VBOX .vbo': (path, megabytes) =>
    writeRows(
      path,
      [
        `[column names]\ntime ${NAMES.join(' ')}\n[data]`,
        formatPackedTime,
        (row) => ` ${formatRoundedValues(row).join(' ')}`,
      ],
      megabytes,
    ),
  'Parquet, long'(path, megabytes) {
    const writer = new ParquetSampleWriter();
    const chunks = createSignals(megabytes).flatMap((signal) => [...writer.writeSignal(signal)]);
    writeFileSync(path, Buffer.concat([...chunks, ...writer.finish()]));
  },
  'Parquet, wide in one row group'(path, megabytes) {
    const signals = createSignals(megabytes);
    const columnData = [{ name: 'time_us', values: signals[0].carUs }, ...signals].map(({ name, values }) => ({
      name,
      data: values,
      type: 'DOUBLE',
      encoding: 'PLAIN',
    }));
    writeFileSync(path, Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 2 ** 30, statistics: false })));
  },
  async recording(path, megabytes) {
    writeFileSync(path, '');
    for await (const frame of writeRecording(splitIntoParts(createSignals(1.05 * megabytes))))
      appendFileSync(path, frame);
  },
  'CSV export': (path, megabytes) =>
    writeRows(
      path,
      [
        'vehicle,signal,timestamp_us,value',
        (row) => `car,${NAMES[row % 24]},${getTimestampUs(row)}`,
        (row) => `,${computeWaveValue(row, row % 24)}`,
      ],
      megabytes,
    ),
  candump(path, megabytes) {
    writeDbcFile(path);
    writeRows(path, ['', (row) => `(${(START_US / 1e6 + row / 2000).toFixed(6)})`, formatFrame], megabytes);
  },
  'Vector .asc'(path, megabytes) {
    writeDbcFile(path);
    writeRows(path, ['base hex timestamps absolute', (row) => (row / 2000).toFixed(6), formatAscFrame], megabytes);
  },
  'JSON lines of pitwall stream': (path, megabytes) =>
    writeRows(
      path,
      [
        '',
        formatStreamTimes,
        (row) => `,"vehicle_id":"car","name":"${NAMES[row % 24]}","value":${computeWaveValue(row, row % 24)}}`,
      ],
      megabytes,
    ),
  'JSON messages': (path, megabytes) =>
    writeRows(path, ['', (row) => `{"time_ms":${10 * row}`, formatJsonFields], megabytes),
  'JSON array on one line'(path, megabytes) {
    writeRows(path, ['[', (row) => `${row > 0 ? ',' : ''}{"time_ms":${10 * row}`, formatJsonFields], megabytes, '');
    appendFileSync(path, ']');
  },
  'name:value lines': (path, megabytes) =>
    writeRows(
      path,
      ['', (row) => `millis:${10 * row}`, (row) => `,${formatFields(row, (name, value) => `${name}:${value}`)}`],
      megabytes,
    ),
};
