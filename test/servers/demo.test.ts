import { connectAsync } from 'mqtt';
import { createServer } from 'vite';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { runPitwall, startPitwall } from '../support/pitwall';
import { captureStream, waitUntil } from '../support/relay';
import { recordSimulation } from '../unit/sim/simulation-fixture';

describe('pitwall demo', () => {
  let demo: Awaited<ReturnType<typeof startPitwall>>;
  beforeAll(async () => {
    demo = await startPitwall(['demo', '--seed', '5']);
  }, 120_000);
  afterAll(() => demo?.stop('SIGKILL'));

  it('describes two cars as soon as it is ready', async () => {
    const { vehicles } = await (await fetch(`${demo.url}/live/catalogue`)).json();
    expect(vehicles.map(({ id, signals }) => [id, signals.length])).toEqual([
      ['pw01', 390],
      ['pw02', 390],
    ]);
    for (const { description } of vehicles) {
      expect(description.layout).toBe('demo');
      expect(description.signals).toContainEqual({ name: 'ecu_speed', unit: 'km/h' });
      expect(description.signals.find(({ name }) => name === 'ecu_state').states).toContainEqual([3, 'Driving']);
    }
  });

  it("starts with its seed's entire history, which contains three complete laps", async () => {
    const capture = await captureStream(demo.url, 'vehicle_id=pw01&signals=ecu_speed,ecu_lap&backfill=600');
    const rows = capture.getRows().sort((a, b) => a.timestamp - b.timestamp);
    const getValues = (name) => rows.filter((row) => row.name === name).map(({ value }) => value);
    const expected = recordSimulation(
      5,
      0,
      (name) => name === 'ecu_speed',
    )('pw01', 'ecu_speed').map(({ value }) => value);
    expect(getValues('ecu_speed').slice(0, expected.length)).toEqual(expected);
    expect([...new Set(getValues('ecu_lap'))].slice(0, 5)).toEqual([0, 1, 2, 3, 4]);
  });

  it('continues live through the broker, which retains the descriptions', async () => {
    const client = await connectAsync(demo.mqttUrl);
    onTestFinished(() => client.endAsync(true));
    const isRetainedByTopic = new Map();
    client.on('message', (topic, _payload, { retain }) => isRetainedByTopic.set(topic, retain));
    await client.subscribeAsync(['pitwall/describe/pw02', 'query/live/pw02/ecu_speed']);
    await waitUntil(() => isRetainedByTopic.size === 2);
    expect(Object.fromEntries(isRetainedByTopic)).toEqual({
      'pitwall/describe/pw02': true,
      'query/live/pw02/ecu_speed': false,
    });
  });

  it('stops cleanly on Ctrl-C, with nothing on stdout', async () => {
    expect(await demo.stop('SIGINT')).toEqual({ code: 0, signal: null });
    expect(demo.stdout).toBe('');
  });

  it('rejects a seed that is not an integer', async () => {
    const { code, stderr } = await runPitwall(['demo', '--seed', '1.5']);
    expect(code).toBe(1);
    expect(stderr).toMatch(/--seed.*whole number/);
  });
});

it("runs behind the dev server, and accepts only that server's origin", async () => {
  const server = await createServer({
    mode: 'development',
    logLevel: 'silent',
    optimizeDeps: { noDiscovery: true },
    server: { host: '127.0.0.1', port: 0, watch: null },
  });
  onTestFinished(() => server.close());
  await server.listen();
  const { origin } = new URL(server.resolvedUrls.local[0]);
  expect(await (await fetch(origin)).text()).toContain('/@vite/client');
  for (const transport of ['sse', 'ws']) {
    const capture = await captureStream(origin, 'vehicle_id=pw01&signals=ecu_speed&backfill=0', {
      transport,
      headers: { origin },
    });
    await waitUntil(() => capture.getRows().length > 5);
  }
  const crossOriginResponse = await fetch(`${origin}/live/catalogue`, { headers: { origin: 'http://localhost:1' } });
  expect(crossOriginResponse.status).toBe(403);
});
