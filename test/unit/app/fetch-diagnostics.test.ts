import { afterEach, expect, it, vi } from 'vitest';
import { FetchFailureDiagnoser } from '../../../src/app/sources/live/fetch-diagnostics';

afterEach(() => vi.unstubAllGlobals());

it.each([
  ['nothing', () => false, /nothing answers at mapache\.test/],
  ['only an opaque request', ({ mode }) => mode === 'no-cors', /--allow-origin http:\/\/wall\.test/],
  ['all but a header', ({ headers }) => !headers, /send it last-event-id \(CORS\).*Access-Control-Allow-Headers/],
])('says why a request failed when the browser lets %s through', async (_, isAllowed, expectedMessage) => {
  vi.stubGlobal('fetch', async (_url, init) =>
    isAllowed(init) ? new Response() : Promise.reject(new TypeError('failed')),
  );
  const diagnoser = new FetchFailureDiagnoser('http://mapache.test', 'http://wall.test');
  const headers = { 'Last-Event-ID': '1' };
  diagnoser.describeFailure(headers);
  await new Promise((resolve) => setImmediate(resolve));
  expect(diagnoser.describeFailure(headers)).toMatch(expectedMessage);
});

it.each([
  [
    'https://team.test',
    'http://localhost:8080',
    'loopback-network',
    /denies this page access to localhost:8080 .*site's settings/,
  ],
  ['https://team.test', 'http://192.168.1.5', 'local-network', /denies this page access to 192\.168\.1\.5 /],
  ['http://team.test', 'http://pit.local', 'local-network', /denies this page access .*over https:/],
  [
    'https://team.test',
    'https://relay.test',
    'local-network',
    /^nothing answers at relay\.test\. If it is on the local/,
  ],
  ['https://team.test', 'http://192.168.1.5', 'none', /^nothing answers at 192\.168\.1\.5$/],
  ['https://team.test', 'http://relay.test', 'none', /mixed content/],
  ['http://192.168.1.4', 'http://192.168.1.5', 'local-network', /^nothing answers at 192\.168\.1\.5$/],
])(
  'describes a failure from %s to %s with the permission %s denied',
  async (pageOrigin, server, deniedName, expected) => {
    vi.stubGlobal('fetch', () => Promise.reject(new TypeError('failed')));
    vi.stubGlobal('navigator', {
      permissions: { query: async ({ name }) => ({ state: name === deniedName ? 'denied' : 'granted' }) },
    });
    const diagnoser = new FetchFailureDiagnoser(server, pageOrigin);
    await new Promise((resolve) => setImmediate(resolve));
    expect(diagnoser.describeFailure(undefined)).toMatch(expected);
  },
);
