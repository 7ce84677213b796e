import type { RelayHistoryClient } from '../../../client/servers/relay/history-client';
import { escapeSignalName } from '../../../protocol/glob';
import type { HistoryQuery, SampleBlock, SignalSummary } from '../../../protocol/history';
import { fillBetweenSamples, type Summary } from '../../../series/summary';
import type { Archive, SignalQuery } from './archive';

const toHistoryQuery = ({ vehicle, names, span }: SignalQuery): HistoryQuery => ({
  ...span,
  vehicle,
  patterns: names.map(escapeSignalName),
});

function toSummary({ fromUs, bucketUs, min, max, sampleCounts }: SignalSummary): Summary {
  const summary = {
    fromUs,
    bucketUs,
    min: min.map((value) => (Number.isFinite(value) ? value : Number.POSITIVE_INFINITY)),
    max: max.map((value) => (Number.isFinite(value) ? value : Number.NEGATIVE_INFINITY)),
    counts: sampleCounts,
  };
  fillBetweenSamples(summary);
  return summary;
}

/** A relay's disk history. */
export function createRelayArchive(client: RelayHistoryClient): Archive {
  return {
    async describeRange(vehicle, { fromUs, toUs }, signal) {
      const { signals, description } = await client.fetchSignals({ vehicle, fromUs, toUs }, signal);
      return { signals, description };
    },
    async fetchSummaries(query, bucketCount, signal) {
      const { summaries, range } = await client.fetchSummaries({ ...toHistoryQuery(query), bucketCount }, signal);
      return {
        summaries: new Map(summaries.map((summary) => [summary.name, toSummary(summary)])),
        missingSpans: range.missing,
        importedSpans: range.imported,
      };
    },
    async fetchSamples(query, signal) {
      const blocks: SampleBlock[] = [];
      const range = await client.fetchSamples(toHistoryQuery(query), (block) => void blocks.push(block), signal);
      if (range.toUs < query.span.toUs) throw new Error('the relay has not yet confirmed the end of the range');
      const uncertainSpans = range.uncertain?.filter(({ vehicle }) => vehicle === query.vehicle) ?? [];
      return { blocks, missingSpans: range.missing, importedSpans: range.imported, uncertainSpans };
    },
  };
}
