/** An `Archive` over samples in memory, and a history session that reads it without a worker. */
import { onTestFinished, vi } from 'vitest';
import { createHistorySession } from '../../src/app/sources/history/history-data-source';
import { SampleReader } from '../../src/app/sources/history/sample-reader';
import { fillBetweenSamples } from '../../src/series/summary';

export interface StoredSample {
  carUs: number;
  ingestUs: number;
  value: number;
}

function summarize(samples: StoredSample[], { fromUs, toUs }, bucketCount: number) {
  const summary = {
    fromUs,
    bucketUs: Math.ceil((toUs - fromUs) / bucketCount),
    min: new Float64Array(bucketCount).fill(Number.POSITIVE_INFINITY),
    max: new Float64Array(bucketCount).fill(Number.NEGATIVE_INFINITY),
    counts: new Float64Array(bucketCount),
  };
  for (const { ingestUs, value } of samples) {
    const index = Math.floor((ingestUs - fromUs) / summary.bucketUs);
    summary.min[index] = Math.min(summary.min[index], value);
    summary.max[index] = Math.max(summary.max[index], value);
    summary.counts[index]++;
  }
  fillBetweenSamples(summary);
  return summary;
}

/** `signals` has each signal's samples in ingest order. `beforeSamples` may delay or fail a request for raw samples. */
export function createMemoryArchive(signals: Record<string, StoredSample[]>, missingSpans = []) {
  const select = (name, { fromUs, toUs }) =>
    signals[name].filter(({ ingestUs }) => ingestUs >= fromUs && ingestUs < toUs);
  const archive = {
    sampleQueries: [],
    beforeSamples: async () => {},
    describeRange: async (_vehicle, span) => ({
      signals: Object.keys(signals)
        .map((name) => ({ name, sampleCount: select(name, span).length }))
        .filter(({ sampleCount }) => sampleCount > 0),
      description: undefined,
    }),
    fetchSummaries: async ({ names, span }, bucketCount) => ({
      summaries: new Map(names.map((name) => [name, summarize(select(name, span), span, bucketCount)])),
      missingSpans,
    }),
    async fetchSamples(query) {
      await archive.beforeSamples();
      archive.sampleQueries.push(query);
      const blocks = query.names.map((name) => {
        const samples = select(name, query.span);
        const getColumn = (key) => Float64Array.from(samples, (sample) => sample[key]);
        return { name, carUs: getColumn('carUs'), ingestUs: getColumn('ingestUs'), values: getColumn('value') };
      });
      return { blocks, missingSpans, uncertainSpans: [] };
    },
  };
  return archive;
}

/** Opens `range` of the vehicle `car`, with fake timers. `settle` runs them until the session has loaded what it needs. */
export async function openArchive(archive, range, options = {}) {
  vi.useFakeTimers();
  const session = await createHistorySession(
    {
      name: 'car',
      vehicles: ['car'],
      range,
      windowUs: 60e6,
      archive,
      createReader: () => new SampleReader(archive),
      ...options,
    },
    new AbortController().signal,
  );
  onTestFinished(() => {
    session.close();
    vi.useRealTimers();
  });
  const vehicle = session.telemetry.getState().vehicles.get('car');
  return {
    session,
    vehicle,
    getState: session.source.loader.state.getState,
    settle: () => vi.advanceTimersByTimeAsync(200),
  };
}
