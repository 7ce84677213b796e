import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { parseTimeUs } from '../../src/protocol/signal';
import { runPitwall, spawnPitwall, startPitwall } from '../support/pitwall';
import { captureStream, fetchReplay, getNowUs, startTestRelay, waitUntil } from '../support/relay';

const directory = mkdtempSync(join(tmpdir(), 'pitwall-logs-'));
afterAll(() => rmSync(directory, { recursive: true }));

function writeLogFile(name, text) {
  writeFileSync(join(directory, name), text);
  return join(directory, name);
}

const START_US = 1_731_000_000_000_000;
const KART_LOG_PATH = writeLogFile(
  'kart.csv',
  'Time (s),Speed (km/h),Boost/Vac,Lap\n0,1.5,-0,1\n0.1,2,NaN,1\n0.2,3,4,2\n',
);
const LONG_LOG_ROW_COUNT = 20_000;
const rows = Array.from(
  { length: LONG_LOG_ROW_COUNT },
  (_, index) => `${START_US + index * 1000},s${index % 4},${index}\n`,
);
const LONG_LOG_PATH = writeLogFile('long.csv', `timestamp,name,value\n${rows.join('')}`);

async function startPlay(...args) {
  const cliProcess = await startPitwall(['play', ...args]);
  onTestFinished(() => cliProcess.stop('SIGKILL'));
  return cliProcess;
}

const fetchDescription = async (url) => (await (await fetch(`${url}/live/catalogue`)).json()).vehicles[0]?.description;

describe('convert', () => {
  test('prints one CSV row per sample, and its diagnostics on stderr', async () => {
    const { code, stdout, stderr } = await runPitwall(['convert', KART_LOG_PATH]);
    expect(stdout.split('\n').slice(0, 6)).toEqual([
      'vehicle,signal,timestamp_us,value',
      'kart,Speed,0,1.5',
      'kart,Speed,100000,2',
      'kart,Speed,200000,3',
      'kart,Boost/Vac,0,-0',
      'kart,Boost/Vac,100000,NaN',
    ]);
    expect(stderr).toContain('Time column: "Time" (seconds)');
    expect(code).toBe(0);
  });

  test('names the flag that resolves an ambiguity, and accepts it', async () => {
    const path = writeLogFile('bare.csv', 'Time,v\n0,1\n50,2\n');
    expect(await runPitwall(['convert', path])).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('--time-unit ms'),
    });
    expect((await runPitwall(['convert', path, '--time-unit', 'ms', '--vehicle', 'x'])).stdout).toContain(
      'x,v,50000,2\n',
    );
  });

  test('selects one of several vehicles from standard input', async () => {
    const cliProcess = spawnPitwall(['convert', '-', '--vehicle', 'b']);
    cliProcess.child.stdin.end('vehicle,signal,timestamp_us,value\na,v,1,1\nb,v,1,2\n');
    await cliProcess.exited;
    expect(cliProcess.stdout).toBe('vehicle,signal,timestamp_us,value\nb,v,1,2\n');
  });

  test('writes all rows to a slow reader, and exits without an error when the pipe closes', async () => {
    const slowReaderProcess = spawnPitwall(['convert', LONG_LOG_PATH]);
    slowReaderProcess.child.stdout.pause();
    await waitUntil(() => slowReaderProcess.stderr.includes('samples'));
    slowReaderProcess.child.stdout.resume();
    await slowReaderProcess.exited;
    expect(slowReaderProcess.stdout.split('\n').length).toBe(LONG_LOG_ROW_COUNT + 2);

    const closedPipeProcess = spawnPitwall(['convert', LONG_LOG_PATH]);
    await once(closedPipeProcess.child.stdout, 'data');
    closedPipeProcess.child.stdout.destroy();
    expect(await closedPipeProcess.exited).toEqual({ code: 0, signal: null });
    expect(closedPipeProcess.stderr).not.toMatch(/EPIPE/);
  });
});

describe('play', () => {
  test("preserves the file's timestamps and pace, publishes complete Mapache rows, and continues serving", async () => {
    const testStartUs = getNowUs();
    const cliProcess = await startPlay(
      writeLogFile('pa,ced.csv', `timestamp,name,value\n${START_US},v,1.5\n${START_US + 300_000},v,2\n`),
    );
    await waitUntil(() => cliProcess.stderr.includes('Still serving'));
    const [first, second] = (await captureStream(cliProcess.url, 'vehicle_id=paced&signals=*')).getRows();
    expect(first).toMatchObject({
      timestamp: START_US,
      value: 1.5,
      raw_value: 2,
      produced_at: '2024-11-07T17:20:00.000000Z',
    });
    expect([second.timestamp, second.id === first.id]).toEqual([START_US + 300_000, false]);
    expect(parseTimeUs(second.created_at)).toBeGreaterThan(testStartUs + 300_000);
    expect(await cliProcess.stop('SIGINT')).toEqual({ code: 0, signal: null });
  });

  test('shifts a relative log to the present, and publishes its units and the lap marks of every loop', async () => {
    const testStartUs = getNowUs();
    const cliProcess = await startPlay(KART_LOG_PATH, '--loop', '--speed', '2', '--vehicle', 'k 1');
    expect(new URL(cliProcess.address).search).toBe('?vehicle=k%201&collect=*,*/*');
    await waitUntil(async () => (await fetchDescription(cliProcess.url))?.lapMarksUs.length >= 3);
    const { signals, lapMarksUs } = await fetchDescription(cliProcess.url);
    const laps = (await captureStream(cliProcess.url, 'vehicle_id=k%201&signals=Lap')).getRows().slice(0, 6);
    expect(signals).toEqual([{ name: 'Speed', unit: 'km/h' }]);
    expect(laps[0].timestamp).toBeGreaterThan(testStartUs);
    expect(laps.map(({ timestamp }) => timestamp - laps[0].timestamp)).toEqual([0, 50e3, 100e3, 150e3, 200e3, 250e3]);
    expect(lapMarksUs.slice(0, 2)).toEqual([laps[2].timestamp, laps[5].timestamp]);
  });

  test('loses no samples through an external broker at under 1 µs per sample, then exits', async () => {
    const relay = await startTestRelay();
    const { code, stderr } = await runPitwall(['play', LONG_LOG_PATH, '--speed', '1e6', '--mqtt', relay.mqttUrl]);
    expect([code, stderr.includes('Pitwall is at')]).toEqual([0, false]);
    const samples = await waitUntil(async () => {
      const replayedSamples = (
        await fetchReplay(relay.url, `vehicle_id=long&signals=*&since=1&until=${getNowUs()}`)
      ).getSamples();
      return replayedSamples.length >= LONG_LOG_ROW_COUNT && replayedSamples;
    });
    expect(samples.map(({ value }) => value)).toEqual(rows.map((_, index) => index));
    expect(new Set(samples.map(({ name, carUs }) => `${name} ${carUs}`)).size).toBe(LONG_LOG_ROW_COUNT);
  });

  test.each([
    [[KART_LOG_PATH, '--speed', '0'], /--speed/],
    [[join(directory, 'none.csv')], /none\.csv: .*no such file/],
    [[writeLogFile('wordy.csv', `t (s),${'x'.repeat(300)}\n1,1\n`)], /longer than 256/],
  ])('rejects %j before it listens', async (args, expectedError) => {
    const { code, stderr } = await runPitwall(['play', '--port', '0', '--mqtt-port', '0', ...args]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(expectedError)]);
    expect(stderr).not.toMatch(/Pitwall is at|\n +at /);
  });
});
