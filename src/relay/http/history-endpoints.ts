import { isDeepStrictEqual } from 'node:util';
import { ColumnRecordEncoder } from '../../protocol/column-records';
import {
  COLUMN_RECORDS_CONTENT_TYPE,
  encodeHistoryRecord,
  type HistoryQuery,
  type HistoryRecord,
  MAX_SUMMARY_BUCKETS,
} from '../../protocol/history';
import { IntervalSet } from '../../time/interval-set';
import { SECOND_US } from '../../time/units';
import type { HistoryArchive } from '../history/history-archive';
import { parseCountParameter, parseHistoryQuery } from './history-request';
import { HttpError } from './http-error';
import { sendJson } from './responses';
import type { RequestContext } from './route';
import { sendStreamBody } from './stream-body';

const DEFAULT_BUCKET_COUNT = 1_000;
/** A bucket of at least this width is widened to a second, since stored summaries are far faster than raw samples. */
const MIN_WIDENED_BUCKET_US = 0.4 * SECOND_US;
/** Divided by the number of reads in progress, so that their memory grows only with the logarithm of that number. */
const WINDOW_SAMPLE_BUDGET = 1_000_000;

async function* encodeRecords(records: AsyncIterable<HistoryRecord>): AsyncGenerator<Uint8Array> {
  const encoder = new ColumnRecordEncoder();
  for await (const record of records) yield encodeHistoryRecord(encoder, record);
}

/** The handlers of the requests that read a range of the archive for the page. */
export class HistoryEndpoints {
  #readCount = 0;

  constructor(
    private readonly archive: HistoryArchive,
    private readonly getNowUs: () => number,
    private readonly maxReads: number,
  ) {}

  async handleSignalsRequest({ query, response }: RequestContext): Promise<void> {
    const historyQuery = parseHistoryQuery(query, this.getNowUs(), this.archive);
    await this.#limitReads(async () => sendJson(response, 200, await this.archive.listSignals(historyQuery)));
  }

  handleSummariesRequest(context: RequestContext): Promise<void> {
    const { archive } = this;
    const bucketCount = parseCountParameter(context.query, 'buckets', MAX_SUMMARY_BUCKETS) ?? DEFAULT_BUCKET_COUNT;
    return this.#sendRecords(context, async function* (query) {
      const exactBucketUs = Math.ceil((query.toUs - query.fromUs) / bucketCount);
      const bucketUs = exactBucketUs < MIN_WIDENED_BUCKET_US ? exactBucketUs : Math.max(exactBucketUs, SECOND_US);
      for await (const summary of archive.readSummaries(query, bucketUs)) yield { type: 'summary', ...summary };
    });
  }

  handleSamplesRequest(context: RequestContext): Promise<void> {
    const { archive } = this;
    const maxWindowSamples = Math.ceil(WINDOW_SAMPLE_BUDGET / Math.max(1, this.#readCount));
    return this.#sendRecords(context, async function* (query) {
      for await (const { blocks } of archive.readSamples(query, maxWindowSamples))
        for (const block of blocks) yield { type: 'samples', ...block };
    });
  }

  /** Sends the records of the part of the range that can be confirmed, and then that range. */
  async #sendRecords(
    context: RequestContext,
    readRecords: (query: HistoryQuery) => AsyncIterable<HistoryRecord>,
  ): Promise<void> {
    const { archive } = this;
    const query = parseHistoryQuery(context.query, this.getNowUs(), archive);
    await this.#limitReads(async () => {
      const initialRange = await archive.confirmRange(query.vehicle, query);
      const { fromUs, toUs } = initialRange;
      async function* generateRecords(): AsyncGenerator<HistoryRecord> {
        if (fromUs < toUs) yield* readRecords({ ...query, fromUs, toUs });
        // Part of the range may have been deleted during the read, or imported too late for it.
        const range = await archive.confirmRange(query.vehicle, { ...query, fromUs, toUs });
        const missing = new IntervalSet([...initialRange.missing, ...range.missing]).slice();
        const imported = range.imported?.filter((span) =>
          initialRange.imported?.some((initialSpan) => isDeepStrictEqual(initialSpan, span)),
        );
        yield { type: 'range', ...range, missing, imported };
      }
      await sendStreamBody(context, { 'Content-Type': COLUMN_RECORDS_CONTENT_TYPE }, encodeRecords(generateRecords()));
    });
  }

  async #limitReads(read: () => Promise<void>): Promise<void> {
    if (this.#readCount >= this.maxReads)
      throw new HttpError(503, `${this.maxReads} history requests are in progress (--max-replays). Try again`);
    this.#readCount++;
    try {
      await read();
    } finally {
      this.#readCount--;
    }
  }
}
