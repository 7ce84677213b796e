import { readFileSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { MapacheHistoryClient } from '../../src/client/servers/mapache/mapache-history-client';
import { parseTimeUs } from '../../src/protocol/signal';
import { startMapache } from '../support/mock-mapache';
import { getSamplePath } from '../support/samples';

const START_US = parseTimeUs('2027-01-02T12:00:00Z');
const exchanges = JSON.parse(readFileSync(getSamplePath('mapache/query-replies.json'), 'utf8'));
const findExchange = (note) => exchanges.find((exchange) => exchange.note.startsWith(note));
const findRows = (note) => JSON.parse(findExchange(note).body).rows;

/** Stores the rows that the captured service had. A value that no capture shows in full is 0. */
function insertCapturedRows(queryModel) {
  const insert = (name, offsetUs, value) =>
    queryModel.insert({ vehicle: 'gr26', name, carUs: START_US + offsetUs, value });
  const pairedRows = findRows('pairs, two signals');
  const getValue = (name, tenths) => pairedRows[tenths - 10]?.[name] ?? 0;
  for (let index = 0; index < 60_000; index++)
    insert('ecu_speed', index * 10_000 + 123, getValue('ecu_speed', index / 10));
  for (let index = 0; index < 6_000; index++)
    insert('dti_motor_temp', index * 100_000 + 4567, getValue('dti_motor_temp', index));
  const edgeValues = [1, 2, 3, Number.NaN, Number.POSITIVE_INFINITY, 0.1234567890123456, 6, 7];
  for (const [index, offsetUs] of [0, 1e6, 1_000_005, 1.5e6, 1.6e6, 1.7e6, 2e6, 3e6].entries())
    insert('edge', offsetUs, edgeValues[index]);
  for (const value of [1, 2]) insert('rewritten', 500_000, value);
}

it('the mock gives the captured reply to each request for a route that the client uses', async () => {
  const { url, queryModel, close } = await startMapache({ hasQueryService: true });
  onTestFinished(close);
  insertCapturedRows(queryModel);
  const usedExchanges = exchanges.filter(
    ({ request: { method, path } }) =>
      method !== 'OPTIONS' && /^\/query\/(ping|pairs|signals(\/counts)?)(\?|$)/.test(path),
  );
  expect(usedExchanges).toHaveLength(18);
  for (const { note, request, status, body, rows } of usedExchanges) {
    queryModel.token = status === 401 ? 'a.b.c' : undefined;
    const response = await fetch(url + request.path, { ...request, body: JSON.stringify(request.body) });
    const reply = await response.json();
    expect(response.status, note).toBe(status);
    if (body) expect(reply, note).toEqual(JSON.parse(body));
    else expect(reply.rows, note).toHaveLength(rows);
  }
});

it('the client reads the captured replies, with exact times', async () => {
  const fetchCapture = async (url) =>
    new Response(findExchange(url.includes('pairs') ? 'pairs, edges' : 'signals').body);
  const client = new MapacheHistoryClient({ server: 'http://mapache.test', fetch: fetchCapture });
  const results = [];
  const span = { fromUs: START_US + 1e6, toUs: START_US + 2e6 };
  await client.fetchSamples({ vehicle: 'gr26', patterns: ['edg?'], span }, { onRows: (rows) => results.push(rows) });
  expect(results).toEqual([
    {
      name: 'edge',
      carUs: [1e6, 1_000_005, 1.6e6, 1.7e6].map((offsetUs) => START_US + offsetUs),
      values: [2, 3, Number.NaN, 0.1234567890123456],
    },
  ]);
});
