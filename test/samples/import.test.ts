import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { importLog } from '../../src/client/servers/relay/import-log';
import { getLogSpanUs } from '../../src/logs/log-builder';
import { ALL_TIME } from '../../src/time/span';
import { MIN_DATE_US, MINUTE_US, MS_US } from '../../src/time/units';
import { openTestHistory, START_US } from '../support/disk-history';
import { createImportClient } from '../support/import-client';
import { parseLog } from '../support/logs';
import { getSamplePath } from '../support/samples';

const RADIO_SIGNAL_COUNT = 6;
const getNoise = (index) => (Math.imul(index + 1, 2654435761) >>> 12) / 2 ** 20;

/** Records `signals` as a radio would: late, without the middle third of the run, and with every 50th sample lost. */
function recordRadio(history, signals, [firstUs, lastUs], hasCarClock) {
  const samples = signals.flatMap(({ name, timeUs, values }) =>
    Array.from(timeUs, (atUs, index) => {
      const ingestUs = history.nowUs + atUs - firstUs + Math.round((20 + 20 * getNoise(index)) * MS_US);
      const isLost = Math.floor((3 * (atUs - firstUs)) / (lastUs - firstUs)) === 1 || index % 50 === 49;
      return isLost ? [] : { name, ingestUs, carUs: hasCarClock ? atUs : ingestUs, value: values[index] };
    }).flat(),
  );
  for (const sample of samples.sort((a, b) => a.ingestUs - b.ingestUs)) history.append(sample);
  history.advanceTo(history.nowUs + lastUs - firstUs + MINUTE_US);
  return samples.length;
}

async function readSortedValues({ archive }, names) {
  const windows = await Array.fromAsync(archive.readSamples({ vehicle: 'car', patterns: ['*', '*/*'], ...ALL_TIME }));
  const blocks = windows.flatMap((window) => window.blocks);
  return names.map((name) =>
    Float64Array.from(blocks.flatMap((block) => (block.name === name ? [...block.values] : []))).sort(),
  );
}

const FILES = ['logs', 'motec'].flatMap((directory) =>
  readdirSync(getSamplePath(directory)).flatMap((name) => (/\.(csv|ld)$/.test(name) ? `${directory}/${name}` : [])),
);
const RELAY_TIMED_FILES = [
  'logs/aim-kart.csv',
  'logs/gr-cup-long.csv',
  'logs/gr24-drive.csv',
  'logs/motec-fsae.csv',
  'logs/racecapture-sonoma.csv',
  'logs/racechrono.csv',
  'motec/acc-imola.ld',
];

test.each([...FILES.map((file) => [file, true]), ...RELAY_TIMED_FILES.map((file) => [file, false])])(
  '%s completes a partial radio recording, once (timestamps from the car: %s)',
  { timeout: 120_000 },
  async (file, hasCarClock) => {
    const { vehicles } = await parseLog(readFileSync(getSamplePath(file)));
    const allSignals = vehicles[0].signals.map(({ name, carUs, values }) => ({ name, timeUs: carUs, values }));
    const step = Math.ceil(allSignals.length / RADIO_SIGNAL_COUNT);
    const radioSignals = allSignals.filter((_, index) => index % step === 0);
    const signals = allSignals.filter((_, index) => index % step <= 1);
    const span = getLogSpanUs(vehicles);
    const history = await openTestHistory({ nowUs: span[0] > MIN_DATE_US ? span[0] : START_US });
    const receivedCount = recordRadio(history, radioSignals, span, hasCarClock);
    const log = { vehicle: 'car', signals, fileName: file, details: {} };
    const client = createImportClient(history);

    const { sampleCount, addedCount } = await importLog(client, log);
    expect(addedCount).toBe(sampleCount - receivedCount);
    expect((await importLog(client, log)).addedCount).toBe(0);
    const storedValues = await readSortedValues(
      history,
      radioSignals.map(({ name }) => name),
    );
    const mismatches = radioSignals.filter(
      ({ values }, index) => !Buffer.from(values.toSorted().buffer).equals(Buffer.from(storedValues[index].buffer)),
    );
    expect(mismatches.map(({ name }) => name)).toEqual([]);
  },
);
