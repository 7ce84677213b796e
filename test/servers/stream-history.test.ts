import { expect, it, onTestFinished } from 'vitest';
import { countDeliveryErrors, startCar } from '../support/car';
import { getSampleKey } from '../support/mapache-model';
import { startMapache } from '../support/mock-mapache';
import { runPitwall } from '../support/pitwall';

const TOKEN = 'header.claims.signature';

/** Starts a Mapache with a 5 s window, whose car has run for 100 s on a clock that is an hour ahead. */
async function startFixture(options) {
  const mapache = await startMapache({ windowSec: 5, ...options });
  const database = mapache.queryModel ? mapache : await startMapache({ hasQueryService: true });
  database.queryModel.token = TOKEN;
  const publish = (sample) => [...new Set([mapache, database])].map((server) => server.publish(sample));
  const carOptions = { samplesPerSecond: 40, historySec: 100, carOffsetUs: 3600e6, disorderMs: 0 };
  const car = startCar({ nowUs: mapache.nowUs, publish }, carOptions);
  onTestFinished(() => Promise.all([car.stop(), ...[...new Set([mapache, database])].map(({ close }) => close())]));
  async function runStream(args, env) {
    const baseArgs = ['stream', '--server', mapache.url, '--vehicle', 'kestrel', '--signals', '*', '--since', '30m'];
    const publishedSamples = [...car.published];
    const result = await runPitwall([...baseArgs, '--count', '1', ...args], { env });
    const rows = result.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
    const keys = rows.map((row) => getSampleKey(row.vehicle_id, row.name, row.timestamp));
    return { ...result, rows, errors: countDeliveryErrors(publishedSamples, keys) };
  }
  return { mapache, database, runStream };
}

it('replays --since from the query service behind a gateway, with the token of the server', async () => {
  const { runStream } = await startFixture({ prefix: '/api', hasQueryService: true });
  const { code, rows, errors, stderr } = await runStream(['--token', TOKEN]);
  expect({ code, errors }).toEqual({ code: 0, errors: { lost: 0, repeated: 0 } });
  expect(stderr).not.toMatch(/does not hold|warning/);
  const storedRow = rows.find((row) => !('created_at' in row));
  expect(Object.keys(storedRow)).toEqual(['timestamp', 'vehicle_id', 'name', 'value', 'produced_at', 'replay']);
});

it('sends --history only its own token, and says which option is missing', async () => {
  const { mapache, database, runStream } = await startFixture();
  expect((await runStream([])).stderr).toContain('Give its address with --history');

  const withoutToken = await runStream(['--history', database.url, '--token', TOKEN]);
  expect(withoutToken).toMatchObject({ code: 0, stderr: expect.stringContaining('Give --history-token') });
  expect(withoutToken.stderr).toContain('The server does not hold');
  expect(database.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);

  mapache.requests.length = 0;
  const withToken = await runStream(['--history', database.url], { PITWALL_HISTORY_TOKEN: TOKEN });
  expect(withToken.errors).toEqual({ lost: 0, repeated: 0 });
  expect(mapache.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
});

it('rejects a --history that is not an HTTP address', async () => {
  const { runStream } = await startFixture({ hasQueryService: true });
  expect(await runStream(['--history', 'clickhouse:9000#token=secret'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(
      'the history address must start with http:// or https://, but is "clickhouse:9000"',
    ),
  });
});
