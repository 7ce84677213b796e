import { once } from 'node:events';
import type { OutgoingHttpHeaders } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import type { Worker } from 'node:worker_threads';
import type { ExportFormat, HistoryQuery } from '../../../protocol/history';
import type { ConfirmedRange } from '../../../protocol/messages';
import { formatTimeUs } from '../../../protocol/signal';
import { subtractSpans } from '../../../time/interval-set';
import type { Span } from '../../../time/span';
import type { HistoryArchive } from '../../history/history-archive';
import { formatRunId } from '../../runs/run-id';
import type { RunService } from '../../runs/run-service';
import { startWorker } from '../../start-worker';
import { parseHistoryQuery, parsePatternsParameter } from '../history-request';
import { HttpError } from '../http-error';
import type { RequestContext } from '../route';
import { sendStreamBody } from '../stream-body';
import type { ExportWorkerRequest } from './export-worker';

/** Each export has a thread, and takes about 100 MiB. */
const MAX_CONCURRENT_EXPORTS = 4;
const WINDOW_SAMPLE_COUNT = 500_000;
/** How long an export that ends at the present waits for the relay to confirm that time. */
const CONFIRMATION_TIMEOUT_MS = 3_000;
const CONFIRMATION_POLL_MS = 100;
const MAX_HEADER_SPANS = 40;
const PARAMETER_NAMES = ['vehicle_id', 'signals', 'since', 'until', 'run', 'format', 'token'];
const CONTENT_TYPES = { csv: 'text/csv; charset=utf-8', parquet: 'application/vnd.apache.parquet' } as const;

const formatSpan = ({ fromUs, toUs }: Span): string => `${formatTimeUs(fromUs)}/${formatTimeUs(toUs)}`;

function parseFormat(query: URLSearchParams): ExportFormat {
  const format = query.get('format') ?? 'csv';
  if (format === 'csv' || format === 'parquet') return format;
  throw new HttpError(400, 'format must be csv or parquet');
}

function createHeaders(vehicle: string, range: ConfirmedRange, format: ExportFormat): OutgoingHttpHeaders {
  const fileName = `${formatRunId(vehicle, range.fromUs).replace(/[^\w-]/g, '_')}.${format}`;
  const { missing } = range;
  const missingTexts = missing.slice(0, MAX_HEADER_SPANS).map(formatSpan);
  if (missing.length > MAX_HEADER_SPANS) missingTexts.push(`${missing.length - MAX_HEADER_SPANS} more`);
  return {
    'Content-Type': CONTENT_TYPES[format],
    'Content-Disposition': `attachment; filename="${fileName}"`,
    'Pitwall-Range': formatSpan(range),
    'Pitwall-Missing': missingTexts.join(', ') || 'none',
    'Access-Control-Expose-Headers': 'Content-Disposition, Pitwall-Range, Pitwall-Missing',
  };
}

/** Sends `request` to `worker`, and yields its output one chunk at a time. */
async function* readWorkerOutput(worker: Worker, request: ExportWorkerRequest): AsyncGenerator<Uint8Array> {
  for (worker.postMessage(request); ; worker.postMessage({ type: 'next' } satisfies ExportWorkerRequest)) {
    const [chunk] = (await once(worker, 'message')) as [Uint8Array | undefined];
    if (!chunk) return;
    yield chunk;
  }
}

/** The handler of `/live/export`. */
export class ExportEndpoint {
  #exportCount = 0;

  constructor(
    private readonly archive: HistoryArchive,
    private readonly runService: RunService,
    private readonly getNowUs: () => number,
  ) {}

  async handleRequest(context: RequestContext): Promise<void> {
    const format = parseFormat(context.query);
    const query = await this.#parseQuery(context.query);
    if (this.#exportCount >= MAX_CONCURRENT_EXPORTS)
      throw new HttpError(503, `${MAX_CONCURRENT_EXPORTS} exports are in progress. Try again when one has finished`);
    this.#exportCount++;
    try {
      const range = await this.#waitForConfirmation(query);
      const confirmedQuery = { ...query, fromUs: range.fromUs, toUs: range.toUs };
      const { signals, description } = await this.archive.listSignals(confirmedQuery);
      // An empty file would hide a mistyped name.
      if (signals.length === 0) throw this.#createNoSamplesError(query);
      const unitsByName = new Map(description?.signals?.map(({ name, unit }) => [name, unit]));
      const chunks = this.#encodeFile(confirmedQuery, range, unitsByName, format);
      await sendStreamBody(context, createHeaders(query.vehicle, range, format), chunks, format === 'csv');
    } finally {
      this.#exportCount--;
    }
  }

  async #parseQuery(query: URLSearchParams): Promise<HistoryQuery> {
    // A mistyped `since` would otherwise export the entire history.
    const unknownName = query.keys().find((name) => !PARAMETER_NAMES.includes(name));
    if (unknownName !== undefined) {
      const name = JSON.stringify(unknownName.slice(0, 100));
      throw new HttpError(400, `${name} is not a parameter. Use ${PARAMETER_NAMES.join(', ')}`);
    }
    const runId = query.get('run');
    if (runId === null) return parseHistoryQuery(query, this.getNowUs(), this.archive);
    if (['vehicle_id', 'since', 'until'].some((name) => query.has(name)))
      throw new HttpError(400, 'run replaces vehicle_id, since and until');
    const { vehicle, fromUs, toUs } = await this.runService.getRun(runId);
    return { vehicle, fromUs, toUs, patterns: parsePatternsParameter(query) };
  }

  async #waitForConfirmation(query: HistoryQuery): Promise<ConfirmedRange> {
    const deadlineMs = performance.now() + CONFIRMATION_TIMEOUT_MS;
    for (; ; await setTimeout(CONFIRMATION_POLL_MS)) {
      const { imported: _imported, ...range } = await this.archive.confirmRange(query.vehicle, query);
      if (range.toUs >= query.toUs) return range;
      if (performance.now() > deadlineMs)
        throw new HttpError(503, `the relay has not confirmed the time after ${formatTimeUs(range.toUs)}. Try again`);
    }
  }

  #createNoSamplesError(query: HistoryQuery): HttpError {
    const { vehicles } = this.archive.getStatus();
    const storedSpan = vehicles.find(({ id }) => id === query.vehicle);
    const hint = storedSpan
      ? `Its history is ${formatSpan(storedSpan)}`
      : `The vehicles with history are: ${vehicles.map(({ id }) => id).join(', ') || 'none'}`;
    return new HttpError(404, `${query.vehicle} has no samples of these signals in ${formatSpan(query)}. ${hint}`);
  }

  async *#encodeFile(
    query: HistoryQuery,
    range: ConfirmedRange,
    unitsByName: ReadonlyMap<string, string | undefined>,
    format: ExportFormat,
  ): AsyncGenerator<Uint8Array> {
    const { vehicle } = query;
    const worker = startWorker('export', { workerData: format });
    try {
      // The thread runs only while a reply is awaited, so that is where each of its errors is thrown.
      yield* readWorkerOutput(worker, { type: 'write', signals: [] });
      for await (const { blocks } of this.archive.readSamples(query, WINDOW_SAMPLE_COUNT)) {
        const signals = blocks.map(({ name, carUs, values }) => ({
          vehicle,
          name,
          unit: unitsByName.get(name),
          carUs,
          values,
        }));
        yield* readWorkerOutput(worker, { type: 'write', signals });
      }
      const { missing } = await this.archive.confirmRange(vehicle, query);
      if (missing.some((span) => subtractSpans(span, range.missing).length > 0))
        throw new Error(`samples of ${vehicle} were deleted during their export`);
      yield* readWorkerOutput(worker, { type: 'finish', metadata: { range } });
    } finally {
      await worker.terminate();
    }
  }
}
