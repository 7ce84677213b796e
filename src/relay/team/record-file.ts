import * as v from 'valibot';
import type { ArchiveRecord, RecordChange } from '../history/history-archive';
import type { StoredList } from './stored-list';

/** The keys are part of the stored format and must not change. */
const StoredRecordSchema = v.object({ kind: v.string(), id: v.string(), version: v.number(), value: v.unknown() });

/** An archive's records in a file of team state, for a relay that has no disk history. The file reports its own errors. */
export class RecordFile {
  readonly #records = new Map<string, ArchiveRecord & { kind: string }>();
  #file: StoredList | undefined;

  async open(createFile: (getItems: () => unknown[]) => StoredList): Promise<void> {
    this.#file = createFile(() => [...this.#records.values()]);
    for (const item of await this.#file.load())
      if (v.is(StoredRecordSchema, item)) this.#records.set(`${item.kind} ${item.id}`, item);
  }

  async listRecords(kind: string): Promise<ArchiveRecord[]> {
    return [...this.#records.values().filter((record) => record.kind === kind)];
  }

  async writeRecords(changes: readonly RecordChange[]): Promise<void> {
    for (const { kind, id, record } of changes) {
      if (record) this.#records.set(`${kind} ${id}`, { kind, id, ...record });
      else this.#records.delete(`${kind} ${id}`);
    }
    this.#file?.scheduleSave();
  }
}
