import * as v from 'valibot';
import { HistoryRequestError, type RelayHistoryClient } from '../../../client/servers/relay/history-client';
import { RUN_TEXT_LIMITS, type Run, type RunChanges, type RunTextField } from '../../../protocol/history';
import { getErrorMessage } from '../../../util/errors';
import { createId } from '../../../util/random-id';
import type { NotificationStore } from '../../notifications/notification-store';
import { createEntryStore, type Entries, getValues, setEntries } from '../../storage/entries';
import type { DocumentBackend } from '../../storage/synced-document';
import { syncEntries } from '../../storage/synced-entries';

const NOTIFICATION_ID = 'unsent run edits';
const MAX_EDIT_COUNT = 200;

const TextsSchema = v.record(v.picklist(Object.keys(RUN_TEXT_LIMITS) as RunTextField[]), v.string());
/** The keys are part of the stored format and must not change. */
const RunEditSchema = v.object({ runId: v.string(), texts: TextsSchema, previous: TextsSchema });

type UnsentEdit = v.InferOutput<typeof RunEditSchema>;
type RunClient = Pick<RelayHistoryClient, 'updateRun'>;

/** A proxy responds with 502 or 504 if it cannot reach the relay. */
const isNetworkError = (error: unknown): boolean =>
  error instanceof HistoryRequestError && [undefined, 502, 504].includes(error.status);

/** Returns `run` with the texts of its `edits`. */
export function applyUnsentEdits(run: Run, edits: Entries<UnsentEdit>): Run {
  return Object.assign({}, run, ...getValues(edits).map(({ runId, texts }) => runId === run.id && texts));
}

/** Stores the edits of run details that could not reach the relay, and sends them in order. The relay merges them. */
export class RunEditQueue {
  readonly edits = createEntryStore<UnsentEdit>();
  #isStored = true;
  #isFlushing = false;
  /** The cause of each refusal, by the edit's key. */
  readonly #refusals = new Map<string, string>();
  #noticeText: string | undefined;

  constructor(
    backend: DocumentBackend,
    private readonly notifications: NotificationStore,
    signal?: AbortSignal,
  ) {
    const format = { schema: RunEditSchema, toStored: (edit: UnsentEdit) => edit, maxCount: MAX_EDIT_COUNT };
    const setIsStored = (isStored: boolean) => {
      this.#isStored = isStored;
    };
    syncEntries(this.edits, backend, format, setIsStored, signal);
    this.edits.subscribe(() => this.#updateNotice());
    this.#updateNotice();
  }

  /** Resolves once `changes` are on the relay or in the queue. Rejects if the relay refuses them, or the queue is full. */
  async saveEdit(client: RunClient, runId: string, changes: Omit<RunChanges, 'bestLapUs'>): Promise<void> {
    // An edit must not overtake an earlier one of the same run, on which it is based.
    const hasEarlierEdit = getValues(this.edits.getState()).some((edit) => edit.runId === runId);
    if (!hasEarlierEdit) {
      try {
        await client.updateRun(runId, changes);
        return;
      } catch (error) {
        if (!isNetworkError(error)) throw error;
      }
    }
    if (getValues(this.edits.getState()).length >= MAX_EDIT_COUNT)
      throw new Error(`${MAX_EDIT_COUNT} changes are already waiting for the relay`);
    const { previous = {}, ...texts } = changes;
    if (Object.keys(texts).length > 0) setEntries(this.edits, [[createId(), { runId, texts, previous }]]);
    if (hasEarlierEdit) void this.flushEdits(client);
  }

  /** Sends the queued edits. One that the relay refuses stays queued, and blocks only the later edits of its run. */
  async flushEdits(client: RunClient): Promise<void> {
    if (this.#isFlushing) return;
    this.#isFlushing = true;
    const blockedRunIds = new Set<string>();
    const findNextEdit = () => this.edits.getState().find(({ value }) => value && !blockedRunIds.has(value.runId));
    for (let entry = findNextEdit(); entry; entry = findNextEdit()) {
      const { runId, texts, previous } = entry.value!;
      try {
        await client.updateRun(runId, { ...texts, previous });
        setEntries(this.edits, [[entry.key, null]]);
      } catch (error) {
        if (isNetworkError(error)) break;
        blockedRunIds.add(runId);
        this.#refusals.set(entry.key, getErrorMessage(error));
      }
    }
    this.#isFlushing = false;
    this.#updateNotice();
  }

  #updateNotice(): void {
    const entries = this.edits.getState().filter(({ value }) => value);
    const refused = entries.find(({ key }) => this.#refusals.has(key));
    let text: string | undefined;
    if (refused)
      text = `The relay refused a change to a run's details: ${this.#refusals.get(refused.key)}. You wrote: ${Object.values(refused.value!.texts).join('; ')}`;
    else if (entries.length > 0)
      text = `Your changes to run details are only on this screen, and are sent when the relay is back.${this.#isStored ? '' : " They are lost on a reload, as this browser's storage is full or blocked."}`;
    if (text === this.#noticeText) return;
    this.#noticeText = text;
    const action = refused && { label: 'Discard it', run: () => setEntries(this.edits, [[refused.key, null]]) };
    if (text) this.notifications.show({ id: NOTIFICATION_ID, text, ...(action && { action }) });
    else this.notifications.dismiss(NOTIFICATION_ID);
  }
}
