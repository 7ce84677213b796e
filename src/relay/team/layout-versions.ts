import * as v from 'valibot';
import type { LayoutVersionSummary, TeamEntry } from '../../protocol/team';
import { TEAM_DOCUMENTS } from '../../team/documents';
import { EntryMap } from '../../team/entry-map';
import { readLayout } from '../../team/layout-entries';
import { parsePurgeKey } from '../../team/layout-purge';
import { createId } from '../../util/random-id';
import type { TeamStore, TeamStoreChange } from './team-store';

const MAX_VERSION_COUNT = 100;
const MAX_TOTAL_LENGTH = 16 * 1024 * 1024;
/** One author's edits with shorter pauses between them, such as typing, make one version. */
const MIN_PAUSE_MS = 3_000;
/** Reading the layout takes milliseconds, so versions are recorded at most this often. */
const MIN_INTERVAL_MS = 1_000;

/** The keys are part of the stored format and must not change. */
const StoredVersionSchema = v.object({
  id: v.string(),
  author: v.string(),
  atMs: v.number(),
  pageNames: v.array(v.string()),
  alarmCount: v.number(),
  layoutJson: v.string(),
});

type LayoutVersion = v.InferOutput<typeof StoredVersionSchema>;

const isRemoval = ({ value }: TeamEntry) => typeof value === 'object' && value !== null && 'removed' in value;

/** Records the team's layout as it was before each burst of edits. Each replica keeps its own list. */
export class LayoutVersions {
  /** Oldest first. */
  versions: LayoutVersion[] = [];
  /** The document before the change that is being handled. */
  readonly #previousEntries = new EntryMap(TEAM_DOCUMENTS.layout);
  #lastEdit: TeamEntry | undefined;
  #lastEditMs = Number.NEGATIVE_INFINITY;
  #lastRecordMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly store: TeamStore,
    private readonly onChange: () => void,
  ) {
    store.subscribe((change) => change.document === 'layout' && this.#handleChange(change));
  }

  restore(items: readonly unknown[]): void {
    this.versions = items.filter((item) => v.is(StoredVersionSchema, item));
  }

  listSummaries(): LayoutVersionSummary[] {
    return this.versions.map(({ layoutJson: _, ...summary }) => summary).reverse();
  }

  #handleChange({ entries, origin }: TeamStoreChange): void {
    if (entries.every(({ key }) => parsePurgeKey(key) !== undefined)) return void this.#previousEntries.merge(entries);
    const nowMs = this.store.getNowMs();
    const edit = entries.reduce((newest, entry) => (entry.version > newest.version ? entry : newest));
    const isNewBurst =
      Math.abs(nowMs - this.#lastEditMs) >= MIN_PAUSE_MS ||
      edit.author !== this.#lastEdit?.author ||
      entries.some(isRemoval);
    if (isNewBurst && Math.abs(nowMs - this.#lastRecordMs) >= MIN_INTERVAL_MS) this.#recordVersion(nowMs);
    this.#previousEntries.merge(entries);
    this.#lastEdit = edit;
    if (origin !== 'disk') this.#lastEditMs = nowMs;
  }

  #recordVersion(nowMs: number): void {
    const layout = readLayout(this.#previousEntries.entries.values());
    if (!layout || !this.#lastEdit) return;
    this.#lastRecordMs = nowMs;
    const { versions } = this;
    versions.push({
      id: createId(),
      author: this.#lastEdit.author,
      atMs: this.#lastEdit.atMs,
      pageNames: layout.pages.map(({ name }) => name),
      alarmCount: layout.alarms.length,
      layoutJson: JSON.stringify(layout),
    });
    const measureVersions = () => versions.reduce((sum, { layoutJson }) => sum + layoutJson.length, 0);
    while (versions.length > MAX_VERSION_COUNT || measureVersions() > MAX_TOTAL_LENGTH) {
      // Drop the version that was current for the shortest time in proportion to its age, so a busy hour evicts no day.
      const weights = versions
        .slice(1)
        .map((next, index) => Math.abs(next.atMs - versions[index]!.atMs) / (Math.abs(nowMs - next.atMs) + 1));
      versions.splice(Math.max(0, weights.indexOf(Math.min(...weights))), 1);
    }
    this.onChange();
  }
}
