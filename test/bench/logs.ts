/** Times reading and writing large logs. Usage: `npm run bench logs [MEGABYTES]`. Each job runs in its own process. */
import { execFileSync } from 'node:child_process';
import { createReadStream, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
// biome-ignore lint/correctness/noUnresolvedImports: Node gives a CommonJS module a default export
import Papa from 'papaparse';
import { readLogFile } from '../../src/cli/log-file';
import { writeLongCsv, writeWideCsv } from '../../src/logs/formats/csv-export/write';
import { writeRecording } from '../../src/logs/formats/recording/write';
import { computeWaveValue, LOG_SHAPES, OTHER_LOG_WRITERS, START_US, writeLargeLog } from '../support/large-logs';

const createExportSignals = () =>
  Array.from({ length: 50 }, (_, column) => ({
    kind: 'samples',
    vehicle: 'car',
    name: `channel_${column}`,
    carUs: new Float64Array(100_000).map((_, row) => START_US + row * 10_000 + column),
    values: new Float64Array(100_000).map((_, row) => Math.round(computeWaveValue(row, column) * 1000) / 1000),
    clockSegments: new Uint16Array(100_000),
    gapsBefore: new Set(),
  }));

async function countBytes(chunks) {
  let bytes = 0;
  for await (const chunk of chunks) bytes += chunk.text ? Buffer.from(chunk.text).length : (chunk.length ?? 0);
  return bytes;
}

/** Runs papaparse in its fastest mode: in chunks, discarding the rows. */
const createPapaparseJob = (config) => (file) => () =>
  new Promise((resolve) =>
    Papa.parse(createReadStream(file, 'utf8'), { ...config, chunk() {}, complete: () => resolve(0) }),
  );

/** Each job does its setup and returns the function to time. */
const JOBS = {
  strings: createPapaparseJob({}),
  numbers: createPapaparseJob({ dynamicTyping: true }),
  pitwall: (file) => async () => {
    const [{ signals }] = await readLogFile(file, { dbc: [`${file}.dbc`].filter(existsSync) });
    return signals.reduce((total, { values }) => total + values.length, 0);
  },
  'long CSV':
    (_, signals = createExportSignals()) =>
    () =>
      countBytes(writeLongCsv(signals)),
  'wide CSV at 100 Hz':
    (_, signals = createExportSignals()) =>
    () =>
      countBytes(writeWideCsv(signals, 100)),
  recording:
    (_, signals = createExportSignals()) =>
    () =>
      countBytes(writeRecording(signals)),
};

async function runJob(job, file) {
  const work = JOBS[job](file);
  const before = { cpu: process.cpuUsage(), rss: process.memoryUsage.rss() };
  const count = await work();
  const { user, system } = process.cpuUsage(before.cpu);
  console.log(
    JSON.stringify({ count, cpuS: (user + system) / 1e6, bytes: process.resourceUsage().maxRSS * 1024 - before.rss }),
  );
}

const measureJob = (job, file = '') =>
  JSON.parse(
    execFileSync(process.execPath, [...process.execArgv, import.meta.filename, '--job', job, file], {
      encoding: 'utf8',
      stdio: 'pipe',
    }),
  );

async function printReport(megabytes) {
  const directory = mkdtempSync(join(tmpdir(), 'pitwall-bench-'));
  const file = join(directory, 'log.csv');
  const printRow = (...row) => console.log(`| ${row.join(' | ')} |`);
  try {
    const ratios = ['× papaparse giving strings', '× papaparse giving numbers'];
    printRow(`Reading ${megabytes} MB`, 'Samples', 'CPU s', ...ratios, 'Peak MB', 'B per sample');
    printRow(...Array(7).fill('---'));
    for (const shape of Object.keys(LOG_SHAPES)) {
      writeLargeLog(file, shape, megabytes);
      const { count, cpuS, bytes } = measureJob('pitwall', file);
      const times = [cpuS, ...['strings', 'numbers'].map((job) => cpuS / measureJob(job, file).cpuS)].map((result) =>
        result.toFixed(2),
      );
      printRow(shape, count.toLocaleString('en'), ...times, Math.round(bytes / 1e6), Math.round(bytes / count));
    }
    for (const [format, writeLog] of Object.entries(OTHER_LOG_WRITERS)) {
      await writeLog(file, megabytes);
      const { count, cpuS, bytes } = measureJob('pitwall', file);
      printRow(
        format,
        count.toLocaleString('en'),
        cpuS.toFixed(2),
        '',
        '',
        Math.round(bytes / 1e6),
        Math.round(bytes / count),
      );
    }
  } finally {
    rmSync(directory, { recursive: true });
  }
  console.log();
  printRow('Writing 5,000,000 samples', 'CPU s', 'MB');
  printRow(...Array(3).fill('---'));
  for (const job of Object.keys(JOBS).slice(3)) {
    const { count, cpuS } = measureJob(job);
    printRow(job, cpuS.toFixed(2), (count / 1e6).toFixed(1));
  }
}

const [firstArg = '200', job, file] = process.argv.slice(2);
if (firstArg === '--job') await runJob(job, file);
else await printReport(Number(firstArg));
