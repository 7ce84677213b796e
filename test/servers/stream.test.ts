import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, it, onTestFinished } from 'vitest';
import { formatTimeUs } from '../../src/protocol/signal';
import { countDeliveryErrors, startCar } from '../support/car';
import { startFaultProxy } from '../support/fault-proxy';
import { formatSampleJson, getSampleKey } from '../support/mapache-model';
import { startMapache } from '../support/mock-mapache';
import { findFreePort, runPitwall, spawnPitwall } from '../support/pitwall';
import { createRow, startRelayWithCar, waitUntil } from '../support/relay';

const buildStreamArgs = (server, ...args) => [
  'stream',
  '--server',
  server,
  '--vehicle',
  'kestrel',
  '--signals',
  '*',
  ...args,
];
const parseRows = ({ stdout }) =>
  stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const getSampleKeys = (cliProcess) =>
  parseRows(cliProcess).map((row) => getSampleKey(row.vehicle_id, row.name, row.timestamp));
/** Returns the sequence of row origins with repeats collapsed: `r` for replayed rows and `l` for live rows. */
const getOriginSequence = (cliProcess) =>
  parseRows(cliProcess)
    .map(({ replay }) => (replay ? 'r' : 'l'))
    .join('')
    .replace(/(.)\1+/g, '$1');

async function startFixture(carOptions = {}) {
  const mapache = await startMapache();
  const car = startCar(mapache, { samplesPerSecond: 100, disorderMs: 0, historySec: 20, ...carOptions });
  const proxy = await startFaultProxy(mapache);
  onTestFinished(() => Promise.all([car.stop(), proxy.close(), mapache.close()]));
  const start = (...args) => {
    const cliProcess = spawnPitwall(buildStreamArgs(proxy.url, ...args));
    onTestFinished(() => cliProcess.stop('SIGKILL'));
    return cliProcess;
  };
  return { mapache, car, proxy, start };
}

describe('pitwall stream', () => {
  it("is live only by default, prints Mapache's fields, and stops at --count", async () => {
    const { mapache, car } = await startFixture();
    const initialCount = car.published.length;
    const cliProcess = await runPitwall(buildStreamArgs(mapache.url, '--count', '10'));
    const publishedRows = car.published.slice(initialCount).map((sample) => JSON.parse(formatSampleJson(sample)));
    expect(cliProcess.code).toBe(0);
    expect(parseRows(cliProcess).filter((row) => !('replay' in row))).toHaveLength(10);
    for (const { replay, ...fields } of parseRows(cliProcess)) expect(publishedRows).toContainEqual(fields);
  });

  it('prints the replay of --since in order before any live row, and counts only live rows', async () => {
    const { mapache, car } = await startFixture();
    const sinceUs = car.published[1000].createdUs;
    const cliProcess = await runPitwall(buildStreamArgs(mapache.url, '--since', formatTimeUs(sinceUs), '--count', '8'));
    const replayed = parseRows(cliProcess).filter(({ replay }) => replay);
    expect(getOriginSequence(cliProcess)).toBe('rl');
    expect(cliProcess.stderr).not.toContain('does not hold');
    expect(parseRows(cliProcess)).toHaveLength(replayed.length + 8);
    expect(replayed.slice(0, 1000).map(({ timestamp }) => timestamp)).toEqual(
      car.published.slice(1000, 2000).map(({ carUs }) => carUs),
    );
    expect(cliProcess.stderr).toMatch(
      new RegExp(`^Replayed ${replayed.length} rows of 20 signals, ${formatTimeUs(sinceUs)} to \\S+\\n`),
    );
  });

  it('reports the part of a --since age that the server lacks, even for a car that has stopped', async () => {
    const { car, start } = await startFixture();
    car.stop();
    const cliProcess = start('--since', '30m');
    await waitUntil(() => expect(cliProcess.stderr).toMatch(/The server does not hold \S+ to \S+ \(17\d\d\.\d s\)/));
    expect(countDeliveryErrors(car.published, getSampleKeys(cliProcess))).toEqual({ lost: 0, repeated: 0 });
  });

  it('loses nothing across an outage when a backfill takes 9 s to start', async () => {
    const { mapache, car, proxy, start } = await startFixture();
    const cliProcess = start();
    await waitUntil(() => parseRows(cliProcess).length > 100);
    const sinceUs = mapache.nowUs();
    mapache.firstByteDelayMs = 9_000;
    await proxy.cut(1000);
    const expectedSamples = car.published.slice();
    await expect
      .poll(() => countDeliveryErrors(expectedSamples, getSampleKeys(cliProcess), sinceUs), {
        timeout: 40_000,
        interval: 500,
      })
      .toEqual({ lost: 0, repeated: 0 });
  }, 60_000);

  it('replays a reconnect gap before the live rows that arrived meanwhile, and exits with 130 on Ctrl-C', async () => {
    const { car, proxy, start, mapache } = await startFixture();
    const cliProcess = start();
    await waitUntil(() => cliProcess.stdout !== '');
    const sinceUs = mapache.nowUs();
    await proxy.cut(1000);
    await waitUntil(() => getOriginSequence(cliProcess) === 'lrl' && /Replayed \d+ rows/.test(cliProcess.stderr));
    expect(
      countDeliveryErrors(
        car.published.filter(({ createdUs }) => createdUs < sinceUs + 1e6),
        getSampleKeys(cliProcess),
        sinceUs,
      ),
    ).toEqual({ lost: 0, repeated: 0 });
    expect(await cliProcess.stop('SIGINT')).toMatchObject({ code: 130 });
  });

  it('requests no replay after a reconnect with --replay=false, and reports the skipped range', async () => {
    const { proxy, start } = await startFixture();
    const cliProcess = start('--replay=false', '--since', '5s');
    await waitUntil(() => getOriginSequence(cliProcess) === 'rl');
    await proxy.cut(1000);
    await waitUntil(() => expect(cliProcess.stderr).toMatch(/Not replayed: \S+ to/));
    expect(getOriginSequence(cliProcess)).toBe('rl');
  });

  it('retries the replay of --since with --replay=false, and only then disables replay', async () => {
    const { car, mapache, proxy, start } = await startFixture();
    const expectedSamples = car.published.slice(-200);
    mapache.intercept = (request, response) => request.headers['last-event-id'] && response.writeHead(500).end();
    const cliProcess = start('--replay=false', '--since', '10s');
    await waitUntil(() => expect(cliProcess.stderr).toMatch(/Not fetched yet/));
    mapache.intercept = undefined;
    await waitUntil(() =>
      expect(countDeliveryErrors(expectedSamples, getSampleKeys(cliProcess))).toEqual({ lost: 0, repeated: 0 }),
    );
    await waitUntil(() => expect(cliProcess.stderr).toMatch(/Not fetched yet.*(Replayed|Recovered) [1-9]/s));
    await proxy.cut(500);
    await waitUntil(() => expect(cliProcess.stderr).toMatch(/Not replayed: \S+ to/));
  });

  it('waits for a slow reader without losing samples, and exits without an error when the pipe closes', async () => {
    const { car, start, mapache } = await startFixture({ samplesPerSecond: 2000, historySec: 10 });
    const cliProcess = start('--since', '1m');
    cliProcess.child.stdout.pause();
    await waitUntil(() => mapache.model.droppedCount > 0);
    const expectedSamples = car.published.slice();
    cliProcess.child.stdout.resume();
    await waitUntil(
      () =>
        cliProcess.stdout.length > expectedSamples.length * 240 &&
        countDeliveryErrors(expectedSamples, getSampleKeys(cliProcess)).lost === 0,
    );
    expect(countDeliveryErrors(expectedSamples, getSampleKeys(cliProcess)).repeated).toBe(0);
    cliProcess.child.stdout.destroy();
    expect(await cliProcess.exited).toMatchObject({ code: 0 });
    expect(cliProcess.stderr).not.toMatch(/EPIPE/);
  });

  it('reads a relay over a WebSocket with a token, encodes infinity, and stops at --duration', async () => {
    const { relay, car } = await startRelayWithCar(['--token', 's3cret']);
    const sent = createRow({ vehicle_id: 'kestrel' });
    await car.send(sent);
    await car.sendRaw([['query/live/kestrel/ratio', '{"value":-1e999}']]);
    const cliProcess = await runPitwall(
      buildStreamArgs(relay.url, '--transport', 'ws', '--token', 's3cret', '--since', '1m', '--duration', '4s'),
    );
    expect(cliProcess.code).toBe(0);
    expect(parseRows(cliProcess)).toMatchObject([
      { ...sent, replay: true },
      { name: 'ratio', value: Number.NEGATIVE_INFINITY },
    ]);
    expect(await runPitwall(buildStreamArgs(`${relay.address}#token=s3cret`, '--duration', '1s'))).not.toMatchObject({
      stderr: expect.stringContaining('401'),
    });
    expect(await runPitwall(buildStreamArgs(relay.url))).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/^error: .*401.*token/),
    });
  });

  it('fails on a rejected replay, even when --count is reached just after it', async () => {
    const server = createServer((request, response) => {
      if (!request.url.includes('/sse')) return response.writeHead(404).end();
      if (request.headers['last-event-id']) return response.writeHead(403).end('{"error":"no history for guests"}');
      response.writeHead(200, { 'Content-Type': 'text/event-stream' }).write('event: backfill\ndata: []\n\n');
      const sendRow = () =>
        response.write(`event: signal\ndata: ${JSON.stringify(createRow({ vehicle_id: 'kestrel' }))}\n\n`);
      const timer = setInterval(sendRow, 2);
      response.on('close', () => clearInterval(timer));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const url = `http://127.0.0.1:${server.address().port}`;
    expect(await runPitwall(buildStreamArgs(url, '--since', '1m', '--count', '1'))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('403: no history for guests'),
    });
  });

  it("removes control characters from a relay's notice before printing it", async () => {
    const { mapache, start } = await startFixture();
    const times = { nowUs: mapache.nowUs(), liveFromUs: mapache.nowUs(), windowUs: 0 };
    const messages = [
      { type: 'hello', version: 1, instance: 'x', vehicles: ['kestrel'], ...times, brokerConnected: true },
      { type: 'notice', code: 'shutting_down', status: 503, error: 'back\u001b\u0007soon' },
    ];
    const body = messages.map((message) => `data: ${JSON.stringify(message)}\n\n`).join('');
    mapache.intercept = (_, response) => response.writeHead(200, { 'Content-Type': 'text/event-stream' }).end(body);
    const cliProcess = start();
    await waitUntil(() => expect(cliProcess.stderr).toContain('Back soon.'));
  });

  it('waits for a busy server', async () => {
    const { mapache, start } = await startFixture();
    mapache.model.maxConnections = 0;
    const cliProcess = start('--count', '1');
    await waitUntil(() => expect(cliProcess.stderr).toMatch(/503: server at connection capacity/));
    mapache.model.maxConnections = 10;
    expect(await cliProcess.exited).toMatchObject({ code: 0 });
  });

  it.each(['sse', 'ws'])('fails if the first connection fails, over %s', async (transport) => {
    const cliProcess = await runPitwall(
      buildStreamArgs(`http://127.0.0.1:${await findFreePort()}`, '--transport', transport),
    );
    expect(cliProcess).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/^error: cannot connect .*ECONNREFUSED/),
    });
  });

  it.each([
    ['--since', 'yesterday', /RFC 3339/],
    ['--since', '30', /RFC 3339/],
    ['--since', '2027-02-30T00:00:00Z', /RFC 3339/],
    ['--signals', 'ecu_[', /no closing/],
    ['--count', '0', /whole number/],
    ['--server', 'localhost:7015', /must start with http/],
  ])('rejects %s %s', async (flag, value, message) => {
    expect(await runPitwall(buildStreamArgs('http://127.0.0.1:9', flag, value))).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  });
});
