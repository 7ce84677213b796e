import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { RelayHistoryClient } from '../../src/client/servers/relay/history-client';
import { AccessPolicy } from '../../src/relay/http/access-policy';
import { connectCar, startTestRelay } from '../support/relay';

const createPolicy = (token) => new AccessPolicy({ token, allowedOrigins: [], hostName: 'localhost' });

test('the read-only token reads everything, and neither writes nor publishes', async () => {
  const directory = mkdtempSync(join(tmpdir(), 'pitwall-access-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  const credentials = { version: 1, token: 'full-secret', mqttPassword: 'car-secret' };
  writeFileSync(join(directory, 'credentials.json'), JSON.stringify(credentials));
  const relay = await startTestRelay(['--host', '0.0.0.0', '--state-dir', directory]);
  const token = /Walls and guests .*#token=(\S+)/.exec(relay.stderr)[1];
  expect(token).toBe(createPolicy('full-secret').readToken);
  expect(token).not.toBe(createPolicy('other-secret').readToken);

  const fetchPath = (path, secret) => fetch(`${relay.url}${path}?token=${secret}`);
  for (const path of ['/live/catalogue', '/live/runs', '/live/team/layout-versions', '/live/access', '/metrics'])
    expect([(await fetchPath(path, token)).status, (await fetchPath(path, `${token}0`)).status]).toEqual([200, 401]);
  expect(await (await fetchPath('/live/access', 'full-secret')).json()).toEqual({ readToken: token });

  const client = new RelayHistoryClient({ baseUrl: relay.url, token });
  for (const write of [() => client.startRun('car'), () => client.deleteRun('a')])
    await expect(write()).rejects.toMatchObject({ status: 403, message: expect.stringContaining('read-only') });
  const socket = new WebSocket(`${relay.url}/live/team?protocol=1&token=${token}`);
  const { data } = await new Promise((resolve) => socket.addEventListener('message', resolve));
  socket.close();
  expect(JSON.parse(data)).toMatchObject({ type: 'welcome', writeError: expect.stringContaining('read-only') });
  await expect(connectCar(relay.mqttUrl, { username: 'pitwall', password: token })).rejects.toThrow(/Not authorized/);
});
