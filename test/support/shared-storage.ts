/**
 * A model of Web Storage as several windows see it. Each window reads its own cached copy, which is updated when the
 * test delivers the storage event, so one window's write can overwrite another's, as it can in a browser.
 */
export class SharedStorage {
  text: string | null = null;
  writeCount = 0;

  createBackend() {
    let cachedText = this.text;
    const listeners = [];
    const backend = {
      isFull: false,
      read: () => cachedText,
      write: (text) => {
        if (backend.isFull) throw new Error('QuotaExceededError');
        this.text = cachedText = text;
        this.writeCount++;
      },
      subscribe: (listener) => void listeners.push(listener),
      deliverEvent: () => {
        cachedText = this.text;
        for (const listener of listeners) listener();
      },
    };
    return backend;
  }
}
