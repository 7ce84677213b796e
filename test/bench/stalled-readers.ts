/**
 * The relay's peak memory with stalled readers, and whether healthy readers lose samples meanwhile. Linux only.
 * ARGS select scenarios by name. PITWALL_COMMAND is the path of another build's pitwall.js.
 */
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { connectAsync } from 'mqtt';
import { startPitwall } from '../support/pitwall';
import { startRecordingClient } from '../support/recording-client';
import { createRow } from '../support/relay';

const SIGNAL_COUNT = 400;
const TICK_MS = 20;
const TICK_COUNT = 1000;
const STALL_TICK = 250;
const SCENARIOS = {
  none: { readerCount: 0, query: '' },
  live: { readerCount: 200, query: 'backfill=0' },
  rows: { readerCount: 200, query: 'backfill=0&frames=rows' },
  backfill: { readerCount: 200, query: 'backfill=60' },
};

async function measureScenario(name, { readerCount, query }) {
  const relay = await startPitwall(['serve', '--max-memory', '64'], { command: process.env.PITWALL_COMMAND });
  const car = await connectAsync(relay.mqttUrl);
  car.stream.setNoDelay();
  const receivedCounts = [0, 0];
  const healthyClients = receivedCounts.map((_, index) => {
    const onSamples = ({ names }) => {
      receivedCounts[index] += names.length;
    };
    const options = { firstWindowUs: 0, replay: false, includeRecords: index === 1, onSamples };
    return startRecordingClient(relay.url, [{ vehicle: 'car', patterns: ['*'] }], options).client;
  });
  await setTimeout(1500);

  const requests = [];
  const startMs = performance.now();
  for (let tick = 0; tick < TICK_COUNT; tick++) {
    while (tick === STALL_TICK && requests.length < readerCount)
      requests.push(get(`${relay.url}/live/sse?vehicle_id=car&signals=*&${query}`, () => {}).on('error', () => {}));
    const row = createRow();
    for (let index = 0; index < SIGNAL_COUNT; index++)
      car.publish(`query/live/car/s${index}`, JSON.stringify({ ...row, name: `s${index}`, value: Math.random() }));
    await car.unsubscribeAsync('none');
    await setTimeout(Math.max(0, startMs + tick * TICK_MS - performance.now()));
  }
  const durationS = (performance.now() - startMs) / 1000;
  await setTimeout(2000);

  const peakKib = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${relay.child.pid}/status`, 'utf8'))[1];
  const connectionCounts = healthyClients.map((client) => client.getRequestLog().length);
  console.log(
    `${name}: peak ${Math.round(peakKib / 1024)} MiB; published ${SIGNAL_COUNT * TICK_COUNT} in ${durationS.toFixed(1)} s; healthy readers received ${receivedCounts.join(' and ')} on ${connectionCounts.join(' and ')} connections`,
  );
  for (const client of healthyClients) client.close();
  for (const request of requests) request.destroy();
  await car.endAsync(true);
  await relay.stop('SIGKILL');
}

const selectedNames = process.argv.slice(2);
for (const [name, scenario] of Object.entries(SCENARIOS))
  if (selectedNames.length === 0 || selectedNames.includes(name)) await measureScenario(name, scenario);
