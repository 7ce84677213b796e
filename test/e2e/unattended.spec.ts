import { getLaunchOptions, INSECURE_HOST } from '../support/browser';
import { setDefinitions } from '../support/definitions';
import { expect, getConnectionStatus, test } from '../support/page';

const launchOptions = getLaunchOptions();
test.use({
  launchOptions: { ...launchOptions, args: [...launchOptions.args, '--autoplay-policy=no-user-gesture-required'] },
});

test("a kiosk retries the worker's script after a 502, and sounds an alarm with no click if autoplay is allowed", async ({
  page,
  site,
  mapache,
  sendSignal,
}) => {
  let isGatewayDown = true;
  await page.route('**/assets/worker-*.js', (route) =>
    isGatewayDown ? route.fulfill({ status: 502 }) : route.continue(),
  );
  await page.addInitScript(() => {
    OscillatorNode.prototype.start = () => {
      window.hasSounded = true;
    };
    OscillatorNode.prototype.stop = () => undefined;
  });
  sendSignal('power', () => 90, { historyS: 2 });
  await page.goto(`${site.url}?server=${mapache.url}&vehicle=kestrel&plot=power&kiosk`);
  await expect(getConnectionStatus(page)).toHaveText('Connecting Part of the page failed to load. Trying again.');
  isGatewayDown = false;
  await expect(page.locator('.legend .readout-value')).toHaveText('90');
  await expect(getConnectionStatus(page)).toHaveText('Live');

  await setDefinitions(page, {
    alarms: [{ id: 'power', name: 'Power', severity: 'critical', kind: 'limit', signal: 'power', above: 80 }],
  });
  await page.waitForFunction(() => window.hasSounded);
});

test('a hidden tab without a secure context blocks an IndexedDB request until it is visible', async ({
  page,
  site,
}) => {
  await page.addInitScript(() => {
    const { deleteDatabase } = IDBFactory.prototype;
    window.deleteEvents = [];
    IDBFactory.prototype.deleteDatabase = function (name) {
      const request = deleteDatabase.call(this, name);
      for (const type of ['blocked', 'success']) request.addEventListener(type, () => window.deleteEvents.push(type));
      return request;
    };
  });
  const setHidden = (isHidden) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, isHidden);
  const getDeleteEvents = () => page.evaluate(() => window.deleteEvents);
  await page.goto(`${site.url.replace('127.0.0.1', INSECURE_HOST)}?vehicle=kestrel&plot=speed`);
  await expect(getConnectionStatus(page)).toBeVisible();
  await setHidden(true);
  await expect.poll(getDeleteEvents).toEqual(['blocked']);
  await setHidden(false);
  await expect.poll(getDeleteEvents).toEqual(['blocked', 'success']);
});
