/** Loads the fixtures in fixtures/stored-formats, and compares their structure with what the current code stores. */
import { readFileSync } from 'node:fs';

export function readFixture(fileName: string): Buffer {
  return readFileSync(new URL(`fixtures/stored-formats/${fileName}`, import.meta.url));
}

export function readJsonFixture(fileName: string) {
  return JSON.parse(readFixture(fileName).toString());
}

/** Creates the database that `json` describes. It uses nothing from its module, so `page.evaluate` can run it. */
export async function importDatabase(json: string): Promise<void> {
  const { name, version, stores } = JSON.parse(json, (_key, value) => {
    if (!value?.$type) return value;
    return value.$type === 'Number' ? Number(value.value) : new globalThis[value.$type](value.value);
  });
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () => {
    for (const storeName of Object.keys(stores)) {
      const { keyPath, autoIncrement, rows } = stores[storeName];
      const store = request.result.createObjectStore(storeName, { keyPath, autoIncrement });
      for (const { key, value } of rows) store.add(value, keyPath ? undefined : key);
    }
  };
  await new Promise((resolve, reject) => {
    request.onsuccess = resolve;
    request.onerror = () => reject(request.error);
  });
  request.result.close();
}

/** Returns the recordings' database in the format of database.json. `page.evaluate` can run it. */
export async function exportDatabase(): Promise<string> {
  const waitForResult = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const database = await waitForResult(indexedDB.open('pitwall-recordings'));
  const transaction = database.transaction([...database.objectStoreNames]);
  const stores = {};
  for (const storeName of database.objectStoreNames) {
    const store = transaction.objectStore(storeName);
    const keys = await waitForResult(store.getAllKeys());
    const values = await waitForResult(store.getAll());
    const rows = keys.map((key, index) => ({ key, value: values[index] }));
    stores[storeName] = { keyPath: store.keyPath, autoIncrement: store.autoIncrement, rows };
  }
  database.close();
  return JSON.stringify({ name: database.name, version: database.version, stores }, (_key, value) => {
    if (value instanceof Map || ArrayBuffer.isView(value)) return { $type: value.constructor.name, value: [...value] };
    if (typeof value === 'number' && !Number.isFinite(value)) return { $type: 'Number', value: String(value) };
    return value === undefined ? { $type: 'undefined' } : value;
  });
}

/** Returns the path and type of every primitive in `json`, such as `.entries[].asked.fromUs: number`, sorted and unique. */
export function listKeyPaths(json: unknown, path = ''): string[] {
  if (typeof json !== 'object' || json === null) return [`${path}: ${typeof json}`];
  const paths = Object.entries(json).flatMap(([key, value]) =>
    listKeyPaths(value, Array.isArray(json) ? `${path}[]` : `${path}.${key}`),
  );
  return [...new Set(paths)].sort();
}
