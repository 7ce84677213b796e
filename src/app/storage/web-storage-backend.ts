import type { DocumentBackend } from './synced-document';

/** Stores a document in Web Storage. Writes are synchronous, so a reload immediately after one does not lose it. */
export function createWebStorageBackend(
  key: string,
  storage: 'localStorage' | 'sessionStorage' = 'localStorage',
): DocumentBackend {
  return {
    read: () => window[storage].getItem(key),
    write: (text) => window[storage].setItem(key, text),
    subscribe(listener, signal) {
      window.addEventListener('storage', (event) => event.key === key && listener(), { signal });
      // A page restored from the back/forward cache has missed the other tabs' storage events.
      window.addEventListener('pageshow', (event) => event.persisted && listener(), { signal });
    },
  };
}
