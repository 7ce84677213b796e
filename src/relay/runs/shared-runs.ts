import * as v from 'valibot';
import { RUN_TEXT_LIMITS } from '../../protocol/history';
import type { TeamChange } from '../../protocol/team';
import { listRevisions } from '../../team/entry-merge';
import { formatFieldKey, parseFieldKey } from '../../team/field-entries';
import { RunDeletionSchema, RunExtentSchema } from '../../team/run-entries';
import type { Span } from '../../time/span';
import { isEqual } from '../../util/equality';
import { isSecretEqual } from '../secret';
import type { TeamStore } from '../team/team-store';
import { EMPTY_DETAILS, hasText, mergeConcurrentTexts } from './run-details';
import { formatRunId, parseRunId } from './run-id';
import { RUN_TEXT_FIELDS, type RunAnnotation, type RunDetails } from './split-runs';

const DETAIL_FIELDS = [...RUN_TEXT_FIELDS, 'bestLapUs', 'lastEdit'] as const;

const getId = ({ vehicle, startUs }: RunAnnotation): string => formatRunId(vehicle, startUs);

/**
 * Exchanges users' changes to runs through the team's `runs` document, which holds only the recent ones. Each replica's
 * archive stores the result.
 */
export class SharedRuns {
  constructor(
    private readonly store: TeamStore,
    private readonly signText: (text: string) => string,
  ) {}

  /** Calls `listener` with the ids of the runs that another replica has changed. */
  subscribe(listener: (ids: string[]) => void): () => void {
    return this.store.subscribe(({ document, entries, origin }) => {
      if (document === 'runs' && origin === 'replica') listener(entries.map(({ key }) => parseFieldKey(key).id));
    });
  }

  /** Shares a commit. `previous` has the annotations from before it, of the runs in `saved` and of those it removed. */
  shareCommit(saved: readonly RunAnnotation[], previous: readonly RunAnnotation[]): void {
    const previousById = new Map(previous.map((annotation) => [getId(annotation), annotation]));
    const changes = saved.flatMap((annotation) =>
      this.#listChanges(annotation, previousById.get(getId(annotation))?.details ?? EMPTY_DETAILS, false),
    );
    for (const annotation of saved) previousById.delete(getId(annotation));
    for (const annotation of previousById.values())
      changes.push(...this.#listChanges({ ...annotation, details: EMPTY_DETAILS }, annotation.details, true));
    this.#writeChanges(changes);
  }

  shareDeletion(id: string, { fromUs, toUs }: Span): void {
    const signature = this.#signDeletion(id, { fromUs, toUs });
    this.#writeChanges([[formatFieldKey('deletion', id), { fromUs, toUs, signature }]]);
  }

  /** Returns the range of samples that was deleted with the run `id`, and whether its signature is right. */
  readDeletion(id: string): { span: Span; isAuthentic: boolean } | undefined {
    const deletion = this.#readEntry('deletion', id)?.value;
    if (!v.is(RunDeletionSchema, deletion)) return undefined;
    const span = { fromUs: deletion.fromUs, toUs: deletion.toUs };
    return { span, isAuthentic: isSecretEqual(deletion.signature, this.#signDeletion(id, span)) };
  }

  /** Returns `stored` with the shared changes, or undefined if the run has no annotation. */
  resolveAnnotation(id: string, stored: RunAnnotation | undefined): RunAnnotation | undefined {
    const parsedId = parseRunId(id);
    const sharedExtent = this.#readEntry('extent', id)?.value;
    const extent = v.is(RunExtentSchema, sharedExtent) ? sharedExtent : stored && { ...stored, isRemoved: false };
    if (!parsedId || !extent || extent.endUs < parsedId.startUs) return stored;
    const details = { ...(stored?.details ?? EMPTY_DETAILS) };
    for (const field of DETAIL_FIELDS) {
      const entry = this.#readEntry(field, id);
      if (entry) Object.assign(details, { [field]: entry.value ?? EMPTY_DETAILS[field] });
    }
    for (const field of RUN_TEXT_FIELDS) {
      const entry = this.#readEntry(field, id);
      if (!entry?.conflicts) continue;
      const texts = listRevisions(entry).map(({ value }) => String(value ?? ''));
      details[field] = mergeConcurrentTexts(field, texts.reverse()).slice(0, RUN_TEXT_LIMITS[field]);
    }
    // A removal clears the text that its author saw. Any other text is from a concurrent edit, which must not be lost.
    if (extent.isRemoved && !hasText(details)) return undefined;
    return { ...parsedId, endUs: extent.endUs, isFinal: extent.isFinal, details };
  }

  #listChanges(annotation: RunAnnotation, previous: RunDetails, isRemoved: boolean): TeamChange[] {
    const { endUs, isFinal, details } = annotation;
    const id = getId(annotation);
    const changedFields = DETAIL_FIELDS.filter(
      (field) => !isEqual(details[field], previous[field]) || (details[field] && !this.#readEntry(field, id)),
    );
    return [
      ...changedFields.map((field): TeamChange => [formatFieldKey(field, id), details[field] ?? null]),
      [formatFieldKey('extent', id), { endUs, isFinal, isRemoved }],
    ];
  }

  #writeChanges(changes: readonly TeamChange[]): void {
    const error = this.store.write('runs', changes);
    if (error) throw new Error(`the change is saved on this relay, but could not be shared: ${error}`);
    this.store.write('run-revision', [['revision', true]]);
  }

  #readEntry(field: string, id: string) {
    return this.store.read('runs').get(formatFieldKey(field, id));
  }

  #signDeletion(id: string, { fromUs, toUs }: Span): string {
    return this.signText(JSON.stringify([id, fromUs, toUs]));
  }
}
