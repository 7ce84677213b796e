import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { describe, expect, it, onTestFinished } from 'vitest';
import { RelayHistoryClient } from '../../src/client/servers/relay/history-client';
import { startPitwall } from '../support/pitwall';
import { connectCar, createRow, getNowUs, startTestRelay, waitUntil } from '../support/relay';

const JSON_HEADERS = { 'Content-Type': 'application/json' };

function createStateArgs() {
  const directory = mkdtempSync(join(tmpdir(), 'pitwall-runs-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
  return ['--state-dir', directory];
}

/** Returns the status and the error message. It uses `http.request` because `fetch` ignores a custom `Host` header. */
async function sendRequest(relay, method, path, headers = {}, body = undefined) {
  const outgoing = request({ host: '127.0.0.1', port: relay.port, method, path, headers }).end(body);
  const [response] = await once(outgoing, 'response');
  const { error = '' } = JSON.parse(Buffer.concat(await response.toArray()).toString());
  return `${response.statusCode} ${error}`.trim();
}

/** Starts a relay that has recorded and confirmed a few rows. */
async function startFixture() {
  const stateArgs = createStateArgs();
  const relay = await startTestRelay(stateArgs);
  const car = await connectCar(relay.mqttUrl);
  const client = new RelayHistoryClient({ baseUrl: relay.url });
  const fromUs = getNowUs();
  const rows = [0.1, 500, -3].map((value) => createRow({ value })).concat(createRow({ name: '=bms/cell', value: 4 }));
  await car.sendRaw([['pitwall/describe/car', JSON.stringify({ signals: [{ name: 'speed', unit: 'km/h' }] })]]);
  await car.send(rows);
  const query = { vehicle: 'car', fromUs, toUs: getNowUs() + 100_000 };
  await waitUntil(async () => (await client.fetchSamples(query, () => {})).toUs === query.toUs);
  return { relay, client, stateArgs, rows, query };
}

describe('the history API', () => {
  it('serves signals, summaries, raw samples and files of a range', async () => {
    const { relay, client, rows, query } = await startFixture();
    const { signals } = await client.fetchSignals(query);
    expect(signals.map(({ name }) => name)).toEqual(['=bms/cell', 'speed']);

    const blocks = [];
    const range = await client.fetchSamples({ ...query, patterns: ['sp*'] }, (block) => void blocks.push(block));
    expect(range).toEqual({ fromUs: query.fromUs, toUs: query.toUs, missing: [] });
    expect(blocks.flatMap(({ values }) => [...values])).toEqual([0.1, 500, -3]);
    expect(blocks.flatMap(({ carUs }) => [...carUs])).toEqual(rows.slice(0, 3).map(({ timestamp }) => timestamp));

    const dayQuery = { ...query, fromUs: query.fromUs - 8 * 3_600e6, patterns: ['speed'], bucketCount: 100 };
    const { summaries, range: dayRange } = await client.fetchSummaries(dayQuery);
    expect(Math.max(...summaries[0].max.filter(Number.isFinite))).toBe(500);
    expect(Math.min(...summaries[0].min.filter(Number.isFinite))).toBe(-3);
    expect(dayRange.missing).toMatchObject([{ fromUs: dayQuery.fromUs }]);

    const csv = await fetch(`${relay.url}/live/export?vehicle_id=car&since=1h`);
    expect(csv.headers.get('Pitwall-Missing')).toMatch(/^\S+Z\/\S+Z$/);
    expect((await csv.text()).split('\n').toSorted()).toEqual(
      [
        '',
        'vehicle,signal,timestamp_us,value',
        ...rows.map(({ name, timestamp, value }) => `car,${name.replace('=', "'=")},${timestamp},${value}`),
      ].toSorted(),
    );
    const [run] = (await client.fetchRuns()).runs;
    const file = await (await fetch(`${relay.url}/live/export?run=${run.id}&format=parquet`)).arrayBuffer();
    expect((await parquetReadObjects({ file })).map(({ value }) => value).toSorted()).toEqual([-3, 0.1, 4, 500]);
    expect(JSON.parse(parquetMetadata(file).key_value_metadata[0].value)).toMatchObject({
      units: { car: { speed: 'km/h' } },
      range: { missing: [] },
    });

    for (const [path, expected] of [
      ['/live/export?vehicle_id=cra', /^404 cra has no samples .* The vehicles with history are: car$/],
      ['/live/export?vehicle_id=car&signals=sped', /^404 car has no samples of these signals/],
      ['/live/export?vehicle_id=car&sinc=1m', /^400 "sinc" is not a parameter/],
      ['/live/export?vehicle_id=car&format=xlsx', /^400 format must be/],
      ['/live/history/samples?vehicle_id=car&since=1m&until=2m', /^400 until is before since/],
      ['/live/history/summaries?vehicle_id=car&buckets=10001', /^400 buckets must be/],
      ['/live/runs/run?id=car', /^404 there is no run/],
    ])
      expect(await sendRequest(relay, 'GET', path)).toMatch(expected);
  });

  it('keeps an edited run through SIGKILL, and deletes its samples with it', async () => {
    const { relay, client, stateArgs, query } = await startFixture();
    const [{ id }] = (await client.fetchRuns()).runs;
    const run = await client.updateRun(id, { name: ' Baseline ', setupNotes: 'Soft\nLow', bestLapUs: 31e6 });
    expect(run).toMatchObject({ name: 'Baseline', setupNotes: 'Soft\nLow', bestLapUs: 31e6, isOpen: true });
    await relay.stop('SIGKILL');

    const restarted = new RelayHistoryClient({ baseUrl: (await startTestRelay(stateArgs)).url });
    expect((await restarted.fetchRuns({ search: 'soft' })).runs).toEqual([run]);
    await restarted.deleteRun(id);
    expect(await restarted.fetchRuns()).toEqual({ runs: [], totalCount: 0 });
    const { missing } = await restarted.fetchSamples(query, () => expect.unreachable());
    expect(missing.some(({ fromUs, toUs }) => fromUs <= run.fromUs && toUs >= run.toUs)).toBe(true);
  });

  it('refuses invalid changes, and changes from other origins and host names', async () => {
    const relay = await startTestRelay([...createStateArgs(), '--allow-origin', '*']);
    const startRun = (body, headers = {}) =>
      sendRequest(relay, 'POST', '/live/runs', { ...JSON_HEADERS, ...headers }, body);
    const validBody = '{"vehicle":"car"}';
    for (const [body, headers, expected] of [
      [validBody, { Origin: 'https://other.example' }, /^403 .* may only read/],
      [validBody, { Origin: 'null' }, /^403/],
      [validBody, { Host: 'rebound.example', Origin: 'http://rebound.example' }, /^403 the host name/],
      [validBody, { 'Content-Type': 'text/plain' }, /^415/],
      ['{', {}, /^400 the body is not valid JSON/],
      ['{}', {}, /^400 vehicle is required/],
      ['{"vehicle":"car","nmae":""}', {}, /^400 nmae is not a field/],
      ['{"vehicle":"car","name":"a\\u001b"}', {}, /^400 name must not contain control/],
      ['{"vehicle":"car","bestLapUs":0}', {}, /^400 bestLapUs must be/],
      [JSON.stringify({ vehicle: 'car', driver: 'a'.repeat(121) }), {}, /^400 driver must have at most 120/],
      [' '.repeat(256 * 1024 + 1), {}, /^413/],
    ])
      expect(await startRun(body, headers)).toMatch(expected);
    expect((await relay.fetchJson('/live/runs')).runs).toEqual([]);
    expect(await startRun(validBody, { Origin: relay.url })).toBe('200');
  });

  it('lets anyone read with --public, and only the printed token write', async () => {
    const relay = await startTestRelay([...createStateArgs(), '--host', '0.0.0.0', '--public']);
    expect(relay.address).not.toContain('token');
    const createClient = (token) => new RelayHistoryClient({ baseUrl: relay.url, token });
    for (const client of [createClient(undefined), createClient('wrong')]) {
      expect(await client.fetchStatus()).toMatchObject({ storage: 'disk', canWrite: false });
      for (const change of [
        () => client.startRun('car'),
        () => client.updateRun('a', {}),
        () => client.mergeRuns(['a', 'b']),
        () => client.deleteRun('a'),
      ])
        await expect(change()).rejects.toMatchObject({ status: 401 });
    }
    const writer = createClient(/#token=(\w+)/.exec(relay.stderr)[1]);
    expect(await writer.fetchStatus()).toMatchObject({ canWrite: true });
    expect(await writer.startRun('car', { driver: 'A' })).toMatchObject({ driver: 'A', isOpen: true });
  });

  it('says that history is disabled with --window 0', async () => {
    const relay = await startTestRelay([...createStateArgs(), '--window', '0']);
    expect(await relay.fetchJson('/live/history')).toMatchObject({ storage: 'none', canWrite: false });
    expect(await sendRequest(relay, 'GET', '/live/export?vehicle_id=car')).toMatch(/^409 this relay keeps no history/);
  });

  it("lists the demo's runs from a temporary store", async () => {
    const demo = await startPitwall(['demo']);
    onTestFinished(() => demo.stop());
    const client = new RelayHistoryClient({ baseUrl: demo.url });
    expect(await client.fetchStatus()).toMatchObject({ storage: 'temporary' });
    const { runs } = await client.fetchRuns({ vehicle: 'pw01' });
    expect(runs[0].toUs - runs.at(-1).fromUs).toBeGreaterThan(160e6);
    // The set-up notes remain when another field is edited.
    const setupNotes = expect.stringContaining('Front wing: 16°');
    expect(runs[0]).toMatchObject({ setupNotes });
    expect(await client.updateRun(runs[0].id, { name: 'Sprint' })).toMatchObject({ name: 'Sprint', setupNotes });
    await client.updateRun(runs[0].id, { setupNotes: '', previous: { setupNotes: runs[0].setupNotes } });
    expect((await client.fetchRuns({ vehicle: 'pw01' })).runs[0].setupNotes).toBe('');
  });
});
