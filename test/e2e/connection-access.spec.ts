import { INSECURE_HOST } from '../support/browser';
import { startCar } from '../support/car';
import { startMapache } from '../support/mock-mapache';
import { expect, expectAccessible, getConnectionStatus, test } from '../support/page';

const getConnectionError = (page) => page.locator('.connection-error');

test('a token is sent only to its own server, on another origin and under a path prefix', async ({
  page,
  context,
  site,
  mapache: otherServer,
  addCleanup,
}) => {
  const gateway = await startMapache({ prefix: '/api' });
  const car = startCar(gateway, { samplesPerSecond: 100, frameKinds: 1, historySec: 5 });
  addCleanup(() => car.stop() ?? gateway.close());
  const otherRequests = [];
  context.on(
    'request',
    (request) =>
      request.url().startsWith(gateway.url) || otherRequests.push(request.url().split('#')[0], request.headers()),
  );
  await page.goto(`${site.url}?server=${gateway.url}&vehicle=kestrel&plot=*#token=s3cret`);
  await expect(getConnectionStatus(page)).toHaveText('Live');
  expect(page.url()).not.toContain('s3cret');

  gateway.requests.length = 0;
  await page.reload();
  await expect(getConnectionStatus(page)).toHaveText('Live');
  const requests = gateway.requests.filter(({ headers }) => !headers['access-control-request-method']);
  expect(new Set(requests.map(({ headers }) => headers.authorization))).toEqual(new Set(['Bearer s3cret']));
  expect(
    requests.filter(({ url }) => !/^\/api\/(live|query)\//.test(url.pathname) || url.search.includes('s3cret')),
  ).toEqual([]);

  await page.goto(`${site.url}?server=${otherServer.url}&vehicle=kestrel&plot=*`);
  await expect.poll(() => otherServer.requests.some(({ url }) => url.pathname === '/live/sse')).toBe(true);
  expect(JSON.stringify([otherRequests, otherServer.requests])).not.toContain('s3cret');
});

test("a refusal shows the server's full error message", async ({ page, site, mapache }) => {
  const error = `${'Tokens are handed out in the garage by whoever runs the data. '.repeat(10)}<b>Ask</b>`;
  mapache.intercept = (_request, response) =>
    response.writeHead(401, { 'Access-Control-Allow-Origin': '*' }).end(JSON.stringify({ error }));
  await page.setViewportSize({ width: 1024, height: 768 });
  await page.goto(`${site.url}?server=${mapache.url}&vehicle=kestrel&plot=*`);
  await expect(getConnectionStatus(page)).toHaveText(/^Refused/);
  await expect(getConnectionError(page).getByText(error)).toBeInViewport({ ratio: 1 });
  await expectAccessible(page);
});

test('a relay names the origin to allow, requires its token, and then waits for a car', async ({
  page,
  site,
  startCommand,
}) => {
  const relay = await startCommand(['serve', '--token', 's3cret']);
  await page.goto(`${site.url}?server=${relay.url}&vehicle=kestrel&plot=*`);
  await expect(getConnectionError(page)).toContainText(`--allow-origin ${new URL(site.url).origin}`);

  await page.goto(relay.url);
  await expect(getConnectionStatus(page)).toHaveText(/^Refused The server answered 401: a token is required/);
  await page.getByRole('button', { name: 'Enter a token' }).click();
  await page.getByRole('dialog').getByLabel('Token').fill('s3cret');
  await page.keyboard.press('Enter');
  await expect(getConnectionStatus(page)).toHaveText('Car silent The relay is up, and no car has published yet.');
  expect(page.url()).not.toContain('s3cret');
});

test('an https page reports that an http server is blocked as mixed content', async ({
  page,
  context,
  site,
  mapache,
}) => {
  await context.route(`https://${INSECURE_HOST}/**`, async (route) => {
    const response = await route.fetch({ url: new URL(new URL(route.request().url()).pathname, site.url).href });
    await route.fulfill({ response });
  });
  await page.goto(
    `https://${INSECURE_HOST}/wall/?server=${mapache.url.replace('127.0.0.1', INSECURE_HOST)}&vehicle=kestrel&plot=*`,
  );
  await expect(getConnectionError(page)).toContainText('(mixed content). Open this page over http://');
  expect(mapache.requests).toEqual([]);
  await context.unrouteAll({ behavior: 'ignoreErrors' });
});

test('with no subscription, the connection status prompts for a vehicle', async ({ page, site, mapache }) => {
  await page.goto(`${site.url}?server=${mapache.url}`);
  await expect(getConnectionStatus(page)).toHaveText('Connecting as soon as you name a vehicle.');
});
