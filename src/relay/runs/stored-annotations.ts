import * as v from 'valibot';
import type { HistoryArchive, RecordChange } from '../history/history-archive';
import type { Logger } from '../logger';
import { RunError } from './run-error';
import { formatRunId } from './run-id';
import type { RunAnnotation } from './split-runs';

const RECORD_KIND = 'run';
const RECORD_VERSION = 1;
const MAX_ANNOTATIONS = 20_000;

const timeSchema = v.pipe(v.number(), v.safeInteger());
const StoredRunSchema = v.object({
  vehicle: v.string(),
  startUs: timeSchema,
  endUs: timeSchema,
  isFinal: v.boolean(),
  name: v.string(),
  driver: v.string(),
  venue: v.string(),
  setupNotes: v.string(),
  comment: v.string(),
  bestLapUs: v.optional(timeSchema),
  lastEdit: v.optional(v.object({ author: v.string(), atMs: timeSchema })),
});
type StoredRun = v.InferOutput<typeof StoredRunSchema>;

const getRecordId = ({ vehicle, startUs }: RunAnnotation): string => formatRunId(vehicle, startUs);

function toRecordChange(annotation: RunAnnotation): RecordChange {
  const { vehicle, startUs, endUs, isFinal, details } = annotation;
  const value: StoredRun = { vehicle, startUs, endUs, isFinal, ...details };
  const protectedRange = { vehicle, fromUs: startUs, toUs: isFinal ? endUs : Number.POSITIVE_INFINITY };
  return {
    kind: RECORD_KIND,
    id: getRecordId(annotation),
    record: { version: RECORD_VERSION, value },
    ...(details.name !== '' && { protectedRange }),
  };
}

/** The annotations of all runs: the archive's records, with a copy in memory. */
export class StoredAnnotations {
  readonly #annotationsById = new Map<string, RunAnnotation>();
  /** Records of another version, which are neither listed nor overwritten. */
  readonly #unreadableIds = new Set<string>();

  private constructor(private readonly archive: Pick<HistoryArchive, 'writeRecords'>) {}

  static async load(
    archive: Pick<HistoryArchive, 'listRecords' | 'writeRecords'>,
    logger: Logger,
  ): Promise<StoredAnnotations> {
    const annotations = new StoredAnnotations(archive);
    for (const { id, version, value } of await archive.listRecords(RECORD_KIND)) {
      const result = v.safeParse(StoredRunSchema, value);
      if (version === RECORD_VERSION && result.success) {
        const { vehicle, startUs, endUs, isFinal, ...details } = result.output;
        annotations.#annotationsById.set(id, { vehicle, startUs, endUs, isFinal, details });
      } else {
        annotations.#unreadableIds.add(id);
        logger.warnThrottled('run record', { id, version }, 'a stored run is damaged or from a newer version');
      }
    }
    return annotations;
  }

  get(id: string): RunAnnotation | undefined {
    return this.#annotationsById.get(id);
  }

  /** Sorted by start time. */
  list(): RunAnnotation[] {
    return [...this.#annotationsById.values()].sort((first, second) => first.startUs - second.startUs);
  }

  /** Deletes `removed` and then writes `saved`, in one transaction. */
  async commit(saved: readonly RunAnnotation[], removed: readonly RunAnnotation[] = []): Promise<void> {
    const savedIds = saved.map(getRecordId);
    const unreadableId = savedIds.find((id) => this.#unreadableIds.has(id));
    if (unreadableId)
      throw new RunError('conflict', `the stored run ${unreadableId} is damaged or from a newer version`);
    if (this.#annotationsById.size >= MAX_ANNOTATIONS && savedIds.some((id) => !this.#annotationsById.has(id)))
      throw new RunError('conflict', `at most ${MAX_ANNOTATIONS} runs can have details. Delete some old runs`);
    const removedIds = removed.map(getRecordId).filter((id) => !savedIds.includes(id));
    await this.archive.writeRecords([
      ...removedIds.map((id) => ({ kind: RECORD_KIND, id, record: undefined })),
      ...saved.map(toRecordChange),
    ]);
    for (const id of removedIds) this.#annotationsById.delete(id);
    for (const annotation of saved) this.#annotationsById.set(getRecordId(annotation), annotation);
  }
}
