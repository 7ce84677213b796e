import { createReadStream } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { readLog } from '../../src/logs/read-log';
import { startPitwall } from '../support/pitwall';
import { fetchReplay, getNowUs, waitUntil } from '../support/relay';
import { getSamplePath } from '../support/samples';

/** One file for each kind of time column: µs since 1970, dates that go backwards, and elapsed time from zero. */
const files = ['gr24-drive.csv', 'gr-cup-long.csv', 'romraider-semicolons.csv'];

test.each(files)(
  'playing %s at maximum speed stores every value in the relay in order',
  { timeout: 120_000 },
  async (file) => {
    const path = getSamplePath(`logs/${file}`);
    const cliProcess = await startPitwall(['play', path, '--speed', '1e5', '--vehicle', 'car']);
    onTestFinished(() => cliProcess.stop('SIGKILL'));
    const [{ signals }] = (await readLog(createReadStream(path))).log.vehicles;
    await waitUntil(() => cliProcess.stderr.includes('Still serving'));

    const valuesByName = new Map(signals.map(({ name }) => [name, []]));
    const capture = await fetchReplay(cliProcess.url, `vehicle_id=car&signals=*&since=1&until=${getNowUs() + 1000}`);
    for (const { name, value } of capture.getSamples()) valuesByName.get(name).push(value);
    const mismatchedSignals = signals.filter(
      ({ name, values }) =>
        !Buffer.from(values.slice().buffer).equals(Buffer.from(Float64Array.from(valuesByName.get(name)).buffer)),
    );
    expect(mismatchedSignals.map(({ name }) => name)).toEqual([]);
  },
);
