import { once } from 'node:events';
import { get } from 'node:http';
import { connectAsync } from 'mqtt';

const PUBLISH_INTERVAL_MS = 10;
const SIGNAL_COUNT = 48;

/** Publishes 48 signals at 100 Hz while `work` runs, and returns the longest time for which a client receives nothing. */
export async function measureLivePause(relay, work) {
  const car = await connectAsync(relay.mqttUrl, { reconnectPeriod: 0 });
  car.stream.setNoDelay(true).setMaxListeners(0);
  const timer = setInterval(() => {
    const payload = JSON.stringify({ timestamp: Date.now() * 1000, value: Math.random() });
    car.stream.cork();
    for (let index = 0; index < SIGNAL_COUNT; index++) car.publish(`query/live/live/signal_${index}`, payload);
    car.stream.uncork();
  }, PUBLISH_INTERVAL_MS);
  const request = get(`${relay.url}/live/sse?vehicle_id=live&signals=*&backfill=0`);
  const [response] = await once(request, 'response');
  let lastReadMs = performance.now();
  let longestPauseMs = 0;
  const recordRead = () => {
    longestPauseMs = Math.max(longestPauseMs, performance.now() - lastReadMs);
    lastReadMs = performance.now();
  };
  response.on('data', recordRead).on('error', () => {});
  await work();
  recordRead();
  clearInterval(timer);
  request.destroy();
  await car.endAsync(true);
  return longestPauseMs;
}
