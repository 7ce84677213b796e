import { expect, onTestFinished, test } from 'vitest';
import { startMapache } from '../support/mock-mapache';
import { startRecordingClient } from '../support/recording-client';

async function fetchCatalogueWith(respond) {
  const mapache = await startMapache();
  mapache.intercept = (_request, response) => respond(response) ?? true;
  const { client } = startRecordingClient(mapache.url, []);
  onTestFinished(() => mapache.close().then(client.close));
  return client.fetchCatalogue();
}

test('distinguishes a server without a catalogue from a failed request', async () => {
  expect(await fetchCatalogueWith((response) => response.writeHead(404).end())).toBeUndefined();
  expect(await fetchCatalogueWith((response) => response.end('<html>'))).toBeUndefined();
  await expect(fetchCatalogueWith((response) => response.writeHead(502).end())).rejects.toThrow(
    'the server answered 502',
  );
  await expect(fetchCatalogueWith((response) => response.destroy())).rejects.toMatchObject({ name: 'Error' });
});

test("includes the server's entire message in a refusal", async () => {
  const error = `${'Ask the data engineer for a token. '.repeat(20)}The end`;
  await expect(
    fetchCatalogueWith((response) => response.writeHead(401).end(JSON.stringify({ error }))),
  ).rejects.toMatchObject({
    name: 'RefusedError',
    message: `the server answered 401: ${error}`,
  });
});
