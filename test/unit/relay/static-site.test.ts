import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createSiteHandler } from '../../../src/relay/http/static-site';

test('an aborted download closes its file', async () => {
  const directory = mkdtempSync(join(tmpdir(), 'pitwall-site-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, 'large.js'), Buffer.alloc(32 * 2 ** 20));
  const serveSite = createSiteHandler(directory);
  const files = [];
  const server = createServer((request, response) => {
    response.on('pipe', (file) => files.push(file));
    serveSite(request, response, () => response.end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());

  for (let index = 0; index < 5; index++) {
    const request = get(`http://127.0.0.1:${server.address().port}/large.js`);
    await once(request, 'response');
    request.destroy();
  }
  await vi.waitFor(() => expect(files.map(({ closed }) => closed)).toEqual(Array(5).fill(true)), 10_000);
});
