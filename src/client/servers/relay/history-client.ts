import * as v from 'valibot';
import { ColumnRecordDecoder } from '../../../protocol/column-records';
import {
  COLUMN_RECORDS_CONTENT_TYPE,
  type ExportFormat,
  encodeHistoryQuery,
  encodeRunQuery,
  HISTORY_PATHS,
  type HistoryQuery,
  type HistoryRange,
  type HistoryRecord,
  type HistorySignals,
  HistorySignalsSchema,
  type HistoryStatus,
  HistoryStatusSchema,
  parseHistoryRecord,
  type Run,
  type RunChanges,
  type RunList,
  RunListSchema,
  type RunQuery,
  RunSchema,
  type SampleBlock,
  type SignalSummary,
} from '../../../protocol/history';
import {
  type AlignResponse,
  AlignResponseSchema,
  encodeLogColumns,
  IMPORT_PATHS,
  type ImportConfirmation,
  type ImportTarget,
  type LogColumns,
  SamplesResponseSchema,
} from '../../../protocol/log-import';
import { parseJson } from '../../../protocol/record-buffer';
import { trimTrailingSlashes } from '../../../protocol/request';
import type { Span } from '../../../time/span';
import { createResponseFailure } from '../../transport/streaming-request';
import { getCauseMessage } from '../../transport/transport';

/** A request fails if no bytes arrive for this long. */
const IDLE_TIMEOUT_MS = 30_000;

export interface HistoryClientOptions {
  /** The absolute URL that precedes `/live/`. */
  baseUrl: string;
  token?: string | undefined;
  /** Returns the name that is recorded with a change to a run. */
  getAuthor?: () => string | undefined;
  fetch?: typeof fetch;
}

/**
 * A failed request. `status` is 401 if the token is missing or wrong, 403 if the origin may not write, and undefined if
 * the network failed or the response was incomplete.
 */
export class HistoryRequestError extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

interface HistoryRequest {
  path: string;
  query?: URLSearchParams;
  method?: 'POST' | 'PATCH' | 'DELETE';
  /** A Blob holds column records. Any other object is sent as JSON. */
  body?: object;
  signal?: AbortSignal | undefined;
}

/** The client of the relay's history API. A method rejects with a {@link HistoryRequestError}, or `signal.reason`. */
export class RelayHistoryClient {
  constructor(private readonly options: HistoryClientOptions) {}

  /** Resolves with undefined if the server has no history API, as Mapache does not. */
  async fetchStatus(signal?: AbortSignal): Promise<HistoryStatus | undefined> {
    try {
      return await this.#fetchJson(HistoryStatusSchema, { path: HISTORY_PATHS.status, signal });
    } catch (error) {
      if (error instanceof HistoryRequestError && (error.status === 404 || error.status === 200)) return undefined;
      throw error;
    }
  }

  fetchRuns(query: RunQuery = {}, signal?: AbortSignal): Promise<RunList> {
    return this.#fetchJson(RunListSchema, { path: HISTORY_PATHS.runs, query: encodeRunQuery(query), signal });
  }

  /** The run's own id differs from `id` if it has been merged. Rejects with status 404 if it has been deleted. */
  fetchRun(id: string, signal?: AbortSignal): Promise<Run> {
    return this.#fetchJson(RunSchema, { path: HISTORY_PATHS.run, query: new URLSearchParams({ id }), signal });
  }

  /** Ends the open run of `vehicle` and starts another. If the vehicle is silent, the run waits for its next sample. */
  startRun(vehicle: string, changes: RunChanges = {}): Promise<Run> {
    return this.#fetchJson(RunSchema, { path: HISTORY_PATHS.runs, method: 'POST', body: { ...changes, vehicle } });
  }

  updateRun(id: string, changes: RunChanges): Promise<Run> {
    const query = new URLSearchParams({ id });
    return this.#fetchJson(RunSchema, { path: HISTORY_PATHS.run, query, method: 'PATCH', body: changes });
  }

  /** `ids` must be consecutive runs of one vehicle. Their distinct texts are joined. */
  mergeRuns(ids: readonly string[]): Promise<Run> {
    return this.#fetchJson(RunSchema, { path: HISTORY_PATHS.mergeRuns, method: 'POST', body: { ids } });
  }

  /** Permanently deletes a run and its samples, and resolves with the deleted run. */
  deleteRun(id: string): Promise<Run> {
    const query = new URLSearchParams({ id });
    return this.#fetchJson(RunSchema, { path: HISTORY_PATHS.run, query, method: 'DELETE' });
  }

  /** Fetches the signals that have samples in the range, and the vehicle's description. */
  fetchSignals(query: HistoryQuery, signal?: AbortSignal): Promise<HistorySignals> {
    const request = { path: HISTORY_PATHS.signals, query: encodeHistoryQuery(query), signal };
    return this.#fetchJson(HistorySignalsSchema, request);
  }

  /** Fetches about `bucketCount` min/max buckets for each signal that has samples in the range. */
  async fetchSummaries(
    { bucketCount, ...historyQuery }: HistoryQuery & { bucketCount: number },
    signal?: AbortSignal,
  ): Promise<{ summaries: SignalSummary[]; range: HistoryRange }> {
    const query = encodeHistoryQuery(historyQuery);
    query.set('buckets', String(Math.ceil(bucketCount)));
    const summaries: SignalSummary[] = [];
    const range = await this.#fetchRecords({ path: HISTORY_PATHS.summaries, query, signal }, (record) => {
      if (record.type === 'summary') summaries.push(record);
    });
    return { summaries, range };
  }

  /**
   * Passes the raw samples to `onBlock` as they arrive, and waits for a promise that it returns. The receiver owns the
   * arrays. The samples are complete only in the resolved range, outside its `missing` spans.
   */
  fetchSamples(
    query: HistoryQuery,
    onBlock: (block: SampleBlock) => void | Promise<void>,
    signal?: AbortSignal,
  ): Promise<HistoryRange> {
    return this.#fetchRecords({ path: HISTORY_PATHS.samples, query: encodeHistoryQuery(query), signal }, (record) =>
      record.type === 'samples' ? onBlock(record) : undefined,
    );
  }

  /** Finds the offsets at which `probes`, a few signals of a log, agree with the samples in the range. */
  findAlignments(range: HistoryQuery, probes: readonly LogColumns[], signal?: AbortSignal): Promise<AlignResponse> {
    const request = {
      path: IMPORT_PATHS.align,
      query: encodeHistoryQuery(range),
      body: encodeLogColumns(probes),
      signal,
    };
    return this.#fetchJson(AlignResponseSchema, { ...request, method: 'POST' });
  }

  /** Stores the samples whose ingest time is in `span`. Resolves with the number that the relay did not already have. */
  async importSamples(
    vehicle: string,
    signals: readonly LogColumns[],
    { carOffsetUs, ingestOffsetUs, relayId, span }: ImportTarget & { span: Span },
    signal?: AbortSignal,
  ): Promise<number> {
    const query = new URLSearchParams({
      vehicle_id: vehicle,
      relay_id: relayId,
      car_offset_us: String(carOffsetUs),
      ingest_offset_us: String(ingestOffsetUs),
      from_us: String(span.fromUs),
      to_us: String(span.toUs),
    });
    const request = { path: IMPORT_PATHS.samples, query, body: encodeLogColumns(signals), signal };
    return (await this.#fetchJson(SamplesResponseSchema, { ...request, method: 'POST' })).addedCount;
  }

  /** Call it once all the samples of a log are imported. */
  async confirmImport(confirmation: ImportConfirmation, relayId: string): Promise<void> {
    const query = new URLSearchParams({ relay_id: relayId });
    await this.#fetchJson(v.object({}), { path: IMPORT_PATHS.confirm, query, method: 'POST', body: confirmation });
  }

  /** Returns a URL that downloads the range as a file. It contains the token, since a link cannot set a header. */
  getExportUrl(historyQuery: HistoryQuery, format: ExportFormat): string {
    const query = encodeHistoryQuery(historyQuery);
    query.set('format', format);
    if (this.options.token) query.set('token', this.options.token);
    return this.#getUrl({ path: HISTORY_PATHS.export, query });
  }

  #getUrl({ path, query: requestQuery, method }: HistoryRequest): string {
    const query = new URLSearchParams(requestQuery);
    const author = method && this.options.getAuthor?.();
    if (author) query.set('author', author);
    return `${trimTrailingSlashes(this.options.baseUrl)}${path}${query.size > 0 ? `?${query}` : ''}`;
  }

  async #fetchJson<Output>(schema: v.GenericSchema<unknown, Output>, request: HistoryRequest): Promise<Output> {
    const decoder = new TextDecoder();
    let text = '';
    for await (const bytes of this.#readBody(request, 'json')) text += decoder.decode(bytes, { stream: true });
    const result = v.safeParse(schema, parseJson(text));
    if (!result.success) throw new HistoryRequestError(`the response of ${request.path} is not valid`, 200);
    return result.output;
  }

  async #fetchRecords(
    request: HistoryRequest,
    onRecord: (record: HistoryRecord) => void | Promise<void>,
  ): Promise<HistoryRange> {
    const decoder = new ColumnRecordDecoder();
    let range: HistoryRange | undefined;
    for await (const bytes of this.#readBody(request, COLUMN_RECORDS_CONTENT_TYPE)) {
      for (const record of decoder.push(bytes).map(parseHistoryRecord)) {
        request.signal?.throwIfAborted();
        if (record.type === 'range') {
          const { type: _type, ...fields } = record;
          range = fields;
        } else await onRecord(record);
      }
    }
    if (!range) throw new HistoryRequestError('the response ended before the server confirmed its range');
    return range;
  }

  async *#readBody(request: HistoryRequest, expectedType: string): AsyncGenerator<Uint8Array> {
    const { token, fetch: fetchFunction = fetch } = this.options;
    const { method, body, signal } = request;
    const controller = new AbortController();
    const awaitNetwork = async <Result>(operation: Promise<Result>): Promise<Result> => {
      const timer = setTimeout(() => controller.abort(new Error('the server is not responding')), IDLE_TIMEOUT_MS);
      try {
        return await operation;
      } catch (error) {
        signal?.throwIfAborted();
        throw new HistoryRequestError(getCauseMessage(controller.signal.reason ?? error));
      } finally {
        clearTimeout(timer);
      }
    };
    try {
      const response = await awaitNetwork(
        fetchFunction(this.#getUrl(request), {
          method,
          headers: {
            ...(token && { Authorization: `Bearer ${token}` }),
            ...(body && { 'Content-Type': body instanceof Blob ? COLUMN_RECORDS_CONTENT_TYPE : 'application/json' }),
          },
          body: body instanceof Blob ? body : body && JSON.stringify(body),
          cache: 'no-store',
          redirect: token ? 'manual' : 'follow',
          signal: signal ? AbortSignal.any([signal, controller.signal]) : controller.signal,
        }),
      );
      const { ok, status } = response;
      const contentType = response.headers.get('Content-Type') ?? '';
      if (!ok || !contentType.includes(expectedType)) {
        const { detail } = createResponseFailure(status, contentType, await awaitNetwork(response.text()));
        throw new HistoryRequestError(detail, status);
      }
      const reader = response.body?.getReader();
      while (reader) {
        const { done, value } = await awaitNetwork(reader.read());
        if (done) return;
        yield value;
      }
    } finally {
      controller.abort();
    }
  }
}
