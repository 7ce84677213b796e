import { setTimeout as sleep } from 'node:timers/promises';
import { countDeliveryErrors, startCar } from './car';
import { startEventSourceClient } from './event-source-client';
import { startFaultProxy } from './fault-proxy';
import { getSampleKey } from './mapache-model';
import { startMapache } from './mock-mapache';
import { spawnPitwall } from './pitwall';
import { startRecordingClient } from './recording-client';

async function waitUntil(condition, timeoutSec) {
  for (const endMs = performance.now() + timeoutSec * 1000; !condition() && performance.now() < endMs;)
    await sleep(100);
}

function startStreamCommand(server, vehicle, transport) {
  const childRun = spawnPitwall([
    'stream',
    '--server',
    server,
    '--vehicle',
    vehicle,
    '--signals',
    '*',
    '--transport',
    transport,
  ]);
  const keys = [];
  let partialLine = '';
  childRun.child.stdout.on('data', (text) => {
    const lines = (partialLine + text).split('\n');
    partialLine = lines.pop();
    childRun.stdout = '';
    for (const row of lines.map((line) => JSON.parse(line)))
      keys.push(getSampleKey(row.vehicle_id, row.name, row.timestamp));
  });
  return { keys, close: () => childRun.stop() };
}

/**
 * Runs the client, the built `pitwall stream` and an `EventSource`-like client side by side against the mock server, each
 * through its own fault proxy, and returns their delivery errors. `injectFault` receives the car and a function that
 * applies an action to all three proxies. With `stopsCar`, the car stops after the fault and the server's window is
 * long, so that the run completes even on an overloaded machine.
 */
export async function runReconnect({
  samplesPerSecond,
  injectFault,
  transport = 'sse',
  writeTimeoutMs = 10_000,
  timeoutSec = 60,
  stopsCar = false,
}) {
  const mapache = await startMapache({ writeTimeoutMs, windowSec: stopsCar ? 600 : 60 });
  const car = startCar(mapache, { samplesPerSecond });
  car.stop();
  const proxies = await Promise.all([0, 1, 2].map(() => startFaultProxy(mapache)));
  const recorded = startRecordingClient(proxies[0].url, [{ vehicle: car.vehicle, patterns: ['*'] }], {
    firstWindowUs: 0,
    transport,
  });
  const command = startStreamCommand(proxies[1].url, car.vehicle, transport);
  const plain = startEventSourceClient(proxies[2].url, car.vehicle);
  try {
    await waitUntil(() => mapache.model.subscribers.size >= 3, timeoutSec);
    car.resume();
    await waitUntil(() => [recorded, command, plain].every(({ keys }) => keys.length > 1000), timeoutSec);
    const sinceUs = mapache.nowUs();
    await sleep(500);
    await injectFault({ car, forEachProxy: (action) => Promise.all(proxies.map(action)) });
    await sleep(500);
    if (stopsCar) car.stop();
    const expectedSamples = car.published.slice();
    const countErrors = ({ keys }) => countDeliveryErrors(expectedSamples, keys, sinceUs);
    // Counting blocks the server, which shares this process, so it is done only once the clients appear to have
    // finished.
    const expectedCount = expectedSamples.filter(({ createdUs }) => createdUs >= sinceUs).length;
    for (const endMs = performance.now() + timeoutSec * 1000; performance.now() < endMs;) {
      await sleep(1000);
      const appearsFinished =
        !recorded.client.getStatus().vehicles[0].isBackfilling && command.keys.length > expectedCount;
      if (appearsFinished && countErrors(recorded).lost + countErrors(command).lost === 0) break;
    }
    // The plain client gets time for its single large backfill, unless the write timeout keeps interrupting it.
    const hasCaughtUp = () => Number(plain.keys.at(-1).split(' ')[2]) > expectedSamples.at(-1).carUs - 300_000;
    await waitUntil(hasCaughtUp, writeTimeoutMs / 500);
    const { bytes, backfillBytes } = recorded.client.getTotals();
    return {
      client: countErrors(recorded),
      command: countErrors(command),
      plain: countErrors(plain),
      publishedCount: expectedCount,
      backfillFraction: backfillBytes / (bytes - backfillBytes),
    };
  } finally {
    car.stop();
    recorded.client.close();
    plain.close();
    await command.close();
    await Promise.all([...proxies, mapache].map((server) => server.close()));
  }
}
