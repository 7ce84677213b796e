/** Sends the same batches of samples to each store. */
import { serialize } from 'node:v8';

const BATCH_LINES = 20_000;
const escapeKey = (text) => text.replace(/[,= \\"]/g, '\\$&');
const isSameLine = (sample, previous) => sample.carUs === previous.carUs && sample.vehicle === previous.vehicle;

function* splitIntoBatches(samples) {
  let batch = [];
  let lineCount = 0;
  for (const sample of samples) {
    if (batch.length > 0 && !isSameLine(sample, batch.at(-1)) && ++lineCount % BATCH_LINES === 0) {
      yield batch;
      batch = [];
    }
    batch.push(sample);
  }
  yield batch;
}

/** Returns InfluxDB's line protocol. Consecutive samples with one vehicle and time share a line, which peers prefer. */
export function encodeLines(batch) {
  const keysByName = new Map();
  const getKey = (name) => keysByName.getOrInsertComputed(name, escapeKey);
  const lines = [];
  for (let index = 0; index < batch.length;) {
    const first = batch[index];
    let line = `s,vehicle=${getKey(first.vehicle)} ${getKey(first.name)}=${first.value}`;
    while (++index < batch.length && isSameLine(batch[index], first))
      line += `,${getKey(batch[index].name)}=${batch[index].value}`;
    lines.push(`${line} ${first.carUs}`);
  }
  return Buffer.from(lines.join('\n'));
}

/** Returns `{ texts, rows }`, which need no parsing. A row is the indexes of a vehicle and a name, both times and a value. */
export function encodeRows(batch) {
  const indexesByText = new Map();
  const getIndex = (text) => indexesByText.getOrInsert(text, indexesByText.size);
  const rows = new Float64Array(5 * batch.length);
  let offset = 0;
  for (const { vehicle, name, carUs, ingestUs, value } of batch) {
    rows[offset++] = getIndex(vehicle);
    rows[offset++] = getIndex(name);
    rows[offset++] = carUs;
    rows[offset++] = ingestUs;
    rows[offset++] = value;
  }
  return serialize({ texts: [...indexesByText.keys()], rows });
}

/** Posts `samples` to each of `stores`, encoded by its `encodeBatch`. */
export async function writeSamples(stores, samples) {
  let pendingPosts = null;
  for (const batch of splitIntoBatches(samples)) {
    const bodies = new Map();
    for (const { encodeBatch } of stores) bodies.getOrInsertComputed(encodeBatch, () => encodeBatch(batch));
    await pendingPosts;
    pendingPosts = Promise.all(stores.map((store) => store.postBatch(bodies.get(store.encodeBatch))));
  }
  await pendingPosts;
}
