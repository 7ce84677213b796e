import * as v from 'valibot';
import { compilePatterns } from '../../../protocol/glob';
import type { Span } from '../../../time/span';
import { MS_US } from '../../../time/units';
import { systemTimers } from '../../timers';
import { createTransport } from '../../transport/transport';
import { type HistoryOptions, parseBaseUrl, resolveHistoryEndpoint } from './history-endpoint';
import { listSignals, type SignalRows, type StoredSignal, TimeSchema } from './queries';
import { QueryError, QueryRunner, type QueryTask, sendQuery } from './query-runner';
import { SliceReader } from './slice-reader';

const SESSION_PAGE_SIZE = 200;
const MAX_SESSIONS = 10_000;
const MAX_RETRIES = 2;

const SessionListSchema = v.nullable(
  v.array(
    v.object({
      id: v.string(),
      vehicle_id: v.string(),
      name: v.string(),
      description: v.nullish(v.string(), ''),
      start_time: TimeSchema,
      end_time: TimeSchema,
      lap_summary: v.nullish(v.object({ count: v.number(), best_ms: v.nullish(v.number(), 0) })),
    }),
  ),
  [],
);

/** One of Mapache's sessions. Its times select samples by the car's clock. */
export interface MapacheRun {
  id: string;
  vehicle: string;
  name: string;
  notes: string;
  fromUs: number;
  /** Undefined while the session is ongoing. */
  toUs: number | undefined;
  /** Mapache reports laps only in a list for one vehicle. */
  lapCount: number | undefined;
  bestLapUs: number | undefined;
}

export interface MapacheHistoryClientOptions {
  /** The absolute URL that precedes `/live/sse`. */
  server: string;
  /** The token of `server`. */
  token?: string | undefined;
  history?: HistoryOptions | undefined;
  fetch?: typeof fetch;
}

export interface MapacheRangeListener {
  /** Samples of one signal in time order, each passed once. The receiver owns the arrays. */
  onRows(rows: SignalRows): void;
  /** Every stored sample in `span` has been passed to `onRows`. Each span starts where the previous one ended. */
  onConfirmed?(span: Span): void;
}

/**
 * Reads Mapache's sessions and stored samples, on the car's clock. Share one instance, since it sends its requests one
 * at a time. A method rejects with a {@link QueryError}, or `signal.reason`.
 */
export class MapacheHistoryClient {
  readonly #queryRunner: QueryRunner;
  /** The vehicle service takes no token. It is behind the same gateway as the query service or as the live service. */
  readonly #sessionRunners: QueryRunner[];

  constructor(options: MapacheHistoryClientOptions) {
    const { fetch: fetchFunction = (url, init) => fetch(url, init) } = options;
    const context = {
      openRequest: createTransport(fetchFunction, globalThis.WebSocket, () => 0),
      timers: systemTimers,
      get activeUs() {
        return systemTimers.getMonotonicUs();
      },
    };
    const { baseUrl, token } = resolveHistoryEndpoint(options);
    this.#queryRunner = new QueryRunner(context, baseUrl, token);
    const sessionUrls = new Set([baseUrl, parseBaseUrl(options.server, 'server')]);
    this.#sessionRunners = [...sessionUrls].map((url) => new QueryRunner(context, url));
  }

  /** Lists the runs of `vehicle`, or of every vehicle, newest first. Resolves with undefined if there is no such service. */
  async fetchRuns(vehicle?: string, signal?: AbortSignal): Promise<MapacheRun[] | undefined> {
    let failure: QueryError | undefined;
    for (const runner of this.#sessionRunners) {
      try {
        return await runTask(runner, listRuns(vehicle), signal);
      } catch (error) {
        if (!(error instanceof QueryError)) throw error;
        if (!error.isServiceAbsent) failure ??= error;
      }
    }
    if (failure) throw failure;
    return undefined;
  }

  /** Lists the signals that have samples within a second of the finite `span`. */
  fetchSignals(vehicle: string, span: Span, signal?: AbortSignal): Promise<StoredSignal[]> {
    return runTask(this.#queryRunner, listSignals(vehicle, span), signal);
  }

  /** Fetches the raw samples of the finite `span`, oldest first. After a rejection, the confirmed spans remain valid. */
  async fetchSamples(
    { vehicle, patterns, span }: { vehicle: string; patterns: readonly string[]; span: Span },
    listener: MapacheRangeListener,
    signal?: AbortSignal,
  ): Promise<void> {
    const reader = new SliceReader();
    const groups = [{ delayUs: 0, includesSignal: compilePatterns(patterns) }];
    for (let { fromUs } = span; fromUs < span.toUs;) {
      const query = { vehicle, span: { ...span, fromUs }, groups, marginUs: 0, isNewestFirst: false };
      const slice = await runTask(this.#queryRunner, reader.readSlice(query), signal);
      for (const { name, carUs, values } of slice.signals)
        if (carUs.length > 0) listener.onRows({ name, carUs, values });
      listener.onConfirmed?.(slice.span);
      fromUs = slice.span.toUs;
    }
  }
}

function runTask<Result>(runner: QueryRunner, task: QueryTask<Result>, signal?: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const handleAbort = (): void => {
      handle.close();
      reject(signal!.reason);
    };
    const handle = runner.runTask(task, {
      maxRetries: MAX_RETRIES,
      onEnd: (result) => {
        signal?.removeEventListener('abort', handleAbort);
        if (result instanceof QueryError) reject(result);
        else resolve(result);
      },
    });
    signal?.addEventListener('abort', handleAbort);
  });
}

function* listRuns(vehicle: string | undefined): QueryTask<MapacheRun[]> {
  // A session that is created between two pages repeats the last one of the first page.
  const runs = new Map<string, MapacheRun>();
  for (let offset = 0; offset < MAX_SESSIONS; offset += SESSION_PAGE_SIZE) {
    const query = new URLSearchParams({ limit: String(SESSION_PAGE_SIZE), offset: String(offset) });
    if (vehicle !== undefined) query.set('vehicle_id', vehicle);
    const sessions = yield* sendQuery({ path: `/sessions?${query}` }, SessionListSchema);
    for (const { id, vehicle_id, name, description, start_time, end_time, lap_summary: laps } of sessions) {
      runs.set(id, {
        id,
        vehicle: vehicle_id,
        name,
        notes: description,
        fromUs: start_time,
        toUs: end_time > start_time ? end_time : undefined,
        lapCount: laps?.count,
        bestLapUs: laps?.best_ms ? Math.round(laps.best_ms * MS_US) : undefined,
      });
    }
    if (sessions.length < SESSION_PAGE_SIZE) break;
  }
  return [...runs.values()];
}
