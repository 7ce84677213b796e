import { once } from 'node:events';
import { createServer } from 'node:net';
import { connectAsync } from 'mqtt';
import { startMosquitto } from '../support/deployment';
import { createSerialDevice, sendDatagram, writeTestDbc } from '../support/inputs';
import { expect, getStoredSamples, test } from '../support/page';
import { findFreePort } from '../support/pitwall';

test('a serial port, UDP, TCP, standard input and a topic all reach the page, with units and state names', async ({
  page,
  startCommand,
  addCleanup,
}) => {
  test.skip(!process.env.PITWALL_REPLICAS, 'needs Mosquitto and socat');
  const broker = await startMosquitto();
  addCleanup(broker.stop);
  const car = await connectAsync(broker.url, { reconnectPeriod: 0 });
  addCleanup(() => car.endAsync(true));
  const tcpServer = createServer().listen(0, '127.0.0.1');
  addCleanup(() => tcpServer.close());
  await once(tcpServer, 'listening');
  const tcpConnection = once(tcpServer, 'connection');
  const device = createSerialDevice(addCleanup);
  const adapter = await device.plugIn();
  const udpPort = await findFreePort();
  const inputs = [
    '-',
    `serial:${device.path}?bitrate=500k`,
    `udp://127.0.0.1:${udpPort}`,
    `tcp://127.0.0.1:${tcpServer.address().port}`,
  ];
  const relay = await startCommand([
    'serve',
    ...['--mqtt', broker.url, '--topic', 'fsae/{vehicle}/#', '--dbc', writeTestDbc(addCleanup)],
    ...inputs.flatMap((input) => ['--input', input]),
  ]);
  const [socket] = await tcpConnection;
  socket.on('error', () => {});
  await expect.poll(() => adapter.received).toContain('O\r');

  relay.child.stdin.write('time,speed (km/h)\n');
  const values = Array.from({ length: 20 }, (_, index) => index);
  for (const value of values) {
    adapter.write(`t1232${(2 * value).toString(16).padStart(2, '0')}01\r`);
    relay.child.stdin.write(`${Date.now()},${value}\n`);
    socket.write(`brake:${value}\n`);
    car.publish('fsae/car/bms', JSON.stringify({ ts: Date.now() / 1000, cells: [value], state: 'Charging' }));
    await sendDatagram(udpPort, `imu x=${value}`);
    await page.waitForTimeout(20);
  }
  const names = ['Engine.Temp', 'speed', 'brake', 'imu.x', 'bms.cells.0'];
  await expect
    .poll(
      async () => (await (await fetch(`${relay.url}/live/catalogue`)).json()).vehicles[0].description?.signals.length,
    )
    .toBe(4);
  await page.goto(`${relay.url}/?vehicle=car&plot=${names},Engine.Mode,bms.state&window=20s`);
  for (const name of names)
    await expect
      .poll(async () => (await getStoredSamples(page, 'car')).get(name)?.map(([, value]) => value))
      .toEqual(values);
  for (const text of ['°C', 'km/h', /^Run\b/, 'Charging'])
    await expect(page.getByRole('main').getByText(text).first()).toBeVisible();
});
