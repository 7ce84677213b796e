import { connectAsync } from 'mqtt';
import { runCommand } from '../support/definitions';
import { expect, expectAccessible, test } from '../support/page';

test("a wall opens from a read-only link, follows the team's pages, and takes its page and car from a laptop", async ({
  page,
  browser,
  startCommand,
  addCleanup,
}) => {
  test.slow();
  const relay = await startCommand(['serve', '--token', 's3cret']);
  const car = await connectAsync(relay.mqttUrl);
  const timer = setInterval(() => {
    for (const vehicle of ['falcon', 'kestrel']) car.publish(`query/live/${vehicle}/speed`, '{"value":1}');
  }, 500);
  addCleanup(() => clearInterval(timer) ?? car.endAsync(true));
  await page.goto(`${relay.url}/?vehicle=kestrel&window=30m#token=s3cret`);
  await page.getByRole('button', { name: 'Add a page' }).click();
  await runCommand(page, 'Share the layout as a link');
  await page.getByLabel('Open as a wall').check();
  const linkField = page.getByLabel('Link', { exact: true });
  await expect(linkField).toHaveValue(/kiosk=#page=[^&]+&token=read-only-\w+$/);
  const context = await browser.newContext();
  addCleanup(() => context.close());
  const wall = await context.newPage();
  await wall.goto(await linkField.inputValue());
  await page.keyboard.press('Escape');

  await page.getByRole('button', { name: 'Add a page' }).click();
  await runCommand(page, 'Connected walls');
  const dialog = page.getByRole('dialog', { name: 'Connected walls' });
  await dialog.getByLabel('Name').fill('Garage');
  await dialog.getByLabel('Name').press('Enter');
  await dialog.getByLabel('Page', { exact: true }).selectOption({ label: 'Page 3' });
  await dialog.getByLabel('Car').selectOption('falcon');
  const wallBar = wall.locator('.kiosk-bar');
  await expect(wallBar).toContainText(/falcon.*Page 3.*Garage/);
  await expect(dialog).toContainText('Showing Page 3 for falcon');
  await expectAccessible(page);
  await wall.reload();
  await expect(wallBar).toContainText(/falcon.*Page 3.*Garage/);
  await expect(wallBar).toContainText('Live');
  await expect(wall.locator('.kiosk-banner')).toHaveAttribute('data-extent', 'none');
  await dialog.getByLabel('Car').selectOption('');
  await expect(wallBar).toContainText('kestrel');

  await wall.keyboard.press('Shift+W');
  await expect(wall.getByRole('button', { name: 'Read-only' })).toBeVisible();
  await expect(dialog).toContainText('No wall is connected');
  await wall.getByRole('button', { name: 'Add a page' }).click();
  await expect(wall.getByText(/only on this screen.*the token is read-only/)).toBeVisible();
});
