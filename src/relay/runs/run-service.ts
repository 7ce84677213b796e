import type { Run, RunChanges, RunList, RunQuery } from '../../protocol/history';
import { ALL_TIME, type Span, widenToGrid } from '../../time/span';
import { MS_US, SECOND_US } from '../../time/units';
import { isEqual } from '../../util/equality';
import type { HistoryArchive } from '../history/history-archive';
import type { Logger } from '../logger';
import { applyRunChanges, EMPTY_DETAILS, hasText, mergeRunDetails } from './run-details';
import { RunError } from './run-error';
import { formatRunId, parseRunId } from './run-id';
import { createRunMatcher } from './run-search';
import type { SharedRuns } from './shared-runs';
import {
  floorToSecond,
  getRunLimitUs,
  MAX_REPLICA_SKEW_US,
  RUN_TEXT_FIELDS,
  type RunAnnotation,
  type RunDetails,
  splitRuns,
  type VehicleRun,
} from './split-runs';
import { StoredAnnotations } from './stored-annotations';

const DEFAULT_LIST_LIMIT = 1_000;
const MAX_QUEUED_WRITES = 100;
const FINALIZE_INTERVAL_MS = 10_000;

export interface RunServiceOptions {
  archive: Pick<HistoryArchive, 'getStatus' | 'listActiveSpans' | 'deleteRange' | 'listRecords' | 'writeRecords'>;
  /** The shortest silence that separates two runs. At least `MIN_SILENCE_US`. */
  gapUs: number;
  /** Returns the ingest clock in wall time. */
  getNowUs(): number;
  logger: Logger;
  /** Without it, changes stay on this relay. */
  sharedRuns?: SharedRuns;
  /** The set-up notes of a run that has not been edited. Default: none. */
  defaultSetupNotes?: string | undefined;
}

interface RunEntry extends VehicleRun {
  vehicle: string;
  isOpen: boolean;
  /** Those of the annotation, or else the defaults. */
  details: RunDetails;
}

function toRun({ vehicle, startUs, fromUs, toUs, isOpen, details }: RunEntry): Run {
  return {
    id: formatRunId(vehicle, startUs),
    vehicle,
    fromUs,
    toUs,
    isOpen,
    ...details,
  };
}

/** Returns the annotation that fixes the current extent of `entry`. */
function toAnnotation(entry: RunEntry): RunAnnotation {
  const { vehicle, startUs, isOpen, annotation, details } = entry;
  const endUs = Math.max(widenToGrid(entry, SECOND_US).toUs, annotation?.endUs ?? startUs);
  return { vehicle, startUs, endUs, isFinal: !isOpen, details };
}

/** A run whose samples have been evicted stays listed only if it has text that a user wrote. */
function isListed({ hasSamples, isOpen, annotation }: RunEntry): boolean {
  return hasSamples || isOpen || hasText(annotation?.details ?? EMPTY_DETAILS);
}

/** Returns the span that contains the samples of `entry` on every replica, and none of an adjacent run's. */
function getReplicaSpan(entries: readonly RunEntry[], entry: RunEntry): Span {
  const index = entries.indexOf(entry);
  const getMarginUs = (silenceUs: number) => (silenceUs >= 2 * MAX_REPLICA_SKEW_US ? MAX_REPLICA_SKEW_US : 0);
  const previousToUs = entries[index - 1]?.toUs ?? Number.NEGATIVE_INFINITY;
  const nextFromUs = entry.isOpen ? entry.toUs : (entries[index + 1]?.fromUs ?? Number.POSITIVE_INFINITY);
  return {
    fromUs: entry.fromUs - getMarginUs(entry.fromUs - previousToUs),
    toUs: entry.toUs + getMarginUs(nextFromUs - entry.toUs),
  };
}

/**
 * Lists and edits runs. It derives them from the archive on each call, so they agree with the stored samples after a
 * crash or an eviction, and add no work to ingest. Methods reject with a {@link RunError} or an `ArchiveError`.
 */
export class RunService {
  #annotations: Promise<StoredAnnotations> | undefined;
  #lastWrite: Promise<unknown> = Promise.resolve();
  #queuedWriteCount = 0;
  readonly #finalizeTimer: NodeJS.Timeout;
  /** The runs that another replica has changed, and that the archive does not reflect yet. */
  readonly #outdatedIds = new Set<string>();
  #lastUpdate: Promise<void> | undefined;
  readonly #unsubscribe: (() => void) | undefined;

  constructor(private readonly options: RunServiceOptions) {
    const logError = (err: unknown): void =>
      options.logger.warnThrottled('run end', { err }, 'could not store the end of a run');
    this.#finalizeTimer = setInterval(() => {
      this.#applySharedChanges();
      this.#finalizeClosedRuns().catch(logError);
    }, FINALIZE_INTERVAL_MS);
    this.#unsubscribe = options.sharedRuns?.subscribe((ids) => {
      for (const id of ids) this.#outdatedIds.add(id);
      this.#applySharedChanges();
    });
  }

  close(): void {
    clearInterval(this.#finalizeTimer);
    this.#unsubscribe?.();
  }

  async listRuns(query: RunQuery): Promise<RunList> {
    const { vehicle, fromUs = ALL_TIME.fromUs, toUs = ALL_TIME.toUs, search = '', limit = DEFAULT_LIST_LIMIT } = query;
    await this.#lastUpdate;
    const entries = await this.#listEntries(vehicle);
    const runs = entries
      .filter((entry) => isListed(entry) && entry.fromUs < toUs && (entry.toUs > fromUs || entry.isOpen))
      .map(toRun)
      .filter(createRunMatcher(search))
      .sort((first, second) => second.fromUs - first.fromUs);
    return { runs: runs.slice(0, limit), totalCount: runs.length };
  }

  async getRun(id: string): Promise<Run> {
    await this.#lastUpdate;
    return toRun(await this.#resolveEntry(id));
  }

  /**
   * Ends the open run at the start of the current second, and starts another. An open run that has no earlier samples is
   * reused instead, so a repeated request creates one run.
   */
  startRun(vehicle: string, changes: RunChanges, author?: string): Promise<Run> {
    return this.#enqueueWrite(async (annotations) => {
      const entries = await this.#listEntries(vehicle);
      const startUs = floorToSecond(this.options.getNowUs());
      const last = entries.at(-1);
      if (last?.isOpen && (!last.hasSamples || last.fromUs >= startUs)) return this.#saveChanges(last, changes, author);
      if (last && (last.startUs >= startUs || last.toUs > startUs + 2 * SECOND_US))
        throw new RunError('conflict', `${vehicle} has a run at or after the present. Check the relay's clock`);
      const details = this.#attributeEdit(applyRunChanges(EMPTY_DETAILS, changes), author);
      await this.#commitShared(annotations, [
        ...(last?.isOpen ? [{ ...toAnnotation(last), endUs: startUs, isFinal: true }] : []),
        { vehicle, startUs, endUs: startUs, isFinal: false, details },
      ]);
      return toRun(await this.#resolveEntry(formatRunId(vehicle, startUs)));
    });
  }

  updateRun(id: string, changes: RunChanges, author?: string): Promise<Run> {
    return this.#enqueueWrite(async () => this.#saveChanges(await this.#resolveEntry(id), changes, author));
  }

  mergeRuns(ids: readonly string[], author?: string): Promise<Run> {
    return this.#enqueueWrite(async (annotations) => {
      const vehicles = new Set(ids.flatMap((id) => parseRunId(id)?.vehicle ?? []));
      if (vehicles.size > 1) throw new RunError('conflict', 'only runs of one vehicle can be merged');
      const entries = await this.#listEntries([...vehicles][0] ?? '');
      const selectedEntries = new Set(ids.map((id) => findExactEntry(entries, id)));
      const mergedEntries = entries.slice(
        entries.findIndex((entry) => selectedEntries.has(entry)),
        entries.findLastIndex((entry) => selectedEntries.has(entry)) + 1,
      );
      if (mergedEntries.some((entry) => isListed(entry) && !selectedEntries.has(entry)))
        throw new RunError('conflict', 'only consecutive runs can be merged. Select the runs between them too');
      const oldAnnotations = mergedEntries.flatMap(({ annotation }) => annotation ?? []);
      const { vehicle, startUs } = mergedEntries[0]!;
      const details = this.#attributeEdit(
        mergeRunDetails(oldAnnotations.map((annotation) => annotation.details)),
        author,
      );
      await this.#commitShared(
        annotations,
        [{ ...toAnnotation(mergedEntries.at(-1)!), startUs, details }],
        oldAnnotations,
      );
      return toRun(await this.#resolveEntry(formatRunId(vehicle, startUs)));
    });
  }

  /** The samples are deleted first, so that a failure never leaves a named run unprotected. */
  deleteRun(id: string): Promise<Run> {
    return this.#enqueueWrite(async (annotations) => {
      const entries = await this.#listEntries(parseRunId(id)?.vehicle ?? '');
      const entry = findExactEntry(entries, id);
      const { vehicle, fromUs, toUs, hasSamples, annotation } = entry;
      if (hasSamples) await this.options.archive.deleteRange(vehicle, { fromUs, toUs });
      this.options.sharedRuns?.shareDeletion(id, getReplicaSpan(entries, entry));
      if (annotation) await this.#commitShared(annotations, [], [annotation]);
      return toRun(entry);
    });
  }

  /** Stores the end of each annotated run that has closed, which stops its protection from covering later runs. */
  #finalizeClosedRuns(): Promise<void> {
    return this.#enqueueWrite(async (annotations) => {
      const openAnnotations = annotations.list().filter(({ isFinal }) => !isFinal);
      for (const vehicle of new Set(openAnnotations.map((annotation) => annotation.vehicle))) {
        const entries = (await this.#listEntries(vehicle)).filter(({ isOpen }) => !isOpen);
        const closed = entries.filter(({ annotation }) => annotation?.isFinal === false).map(toAnnotation);
        const evicted = entries.flatMap((entry) =>
          entry.annotation?.isFinal && !isListed(entry) ? entry.annotation : [],
        );
        if (closed.length > 0) await annotations.commit(closed, evicted);
      }
    });
  }

  async #saveChanges(entry: RunEntry, changes: RunChanges, author: string | undefined): Promise<Run> {
    const annotation = toAnnotation(entry);
    annotation.details = applyRunChanges(annotation.details, changes);
    // A best lap is reported by a page, and is no user's edit.
    if (RUN_TEXT_FIELDS.some((field) => changes[field] !== undefined))
      annotation.details = this.#attributeEdit(annotation.details, author);
    await this.#commitShared(await this.#loadAnnotations(), [annotation]);
    return toRun({ ...entry, details: annotation.details });
  }

  #attributeEdit(details: RunDetails, author: string | undefined): RunDetails {
    if (author === undefined) return details;
    return { ...details, lastEdit: { author, atMs: Math.round(this.options.getNowUs() / MS_US) } };
  }

  async #commitShared(
    annotations: StoredAnnotations,
    saved: RunAnnotation[],
    removed: RunAnnotation[] = [],
  ): Promise<void> {
    const replaced = saved.flatMap(({ vehicle, startUs }) => annotations.get(formatRunId(vehicle, startUs)) ?? []);
    await annotations.commit(saved, removed);
    this.options.sharedRuns?.shareCommit(saved, [...replaced, ...removed]);
  }

  /** Applies other replicas' changes to the archive. A run for which that fails stays in `#outdatedIds`, for a retry. */
  #applySharedChanges(): void {
    const { archive, sharedRuns, logger } = this.options;
    if (!sharedRuns || this.#outdatedIds.size === 0) return;
    const logError = (err: unknown): void =>
      logger.warnThrottled('shared run', { err }, "could not apply a replica's change to a run");
    const updateRun = async (annotations: StoredAnnotations, id: string): Promise<void> => {
      const deletion = sharedRuns.readDeletion(id);
      const vehicle = parseRunId(id)?.vehicle;
      if (deletion?.isAuthentic === false)
        logger.warnThrottled('run deletion', { id }, 'ignored the deletion of a run by a relay with another token');
      else if (deletion && vehicle !== undefined) await archive.deleteRange(vehicle, deletion.span);
      const stored = annotations.get(id);
      const resolved = sharedRuns.resolveAnnotation(id, stored);
      if (!isEqual(resolved, stored)) await annotations.commit(resolved ? [resolved] : [], stored ? [stored] : []);
    };
    this.#lastUpdate = this.#enqueueWrite(async (annotations) => {
      for (const id of [...this.#outdatedIds]) {
        this.#outdatedIds.delete(id);
        await updateRun(annotations, id).catch((error: unknown) => {
          this.#outdatedIds.add(id);
          logError(error);
        });
      }
    }).catch(logError);
  }

  #loadAnnotations(): Promise<StoredAnnotations> {
    this.#annotations ??= StoredAnnotations.load(this.options.archive, this.options.logger).catch((error: unknown) => {
      this.#annotations = undefined;
      throw error;
    });
    return this.#annotations;
  }

  /** Lists the runs of `onlyVehicle`, or of all vehicles. Each vehicle's runs are in time order. */
  async #listEntries(onlyVehicle: string | undefined): Promise<RunEntry[]> {
    const { archive, gapUs, getNowUs, defaultSetupNotes = '' } = this.options;
    const getDetails = ({ annotation }: VehicleRun): RunDetails =>
      annotation?.details ?? { ...EMPTY_DETAILS, setupNotes: defaultSetupNotes };
    const annotationsByVehicle = Map.groupBy((await this.#loadAnnotations()).list(), ({ vehicle }) => vehicle);
    const allVehicles = new Set([...archive.getStatus().vehicles.map(({ id }) => id), ...annotationsByVehicle.keys()]);
    const entriesByVehicle: RunEntry[][] = [];
    for (const vehicle of onlyVehicle === undefined ? allVehicles : [onlyVehicle]) {
      // The time is read first: a run must not count as closed because the archive was slow to respond.
      const nowUs = getNowUs();
      const activeSpans = await archive.listActiveSpans(vehicle, ALL_TIME);
      const runs = splitRuns(activeSpans, annotationsByVehicle.get(vehicle) ?? [], gapUs);
      const isOpen = (run: VehicleRun): boolean =>
        run === runs.at(-1) && !run.annotation?.isFinal && nowUs < getRunLimitUs(run, gapUs);
      entriesByVehicle.push(runs.map((run) => ({ ...run, vehicle, isOpen: isOpen(run), details: getDetails(run) })));
    }
    return entriesByVehicle.flat();
  }

  /**
   * Also resolves the id of a run that was merged into another, and the id from a replica that received the first sample
   * in the adjacent second.
   */
  async #resolveEntry(id: string): Promise<RunEntry> {
    const { vehicle = '', startUs = Number.NaN } = parseRunId(id) ?? {};
    const entries = (await this.#listEntries(vehicle)).filter(isListed);
    const entry =
      entries.find((candidate) => candidate.startUs === startUs) ??
      entries.find((candidate) => candidate.startUs - SECOND_US <= startUs && startUs < candidate.toUs);
    if (!entry) throw createNotFoundError(id);
    return entry;
  }

  /** Runs writes one at a time, since each reads the state that it changes. */
  async #enqueueWrite<Result>(write: (annotations: StoredAnnotations) => Promise<Result>): Promise<Result> {
    if (this.#queuedWriteCount >= MAX_QUEUED_WRITES)
      throw new RunError('busy', `${MAX_QUEUED_WRITES} changes to runs are already waiting. Try again`);
    this.#queuedWriteCount++;
    const result = this.#lastWrite.then(async () => write(await this.#loadAnnotations()));
    this.#lastWrite = Promise.allSettled([result]);
    try {
      return await result;
    } finally {
      this.#queuedWriteCount--;
    }
  }
}

function createNotFoundError(id: string): RunError {
  return new RunError(
    'not_found',
    `there is no run ${JSON.stringify(id.slice(0, 300))}. It may have been merged or deleted`,
  );
}

/** A destructive request must name its run exactly: an outdated id would select the larger run that it is now part of. */
function findExactEntry(entries: readonly RunEntry[], id: string): RunEntry {
  const startUs = parseRunId(id)?.startUs;
  const entry = entries.find((candidate) => candidate.startUs === startUs && isListed(candidate));
  if (!entry) throw createNotFoundError(id);
  return entry;
}
