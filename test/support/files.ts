import { readFile } from 'node:fs/promises';
import { expect } from './page';

/** Drops a file on the page, as from a file manager. */
export async function dropFile(page, name, bytes) {
  const dataTransfer = await page.evaluateHandle(
    ([name, base64]) => {
      const transfer = new DataTransfer();
      const text = atob(base64);
      transfer.items.add(new File([new Uint8Array(text.length).map((_, offset) => text.charCodeAt(offset))], name));
      return transfer;
    },
    [name, Buffer.from(bytes).toString('base64')],
  );
  await page.locator('.app-main').dispatchEvent('drop', { dataTransfer });
}

/** Drops a log that parses without user input, and closes the import summary. */
export async function openLog(page, name, bytes) {
  await dropFile(page, name, bytes);
  await page.getByRole('button', { name: 'View the log' }).click();
  await expect(page.getByRole('region', { name: 'Log', exact: true })).toContainText(name);
}

/** Clicks `button` and returns the bytes of the file that it downloads. */
export async function downloadFile(button) {
  const [file] = await Promise.all([button.page().waitForEvent('download'), button.click()]);
  return readFile(await file.path());
}

/** Returns every sample in the recordings database as `name timeUs`, including duplicates. */
export function getRecordedKeys(page) {
  return page.evaluate(async () => {
    const awaitRequest = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    if ((await indexedDB.databases()).length === 0) return [];
    const database = await awaitRequest(indexedDB.open('pitwall-recordings'));
    const chunks = await awaitRequest(database.transaction('chunks').objectStore('chunks').getAll());
    database.close();
    return chunks.flatMap(({ names, counts, columns }) =>
      names
        .flatMap((name, index) => Array(counts[index]).fill(name))
        .map((name, sampleIndex) => `${name} ${columns.timeUs[sampleIndex]}`),
    );
  });
}
