import * as v from 'valibot';

/** A JSON value in Web Storage that is validated against `schema` when read. `key` includes the format version. */
export class StorageItem<T> {
  constructor(
    private readonly key: string,
    private readonly schema: v.GenericSchema<unknown, T>,
    private readonly storage: 'localStorage' | 'sessionStorage' = 'localStorage',
  ) {}

  /** Returns undefined if the item is missing or invalid, or if the browser blocks storage. */
  read(): T | undefined {
    try {
      return v.parse(this.schema, JSON.parse(window[this.storage].getItem(this.key) ?? ''));
    } catch {
      return undefined;
    }
  }

  /** Returns false if storage is full or blocked. */
  write(value: T): boolean {
    try {
      window[this.storage].setItem(this.key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }
}
