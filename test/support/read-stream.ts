import { StreamReader } from '../../src/protocol/stream-reader';

/** Parses SSE `bytes` as the client does, in chunks whose lengths cycle through `sizes`. */
export function readInChunks(bytes: Uint8Array, sizes: number[]) {
  const reader = new StreamReader(true);
  const decoder = new TextDecoder();
  const events = [];
  for (let offset = 0, chunkIndex = 0; offset < bytes.length; chunkIndex++) {
    const end = offset + sizes[chunkIndex % sizes.length];
    events.push(...reader.readSse(decoder.decode(bytes.subarray(offset, end), { stream: true })));
    offset = end;
  }
  return flattenSampleEvents(events);
}

/** Expands each batch into one event per sample, so that the result does not depend on batching. */
export function flattenSampleEvents(events) {
  return events.flatMap((event) =>
    event.type === 'samples'
      ? event.names.map((name, index) => ({
          lane: event.lane,
          name,
          carUs: event.carUs[index],
          ingestUs: event.ingestUs[index],
          value: event.values[index],
          record: event.records?.[index],
        }))
      : [event],
  );
}
