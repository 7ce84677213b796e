import type { MapacheHistoryClient } from '../../../client/servers/mapache/mapache-history-client';
import type { SignalRows } from '../../../client/servers/mapache/queries';
import { QueryError } from '../../../client/servers/mapache/query-runner';
import { escapeSignalName } from '../../../protocol/glob';
import type { SampleBlock } from '../../../protocol/history';
import { shiftSpan } from '../../../time/span';
import type { Archive } from './archive';

/** Adds what would enable the query service to an error that says it is absent or has refused. */
function explainQueryError(error: unknown): never {
  if (error instanceof QueryError && error.isUnauthorized)
    throw new Error("Mapache's query service needs a valid token. Enter one under Connection");
  if (error instanceof QueryError && error.isServiceAbsent)
    throw new Error("Mapache's query service is not at the server's address. Add ?history= with its address");
  throw error;
}

/** Mapache's database, which has only the car's clock. `delaysUs` has the shared axis minus that clock, by vehicle. */
export function createMapacheArchive(client: MapacheHistoryClient, delaysUs: ReadonlyMap<string, number>): Archive {
  return {
    async describeRange(vehicle, span, signal) {
      const carSpan = shiftSpan(span, -(delaysUs.get(vehicle) ?? 0));
      const signals = await client.fetchSignals(vehicle, carSpan, signal).catch(explainQueryError);
      return { signals: signals.map(({ name, count }) => ({ name, sampleCount: count })), description: undefined };
    },
    async fetchSamples({ vehicle, names, span }, signal) {
      const delayUs = delaysUs.get(vehicle) ?? 0;
      const blocks: SampleBlock[] = [];
      const onRows = ({ name, carUs, values }: SignalRows) =>
        blocks.push({
          name,
          carUs: Float64Array.from(carUs),
          ingestUs: Float64Array.from(carUs, (atUs) => atUs + delayUs),
          values: Float64Array.from(values),
        });
      const query = { vehicle, patterns: names.map(escapeSignalName), span: shiftSpan(span, -delayUs) };
      await client.fetchSamples(query, { onRows }, signal).catch(explainQueryError);
      return { blocks, missingSpans: [], uncertainSpans: [] };
    },
  };
}
