import { setTimeout } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { spawnPitwall } from '../support/pitwall';
import { createRow, getNowUs, startRelayWithCar, waitUntil } from '../support/relay';

/** Starts a relay, publishes `pastRows`, and then streams them and every later row. */
async function startStream(pastRows) {
  const { relay, car } = await startRelayWithCar();
  await car.send(pastRows);
  const subscriptionArgs = ['--vehicle', 'car', '--signals', '*', '--since', '1m'];
  const cliProcess = spawnPitwall(['stream', '--server', relay.url, ...subscriptionArgs]);
  onTestFinished(() => cliProcess.stop('SIGKILL'));
  await waitUntil(() => cliProcess.stderr.includes('Replayed'));
  const formatRows = (rows) => rows.map(({ timestamp, value }) => `${timestamp} ${value}`);
  const expectPrintedRows = (rows) =>
    waitUntil(() => {
      const lines = cliProcess.stdout.split('\n').slice(0, -1);
      expect(formatRows(lines.map((line) => JSON.parse(line)))).toEqual(formatRows(rows));
    });
  return { car, expectPrintedRows };
}

it('stream prints both values of each timestamp once, replayed and live', async () => {
  const startUs = getNowUs();
  const createRows = (firstIndex, count) =>
    Array.from({ length: count }, (_, index) => firstIndex + index).map((value) =>
      createRow({ timestamp: startUs + Math.floor(value / 2) * 1000, value }),
    );
  const pastRows = createRows(0, 2711);
  const { car, expectPrintedRows } = await startStream(pastRows);
  const liveRows = createRows(2711, 2711);
  await car.send(liveRows);
  await expectPrintedRows([...pastRows, ...liveRows]);
});

it('stream prints every sample of a boot loop with constant values', async () => {
  const createBootRows = () =>
    Array.from({ length: 50 }, (_, index) => createRow({ timestamp: 1000 + index * 10_000, value: 1 }));
  const rows = createBootRows();
  const { car, expectPrintedRows } = await startStream(rows);
  for (let bootIndex = 0; bootIndex < 2; bootIndex++) {
    await setTimeout(800);
    const bootRows = createBootRows();
    await car.send(bootRows);
    rows.push(...bootRows);
    await expectPrintedRows(rows);
  }
});
