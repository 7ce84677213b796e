import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { resolveWebhookOptions } from '../../src/cli/webhook-options';
import { RelayHistoryClient } from '../../src/client/servers/relay/history-client';
import { postMessage } from '../../src/relay/alarms/webhook/webhook-request';
import { diffLayout } from '../../src/team/layout-entries';
import { connectCar, createRow, getNowUs, startTestRelay } from '../support/relay';

const RULE = { id: 'hot', name: 'Hot cell', severity: 'critical', kind: 'limit', signal: 'cell', above: 60 };
const waitUntil = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

/** Starts a loopback receiver that answers with its `status`, and records the requests that it accepts. */
async function startReceiver() {
  const receiver = { status: 200, requests: [], url: '' };
  const server = createServer(async (request, response) => {
    const body = await readText(request);
    if (receiver.status === 200) receiver.requests.push({ body, headers: request.headers, path: request.url });
    response.writeHead(receiver.status, { 'Retry-After': '1', Location: '/other' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(receiver, { url: `http://127.0.0.1:${server.address().port}/secret-path` });
}

async function writeTeamState(relay, document, changes) {
  const socket = new WebSocket(`${relay.url.replace('http', 'ws')}/live/team?protocol=1`);
  const [welcome] = await once(socket, 'message');
  expect(JSON.parse(welcome.data).type).toBe('welcome');
  const atMs = Date.now();
  const entries = changes.map(([key, value]) => ({ key, value, version: atMs, atMs, author: 'Pit wall' }));
  socket.send(JSON.stringify({ type: 'write', document, entries }));
  const result = await new Promise((resolve) =>
    socket.addEventListener('message', ({ data }) => JSON.parse(data).type === 'result' && resolve(JSON.parse(data))),
  );
  socket.close();
  expect(result).toEqual({ type: 'result' });
}

const writeRule = (relay) =>
  writeTeamState(relay, 'layout', diffLayout([], { alarms: [RULE], styles: [{ pattern: 'cell', unit: '°C' }] }));

/** Publishes `state.value` as the signal `cell` until the test ends. */
async function startCar(mqttUrl, state) {
  const { client } = await connectCar(mqttUrl);
  const publish = () =>
    client.publish('query/live/car/cell', JSON.stringify(createRow({ name: 'cell', value: state.value })), () => {});
  const timer = setInterval(publish, 50);
  onTestFinished(() => clearInterval(timer));
}

test('each service gets its own form, in which text has no mention or markup', async () => {
  const receiver = await startReceiver();
  const message = { text: '<!channel> @everyone ``` *a* & b', severity: 'critical' };
  const post = (webhookFormat, webhook = receiver.url) =>
    postMessage(resolveWebhookOptions({ webhook, webhookFormat }), message, new AbortController().signal);
  await post('slack');
  await post('discord', new URL('/api/webhooks/1/secret?thread_id=2', receiver.url).href);
  await post(undefined, receiver.url.replace('//', '//team:p%40ss@'));
  const [slack, discord, ntfy] = receiver.requests;
  expect(JSON.parse(slack.body)).toMatchObject({ text: '&lt;!channel&gt; @everyone ``` *a* &amp; b', mrkdwn: false });
  expect(JSON.parse(discord.body)).toMatchObject({
    content: "```\n<!channel> @everyone ''' *a* & b\n```",
    allowed_mentions: { parse: [] },
  });
  expect(discord.path).toBe('/api/v10/webhooks/1/secret?thread_id=2&wait=true');
  const authorization = `Basic ${btoa('team:p@ss')}`;
  expect(ntfy).toMatchObject({ body: message.text, headers: { 'x-priority': '5', authorization } });
  receiver.status = 307;
  expect(await post('slack')).toEqual({ cause: 'HTTP 307', retryAfterMs: 1_000 });
});

test('the format follows the host, and an invalid URL is not repeated', () => {
  const getFormat = (webhook) => resolveWebhookOptions({ webhook }).format;
  expect(['https://hooks.slack.com/a', 'https://discord.com/a', 'https://ntfy.sh/a'].map(getFormat)).toEqual([
    'slack',
    'discord',
    'ntfy',
  ]);
  expect(() => getFormat('ntfy.sh/secret')).toThrow(/^(?!.*secret).*must be a URL/);
});

test('with no page, an alarm is logged and posted once across an outage and a kill', { timeout: 120_000 }, async () => {
  const receiver = await startReceiver();
  const directory = mkdtempSync(join(tmpdir(), 'pitwall-alarms-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
  const startRelay = () => startTestRelay(['--data-dir', directory], { env: { PITWALL_WEBHOOK: receiver.url } });
  const state = { value: 62 };
  receiver.status = 503;
  const first = await startRelay();
  await writeRule(first);
  await startCar(first.mqttUrl, state);
  await waitUntil(async () => expect((await first.fetchJson('/live/alarms')).warnings.join()).toContain('HTTP 503'));
  const log = await first.fetchJson('/live/alarms');
  expect(log.alarms).toMatchObject([{ vehicle: 'car', name: 'Hot cell', peak: 62 }]);
  await waitUntil(() => expect(first.stderr).toContain('cannot post to the webhook'));
  expect(JSON.stringify(log) + first.stderr).not.toContain('secret-path');
  await first.stop('SIGKILL');

  receiver.status = 200;
  const second = await startRelay();
  await startCar(second.mqttUrl, state);
  await waitUntil(async () => expect((await second.fetchJson('/live/alarms')).alarms[0].hasGap).toBe(true));
  const context = { kind: 'acknowledgement', vehicle: 'car', ruleId: 'hot', signal: 'cell', offsetUs: 0 };
  await writeTeamState(second, 'acknowledgements', [
    ['a', { ...context, timesUs: [log.alarms[0].startUs, getNowUs()] }],
  ]);
  state.value = 50;
  const getLines = () => receiver.requests.flatMap(({ body }) => body.split('\n'));
  await waitUntil(() => expect(getLines().join()).toContain('Ended'));
  expect(getLines().sort()).toEqual([
    expect.stringMatching(/^Acknowledged \(critical\): Hot cell on car · cell · at .* · by Pit wall$/),
    expect.stringMatching(/^CRITICAL: Hot cell on car · cell · at .* · 62 °C$/),
    expect.stringMatching(/^Ended \(critical\): Hot cell on car .* peak 62 °C, lasted/),
  ]);
  expect((await second.fetchJson('/live/alarms')).alarms).toMatchObject([{ id: log.alarms[0].id }]);
  expect(await second.fetchJson('/live/alarms?vehicle=other')).toEqual({
    alarms: [],
    warnings: [expect.stringContaining('receives nothing from other')],
  });
});

test('two replicas post a start once, and the survivor posts the end', { timeout: 120_000 }, async () => {
  const receiver = await startReceiver();
  const broker = await startTestRelay(['--window', '0']);
  const startReplica = () => startTestRelay(['--mqtt', broker.mqttUrl, '--webhook', receiver.url]);
  const replicas = await Promise.all([startReplica(), startReplica()]);
  const state = { value: 62 };
  await writeRule(replicas[0]);
  await startCar(broker.mqttUrl, state);
  for (const replica of replicas)
    await waitUntil(async () => expect((await replica.fetchJson('/live/alarms')).alarms).toHaveLength(1));
  await waitUntil(() => expect(receiver.requests).not.toEqual([]));
  // A change that has passed through the broker shows that the earlier receipt has too.
  const context = { kind: 'acknowledgement', vehicle: 'car', ruleId: 'hot', signal: 'cell', offsetUs: 0 };
  await writeTeamState(replicas[0], 'acknowledgements', [['a', { ...context, timesUs: [getNowUs()] }]]);
  await waitUntil(async () =>
    expect((await replicas[1].fetchJson('/live/alarms')).alarms[0].acknowledgement).toBeDefined(),
  );
  await replicas[0].stop('SIGTERM');
  state.value = 50;
  const getLabels = () => receiver.requests.flatMap(({ body }) => body.match(/^\w+/gm));
  await waitUntil(() => expect(getLabels()).toContain('Ended'));
  expect(getLabels()).toEqual(['CRITICAL', 'Acknowledged', 'Ended']);
});

test("a rule reads its limit from the current run's set-up, and says so while that has none", async () => {
  const relay = await startTestRelay();
  const rule = {
    id: 'hot',
    name: 'Hot cell',
    severity: 'warning',
    kind: 'expression',
    expression: 'cell > setup("Max", "°C")',
  };
  await writeTeamState(relay, 'layout', diffLayout([], { alarms: [rule] }));
  await startCar(relay.mqttUrl, { value: 62 });
  const fetchLog = () => relay.fetchJson('/live/alarms');
  const warning = "The relay is not checking Hot cell for car: the run's set-up has no “Max”";
  await waitUntil(async () => expect(await fetchLog()).toEqual({ alarms: [], warnings: [warning] }));
  await new RelayHistoryClient({ baseUrl: relay.url }).startRun('car', { setupNotes: 'max: 140 degF' });
  await waitUntil(async () => expect(await fetchLog()).toMatchObject({ alarms: [{ peak: 62 }], warnings: [] }));
});
