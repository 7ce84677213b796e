import { expect, onTestFinished, test } from 'vitest';
import { RelayHistoryClient } from '../../src/client/servers/relay/history-client';
import { startTestRelay, waitUntil } from '../support/relay';

const STATUS = { id: 'a', name: 'Garage', pages: [], pageId: 'race', vehicles: ['car'], rotateS: 0 };

async function connectWall(relay, token, status) {
  const socket = new WebSocket(`${relay.url}/live/walls/connect?token=${token}`);
  onTestFinished(() => socket.close());
  const messages = [];
  socket.addEventListener('message', ({ data }) => messages.push(JSON.parse(data)));
  await new Promise((resolve) => socket.addEventListener('open', resolve));
  socket.send(JSON.stringify(status));
  return { socket, messages };
}

test('a read-only wall is listed and assigned through another replica, which also receives runs', async () => {
  const first = await startTestRelay(['--token', 'secret']);
  const second = await startTestRelay(['--token', 'secret', '--mqtt', first.mqttUrl]);
  const { readToken } = await second.fetchJson('/live/access?token=secret');
  const expectWalls = (expected) =>
    expect.poll(() => second.fetchJson(`/live/walls?token=${readToken}`), { timeout: 30_000 }).toEqual(expected);
  const assignWall = async (token, changes, id = 'a') => {
    const init = { method: 'PATCH', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(changes) };
    return (await fetch(`${second.url}/live/walls?id=${id}&token=${token}`, init)).status;
  };

  const wall = await connectWall(first, readToken, STATUS);
  const refusedWalls = [await connectWall(first, 'wrong', STATUS), await connectWall(first, readToken, { id: 'b' })];
  await waitUntil(() => refusedWalls.every(({ messages }) => messages.at(-1)?.type === 'refusal'));
  await expectWalls([{ ...STATUS, screenCount: 1, assignment: {} }]);
  expect(await assignWall(readToken, { pageId: 'battery' })).toBe(403);
  expect(await assignWall('secret', { rotateS: 1 })).toBe(400);
  expect(await assignWall('secret', { rotateS: 10 }, 'b')).toBe(404);
  expect(await assignWall('secret', { pageId: 'battery', rotateS: 10 })).toBe(200);
  expect(await assignWall('secret', { rotateS: null })).toBe(200);
  await expect.poll(() => wall.messages.at(-1).assignment, { timeout: 30_000 }).toEqual({ pageId: 'battery' });

  for (let index = 0; index < 100; index++) wall.socket.send(JSON.stringify(STATUS));
  await waitUntil(() => wall.socket.readyState === WebSocket.CLOSED);
  await expectWalls([]);

  const createClient = ({ url }) => new RelayHistoryClient({ baseUrl: url, token: 'secret', getAuthor: () => 'Aero' });
  await createClient(first).startRun('car', { name: 'Skidpad' });
  await expect
    .poll(async () => (await createClient(second).fetchRuns()).runs, { timeout: 30_000 })
    .toMatchObject([{ name: 'Skidpad', lastEdit: { author: 'Aero' } }]);
});
