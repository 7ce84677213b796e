import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runPitwall } from '../support/pitwall';
import { captureStream, connectCar, startTestRelay } from '../support/relay';

const QUERY = 'vehicle_id=car&signals=*';
const DATA_PATHS = [`/live/sse?${QUERY}`, '/live/catalogue', '/live/stats', '/metrics'];

/** Returns the response without its body. It uses `http.get` because `fetch` ignores a custom `Host` header. */
async function requestHeaders(relay, path, headers = {}) {
  const request = get({ host: '127.0.0.1', port: relay.port, path, headers });
  const [response] = await once(request, 'response');
  request.destroy();
  return response;
}

const fetchStatusCodes = (relay, paths, headers) =>
  Promise.all(paths.map(async (path) => (await requestHeaders(relay, path, headers)).statusCode));

function createStateDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'pitwall-state-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return directory;
}

test('listens on loopback by default, and rejects other origins and host names', async () => {
  const relay = await startTestRelay();
  expect(relay.address).toBe(`${relay.url}/`);
  expect(await fetchStatusCodes(relay, DATA_PATHS, { Origin: relay.url })).toEqual([200, 200, 200, 200]);
  expect(await fetchStatusCodes(relay, DATA_PATHS, { Host: `localhost:${relay.port}` })).toEqual([200, 200, 200, 200]);
  const rebindingHost = `rebound.example:${relay.port}`;
  for (const headers of [
    { Origin: 'https://other.example' },
    { Origin: 'http://127.0.0.1:1' },
    { Origin: 'null' },
    { Host: rebindingHost },
    { Host: rebindingHost, Origin: `http://${rebindingHost}` },
  ]) {
    expect(await fetchStatusCodes(relay, DATA_PATHS, headers)).toEqual([403, 403, 403, 403]);
    await expect(captureStream(relay.url, `${QUERY}&frames=rows`, { transport: 'ws', headers })).rejects.toThrow('403');
  }
});

test('--allow-origin allows only the origins that it names', async () => {
  const relay = await startTestRelay([
    '--allow-origin',
    'https://wall.example/',
    '--allow-origin',
    'http://garage.test',
  ]);
  const headers = { Origin: 'https://wall.example' };
  expect((await requestHeaders(relay, DATA_PATHS[0], headers)).headers['access-control-allow-origin']).toBe(
    headers.Origin,
  );
  expect((await captureStream(relay.url, QUERY, { transport: 'ws', headers })).events).toHaveLength(1);
  expect(await fetchStatusCodes(relay, ['/live/stats'], { Host: `garage.test:${relay.port}` })).toEqual([200]);
  expect(await fetchStatusCodes(relay, ['/live/stats'], { Origin: 'http://wall.example' })).toEqual([403]);
});

test("the page's content security policy allows only its own scripts, and connections to any server", async () => {
  const relay = await startTestRelay();
  const policy = (await requestHeaders(relay, '/?server=http://mapache.example')).headers[
    'content-security-policy'
  ].split('; ');
  expect(policy).toEqual(expect.arrayContaining(["script-src 'self'", "connect-src 'self' http: https: ws: wss:"]));
  expect(await fetchStatusCodes(relay, ['/../cli/pitwall.js', '/..%2fcli/pitwall.js', '/%', '//'])).not.toContain(500);
  expect(await fetchStatusCodes(relay, ['/../cli/pitwall.js', '/..%2fcli/pitwall.js'])).toEqual([404, 404]);
});

test('on a non-loopback address it generates and stores a token and a password, and prints the token only in its URL', async () => {
  const args = ['--host', '0.0.0.0', '--state-dir', createStateDirectory()];
  const relay = await startTestRelay(args);
  const token = new URL(relay.address).hash.replace('#token=', '');
  expect(token).toMatch(/^[\da-f]{36}$/);
  expect(relay.stderr).toMatch(/[▀▄█]{5}/);

  expect(await fetchStatusCodes(relay, DATA_PATHS)).toEqual([401, 401, 401, 401]);
  expect(await fetchStatusCodes(relay, DATA_PATHS, { Authorization: `Bearer ${token}0` })).toEqual([
    401, 401, 401, 401,
  ]);
  expect(await fetchStatusCodes(relay, DATA_PATHS, { Authorization: `Bearer ${token}` })).toEqual([200, 200, 200, 200]);
  expect(await fetchStatusCodes(relay, ['/', '/live/ping', '/readyz'])).toEqual([200, 200, 200]);
  expect(await fetchStatusCodes(relay, [`${DATA_PATHS[0]}&token=${token}`, `/live/sse?token=${token}`])).toEqual([
    200, 400,
  ]);
  await expect(captureStream(relay.url, QUERY, { transport: 'ws' })).rejects.toThrow('401');
  const rejectedCapture = await captureStream(relay.url, `${QUERY}&frames=rows`, { transport: 'ws' });
  expect(rejectedCapture.messages).toMatchObject([{ code: 'unauthorized' }]);
  expect((await captureStream(relay.url, `${QUERY}&token=${token}`, { transport: 'ws' })).events).toHaveLength(1);

  const path = join(args[3], 'credentials.json');
  const { mqttPassword: password } = JSON.parse(readFileSync(path, 'utf8'));
  expect(statSync(path).mode & 0o077).toBe(0);
  await expect(connectCar(relay.mqttUrl)).rejects.toThrow(/Not authorized/);
  await expect(connectCar(relay.mqttUrl, { username: 'pitwall', password: token })).rejects.toThrow(/Not authorized/);
  expect((await connectCar(relay.mqttUrl, { username: 'pitwall', password })).client.connected).toBe(true);

  await relay.stop();
  expect(relay.stderr.split(token)).toHaveLength(2);
  expect(relay.stderr).not.toContain(password);
  expect(new URL((await startTestRelay(args)).address).hash).toBe(`#token=${token}`);

  writeFileSync(path, '{');
  expect(await runPitwall(['serve', ...args])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is damaged'),
  });
});

test('--token also protects loopback, and only --public allows anonymous access on another address', async () => {
  const [protectedRelay, publicRelay] = await Promise.all([
    startTestRelay(['--token', 'a+b&c']),
    startTestRelay(['--host', '0.0.0.0', '--public']),
  ]);
  expect(protectedRelay.address).toBe(`${protectedRelay.url}/`);
  expect(protectedRelay.stderr).not.toMatch(/a\+b&c|a%2Bb%26c/);
  expect(await fetchStatusCodes(protectedRelay, ['/live/stats', '/live/stats?token=a%2Bb%26c'])).toEqual([401, 200]);
  expect(
    await fetchStatusCodes(protectedRelay, ['/live/stats?token=a%2Bb%26c'], { Authorization: 'Bearer other' }),
  ).toEqual([200]);
  expect(await fetchStatusCodes(publicRelay, ['/live/stats'])).toEqual([200]);
  expect(await fetchStatusCodes(publicRelay, ['/live/stats'], { Host: 'rebound.example' })).toEqual([403]);
  expect((await connectCar(publicRelay.mqttUrl)).client.connected).toBe(true);
});
