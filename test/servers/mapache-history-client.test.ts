import { expect, it, onTestFinished } from 'vitest';
import { MapacheHistoryClient } from '../../src/client/servers/mapache/mapache-history-client';
import { formatTimeUs } from '../../src/protocol/signal';
import { startMapache } from '../support/mock-mapache';

const START_US = 1_798_891_200e6;

async function startService(options = {}) {
  const mapache = await startMapache({ hasQueryService: true, ...options });
  onTestFinished(mapache.close);
  return mapache;
}

async function fetchAll(client, patterns, span) {
  const timesByName = {};
  const confirmedSpans = [];
  await client.fetchSamples(
    { vehicle: 'car', patterns, span },
    {
      onRows: ({ name, carUs }) => {
        timesByName[name] = [...(timesByName[name] ?? []), ...carUs];
      },
      onConfirmed: (confirmedSpan) => confirmedSpans.push(confirmedSpan),
    },
  );
  return { timesByName, confirmedSpans };
}

it.each(['', '/api'])('fetches each raw sample once, in small requests, with the prefix "%s"', async (prefix) => {
  const { url, queryModel } = await startService({ prefix });
  const timesUs = Array.from({ length: 30_000 }, (_, index) => START_US + index * 10_000);
  for (const carUs of timesUs) queryModel.insert({ vehicle: 'car', name: 'ecu_speed', carUs, value: 1 });
  for (const name of ['ecu_slow', 'other'])
    queryModel.insert({ vehicle: 'car', name, carUs: START_US + 1e6 + 7, value: 2 });
  const span = { fromUs: START_US + 1e6, toUs: START_US + 290.5e6 };
  const { timesByName, confirmedSpans } = await fetchAll(new MapacheHistoryClient({ server: url }), ['ecu_*'], span);
  expect(timesByName).toEqual({ ecu_speed: timesUs.slice(100, 29_050), ecu_slow: [START_US + 1e6 + 7] });
  expect([span.fromUs, ...confirmedSpans.map(({ toUs }) => toUs)]).toEqual([
    ...confirmedSpans.map(({ fromUs }) => fromUs),
    span.toUs,
  ]);
  expect(Math.max(...queryModel.rowCounts)).toBeLessThan(10_200);
});

it('lists every page of sessions as runs, without sending the token', async () => {
  const { url, queryModel, requests } = await startService({ prefix: '/api' });
  queryModel.sessions = Array.from({ length: 201 }, (_, index) => ({
    id: `ssn_${index}`,
    vehicle_id: 'car',
    name: `Run ${index}`,
    description: 'Soft springs',
    start_time: formatTimeUs(START_US - index * 60e6),
    end_time: formatTimeUs(START_US - index * 30e6),
    lap_summary: { count: index, best_ms: index * 1000 },
  }));
  const runs = await new MapacheHistoryClient({ server: url, token: 'secret' }).fetchRuns('car');
  expect(runs).toHaveLength(201);
  expect(runs[0]).toMatchObject({ fromUs: START_US, toUs: undefined, bestLapUs: undefined });
  expect(runs[1]).toMatchObject({ name: 'Run 1', notes: 'Soft springs', toUs: START_US - 30e6, bestLapUs: 1e6 });
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
});

it('lists no runs for a server without the vehicle service', async () => {
  const { url } = await startService({ hasQueryService: false });
  expect(await new MapacheHistoryClient({ server: url }).fetchRuns()).toBeUndefined();
});

it("does not send the server's token to a query service on another origin", async () => {
  const { url, queryModel } = await startService();
  queryModel.token = 'secret';
  const span = { fromUs: START_US, toUs: START_US + 1e6 };
  const fetchSignals = (options) => new MapacheHistoryClient(options).fetchSignals('car', span);
  const { url: server } = await startService({ hasQueryService: false });
  await expect(fetchSignals({ server, token: 'secret', history: { url } })).rejects.toMatchObject({
    isUnauthorized: true,
    message: 'the server answered 401: you are not authorized to access this resource',
  });
  expect(await fetchSignals({ server, history: { url, token: 'secret' } })).toEqual([]);
  expect(await fetchSignals({ server: url, token: 'secret' })).toEqual([]);
});
