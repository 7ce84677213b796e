import { WebSocket } from 'ws';
import { type ClientOptions, createClient } from '../../src/client/client';
import { getSampleKey } from './mapache-model';

/** Starts the production client in Node, and records the key of each sample that it delivers. */
export function startRecordingClient(server, subscriptions, options: Partial<ClientOptions> = {}) {
  const keys = [];
  const batches = [];
  const client = createClient({
    server,
    firstWindowUs: 60e6,
    WebSocket,
    onSamples(batch) {
      batches.push(batch);
      for (const [index, name] of batch.names.entries())
        keys.push(getSampleKey(batch.vehicle, name, batch.carUs[index]));
    },
    ...options,
  });
  client.subscribe(subscriptions);
  const spans = (kind) =>
    client.getCoverage().flatMap((coverage) => coverage.spans.filter((span) => span.kind === kind));
  return { client, keys, batches, spans };
}
