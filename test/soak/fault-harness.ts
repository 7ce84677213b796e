/** Starts a relay with disk history, a car on MQTT, a kart on a serial port, a webhook receiver and the page. */
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { connectAsync } from 'mqtt';
import { startDevToolsBrowser } from '../support/devtools';
import { startFaultProxy } from '../support/fault-proxy';
import { createSerialDevice } from '../support/inputs';
import { createPageDriver } from '../support/page-driver';
import { findFreePort } from '../support/pitwall';
import { recordUncaughtErrors } from './completeness';
import { NumberedCar } from './numbered-car';
import { startSoakRelay } from './relay-process';
import { startTeamLoad } from './team-load';

/** The lowest `--max-disk`. */
const MAX_DISK_GIB = 0.01;
export const MAX_DISK_BYTES = MAX_DISK_GIB * 2 ** 30;
const MESSAGE_INTERVAL_MS = 25;
const OUTAGE_MS = 1_500;

/** Counts the starts of alarms in the messages that it accepts. It refuses every third request. */
async function startWebhookReceiver(addCleanup) {
  const receiver = { url: '', startCount: 0 };
  let requestCount = 0;
  const server = createServer(async (request, response) => {
    const lines = (await readText(request).catch((error) => `${error}`)).match(/^WARNING: .*/gm) ?? [];
    const isAccepted = ++requestCount % 3 !== 0;
    if (isAccepted) for (const line of lines) receiver.startCount += Number(/(\d+) times/.exec(line)?.[1] ?? 1);
    response.writeHead(isAccepted ? 200 : 503).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  addCleanup(() => void server.close().closeAllConnections());
  return Object.assign(receiver, { url: `http://127.0.0.1:${server.address().port}/` });
}

async function recordOutage(cars, runOutage) {
  const fromUs = Date.now() * 1000;
  await runOutage();
  for (const car of cars) car.outages.push({ fromUs, toUs: Date.now() * 1000 });
}

export async function startFaultHarness(addCleanup) {
  const dataDirectory = mkdtempSync(join(tmpdir(), 'pitwall-soak-'));
  addCleanup(() => rmSync(dataDirectory, { recursive: true, force: true, maxRetries: 5 }));
  const device = createSerialDevice(addCleanup);
  let serialPort = await device.plugIn();
  const webhook = await startWebhookReceiver(addCleanup);
  const args = [
    ...['--port', `${await findFreePort()}`, '--mqtt-port', `${await findFreePort()}`, '--webhook', webhook.url],
    ...['--data-dir', dataDirectory, '--max-disk', `${MAX_DISK_GIB}`, '--window', '10s'],
    ...['--topic', 'soak/{vehicle}', '--input', `serial:${device.path}?vehicle=kart`],
  ];
  let relay = await startSoakRelay(args);
  addCleanup(() => relay.stop('SIGKILL'));
  const team = startTeamLoad(relay.url, addCleanup);
  const proxy = await startFaultProxy(relay.url);
  addCleanup(proxy.close);
  const browser = await startDevToolsBrowser();
  addCleanup(browser.close);
  const page = await browser.openTab();
  await page.send('Page.enable');
  await page.send('Page.addScriptToEvaluateOnNewDocument', { source: `(${recordUncaughtErrors})();` });
  await page.send('Page.navigate', { url: `${proxy.url}/?vehicle=car,kart` });
  while (!(await page.evaluate(`Boolean(document.querySelector('.panel'))`))) await setTimeout(100);

  const mqtt = await connectAsync(relay.mqttUrl, { reconnectPeriod: 100, queueQoSZero: false });
  mqtt.on('error', () => {});
  addCleanup(() => mqtt.endAsync(true));
  const [car, kart] = [new NumberedCar('car', 300), new NumberedCar('kart', 4)];
  const timer = setInterval(() => {
    // A car that has no connection to the broker publishes nothing. A radio transmits whether or not it is received.
    if (mqtt.connected) car.sendMessage((json) => mqtt.publish('soak/car', json));
    kart.sendMessage((json) => serialPort?.write(`${json}\n`));
  }, MESSAGE_INTERVAL_MS);
  const stopCars = () => clearInterval(timer);
  addCleanup(stopCars);
  return {
    cars: [car, kart],
    driver: createPageDriver(page),
    ...{ dataDirectory, page, proxy, team, webhook, stopCars },
    getRelay: () => relay,
    killRelay: () =>
      recordOutage([car, kart], async () => {
        await relay.stop('SIGKILL');
        relay = await startSoakRelay(args);
      }),
    replugSerialPort: () =>
      recordOutage([kart], async () => {
        const unplugged = serialPort.unplug();
        serialPort = undefined;
        await Promise.all([unplugged, setTimeout(OUTAGE_MS)]);
        serialPort = await device.plugIn();
      }),
  };
}
