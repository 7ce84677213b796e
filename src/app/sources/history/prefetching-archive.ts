import { isEqual } from '../../../util/equality';
import type { Archive, SampleResponse, SignalQuery } from './archive';

interface Prefetch {
  query: SignalQuery;
  result: Promise<[PromiseSettledResult<SampleResponse>]>;
  controller: AbortController;
}

/** Requests the next chunk as soon as one has arrived, so that the server reads it while the page processes this one. */
export class PrefetchingArchive implements Pick<Archive, 'fetchSamples'> {
  /** The query that is expected after the next call of `fetchSamples`, if any. */
  nextQuery: SignalQuery | undefined;
  private prefetch: Prefetch | undefined;

  constructor(private readonly archive: Pick<Archive, 'fetchSamples'>) {}

  async fetchSamples(query: SignalQuery, signal: AbortSignal): Promise<SampleResponse> {
    const { prefetch, nextQuery } = this;
    this.prefetch = undefined;
    const [result] = prefetch && isEqual(prefetch.query, query) ? await prefetch.result : [];
    if (!result) prefetch?.controller.abort();
    // A prefetch that has failed is repeated, since that may have been long ago.
    const response = result?.status === 'fulfilled' ? result.value : await this.archive.fetchSamples(query, signal);
    if (nextQuery) {
      const controller = new AbortController();
      const nextResult = Promise.allSettled([this.archive.fetchSamples(nextQuery, controller.signal)]);
      this.prefetch = { query: nextQuery, result: nextResult, controller };
    }
    return response;
  }
}
