import { escapeSignalName } from '../../src/protocol/glob';
import { expect, getStoredSamples, test } from '../support/page';
import { setPanels } from '../support/panels';

test('a panel receives 165 names with brackets, and each failure or unhandled rejection shows its cause', async ({
  page,
  openDashboard,
  sendSignal,
}) => {
  const names = Array.from({ length: 165 }, (_, index) => `bms_cell_voltage[${index}]`);
  for (const name of names) sendSignal(name, () => 3.7, { rateHz: 1, historyS: 5 });
  sendSignal('speed', () => 100);
  await openDashboard('plot=speed');
  const notices = page.getByRole('region', { name: 'Notices' });

  await setPanels(page, [{ kind: 'table', signals: names.map((name) => `${name}[^x]_is_not_widened`).slice(0, 160) }]);
  await expect(notices).toContainText("Newly added signals are not being received: the patterns for kestrel don't fit");
  await setPanels(page, [{ kind: 'table', signals: names.map(escapeSignalName) }]);
  await expect
    .poll(async () => [...(await getStoredSamples(page, 'kestrel')).keys()])
    .toEqual(expect.arrayContaining(names));
  await expect(page.getByText('Newly added signals')).toHaveCount(0);

  for (const [target, message] of [
    [page, 'page rejection'],
    [page.workers()[0], 'worker rejection'],
  ]) {
    await target.evaluate((text) => {
      // The fixture fails a test in which the browser reports an error.
      self.addEventListener('unhandledrejection', (event) => event.preventDefault());
      setTimeout(() => Promise.reject(new Error(text)));
    }, message);
    await expect(notices).toContainText(`Part of Pitwall failed, so this page may be incomplete: ${message}`);
  }
});
