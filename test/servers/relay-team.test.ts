import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { startPitwall } from '../support/pitwall';
import { startTestRelay, waitUntil } from '../support/relay';

const createMarker = (id) => ({ key: id, version: 1, author: 'Strategy', atMs: 1, value: { id, atUs: 1, note: id } });

function createDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'pitwall-team-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** Connects as a page does, and resolves after the first message. */
async function connectScreen(relay, { query = 'protocol=1', origin = relay.url } = {}) {
  const socket = new WebSocket(`ws://127.0.0.1:${relay.port}/live/team?${query}`, { origin });
  onTestFinished(() => socket.terminate());
  const messages = [];
  socket.on('message', (data) => messages.push(JSON.parse(data)));
  await once(socket, 'message');
  const getResults = () => messages.filter(({ type }) => type === 'result');
  const send = async (text) => {
    const index = getResults().length;
    socket.send(text);
    return waitUntil(() => getResults()[index] ?? false);
  };
  return {
    socket,
    first: messages[0],
    send,
    getResults,
    addMarker: (id) => send(JSON.stringify({ type: 'write', document: 'markers', entries: [createMarker(id)] })),
    getMarkerIds: () =>
      messages
        .flatMap(({ entries, documents }) => entries ?? documents?.markers ?? [])
        .map(({ key }) => key)
        .sort(),
  };
}

test('team state survives a kill without history, and converges with a replica that was away', async () => {
  const directory = createDirectory();
  const args = ['--data-dir', directory, '--window', '0'];
  const killedRelay = await startTestRelay(args);
  await (await connectScreen(killedRelay)).addMarker('stored');
  await waitUntil(() => existsSync(join(directory, 'team/markers.json')));
  await killedRelay.stop('SIGKILL');

  const hub = await startTestRelay();
  const hubScreen = await connectScreen(hub);
  await hubScreen.addMarker('early');
  const screen = await connectScreen(await startTestRelay([...args, '--mqtt', hub.mqttUrl]));
  expect(screen.first.documents.markers).toContainEqual(createMarker('stored'));
  await screen.addMarker('late');
  for (const { getMarkerIds } of [screen, hubScreen])
    await waitUntil(() => expect(getMarkerIds()).toEqual(['early', 'late', 'stored']));
});

test('a write needs the same origin, a valid message and a bounded rate, and a newer file is left alone', async () => {
  const directory = createDirectory();
  mkdirSync(join(directory, 'team'));
  writeFileSync(join(directory, 'team/markers.json'), '{"version":2}');
  writeFileSync(join(directory, 'team/layout.json'), '{"vers');
  const relay = await startTestRelay([
    '--data-dir',
    directory,
    '--token',
    's3cret',
    '--allow-origin',
    'http://guest.test',
  ]);
  const query = 'protocol=1&token=s3cret';
  expect((await connectScreen(relay)).first).toMatchObject({
    type: 'refusal',
    error: expect.stringContaining('token is required'),
  });
  expect((await connectScreen(relay, { query: 'protocol=2&token=s3cret' })).first.error).toContain(
    'protocol must be 1',
  );
  const guest = await connectScreen(relay, { query, origin: 'http://guest.test' });
  expect((await guest.addMarker('guest')).error).toContain('may only read');

  const screen = await connectScreen(relay, { query });
  expect((await screen.send('{')).error).toContain('must be JSON');
  expect((await screen.send('{"type":"write","document":"__proto__","entries":[]}')).error).toContain('no document');
  expect((await screen.addMarker('valid')).error).toBeUndefined();
  for (let count = 0; count < 340; count++) screen.socket.send('{}');
  await waitUntil(() => screen.getResults().some(({ retryAfterMs }) => retryAfterMs > 0));
  await waitUntil(() => expect(guest.getMarkerIds()).toEqual(['valid']));

  await relay.stop();
  expect(readFileSync(join(directory, 'team/markers.json'), 'utf8')).toBe('{"version":2}');
  expect(readdirSync(join(directory, 'team')).join()).toContain('layout.json.damaged');
});

test("the demo shares team state, and writes nothing to the team's directory", async () => {
  const directory = createDirectory();
  const demo = await startPitwall(['demo'], { env: { XDG_STATE_HOME: directory } });
  onTestFinished(() => demo.stop('SIGKILL'));
  await (await connectScreen(demo)).addMarker('demo');
  expect((await connectScreen(demo)).getMarkerIds()).toEqual(['demo']);
  await demo.stop();
  expect(readdirSync(directory)).toEqual([]);
});
