import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseServerUrl, parseUrlParams } from '../../../src/app/session/url-params';
import { createMutatedTextArbitrary, getFuzzOptions } from '../../support/fuzz';

const parseQuery = (query) => parseUrlParams(new URL(`http://wall.test/dash/index.html?${query}`));

test('parses every parameter, and concatenates repeated ones', () => {
  expect(
    parseQuery(
      'vehicle=a,b&vehicle=c&signals=x*&collect=*,*/*&plot=p,+q&plot=r&window=2m&theme=Light&kiosk&rotate=20s&transport=ws',
    ),
  ).toEqual({
    server: 'http://wall.test/dash',
    vehicles: ['a', 'b', 'c'],
    signals: ['x*'],
    collect: ['*', '*/*'],
    plots: [['p', 'q'], ['r']],
    windowUs: 120e6,
    theme: 'light',
    transport: 'ws',
    isKiosk: true,
    rotateUs: 20e6,
    warnings: [],
  });
});

test.each([
  ['https://team.test/api/', 'https://team.test/api'],
  ['https://team.test/api/live/sse?vehicle_id=a', 'https://team.test/api'],
  ['wss://team.test/live/ws', 'https://team.test'],
  ['garage.test:7015', 'http://garage.test:7015'],
  ['https://team.test//live/sse//', 'https://team.test'],
  ['/api', 'http://wall.test/api'],
])('normalizes the server address %s to %s', (input, server) => {
  expect(parseQuery(`server=${encodeURIComponent(input)}`).server).toBe(server);
});

test('warns about each invalid parameter and keeps the valid ones', () => {
  const urlParams = parseQuery('plot=a,b[&window=1,5s&theme=pink&server=ftp://team.test');
  expect(urlParams).toMatchObject({ plots: [['a']], windowUs: 60e6, theme: undefined });
  expect(urlParams.warnings.join(' ')).toMatch(/server=ftp.*“b\[”.*no closing \].*window=1,5s.*theme=pink/);
});

test('returns a valid server and window for a fuzzed query', async () => {
  const queries = [
    'server=wss://u:p@team.test:81/api/live/ws&plot=a*,[b]&window=1m30s',
    'server=../api&rotate=20',
    'server=[::1]:7015',
  ];
  const pieces = [...':/\\.@[]%?#&= ,*', '//', '%09', '%00', 'ws', 'http:', 'blob:', '/live/sse', '9'.repeat(30)];
  const property = fc.property(createMutatedTextArbitrary(queries, pieces), (query) => {
    const { server, windowUs } = parseQuery(query);
    expect(server).toMatch(/^https?:\/\/[^/@]+(\/.*[^/])?$/);
    expect(parseServerUrl(`${server}/live/sse`, new URL('http://other.test'))).toBe(server);
    expect(windowUs >= 5e6 && windowUs <= 1_800e6).toBe(true);
  });
  await fc.assert(property, getFuzzOptions(1, 500));
});
