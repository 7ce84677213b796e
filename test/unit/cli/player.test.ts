import { expect, test } from 'vitest';
import { Player } from '../../../src/cli/player';
import { INGEST_TOLERANCE_US } from '../../../src/series/sample-identity';

test('a player that is behind keeps each batch short enough for clients to drop it if it is sent again', async () => {
  const carUs = Float64Array.from({ length: 100 }, (_, index) => 1e9 + index * 100_000);
  const vehicle = { id: 'kart', lapMarksUs: [], signals: [{ name: 'speed', carUs, values: carUs }] };
  let nowUs = 1.8e15;
  const clock = () => {
    nowUs += 60e6;
    return nowUs;
  };
  const batches = [];
  const publisher = {
    publish: async (signals) => void batches.push(signals.map(({ timestamp }) => timestamp)),
    publishDescription: async () => {},
  };
  await new Player([vehicle], { speed: 1, skipNaN: false, clock }).play(publisher, new AbortController().signal);
  expect(batches.flat()).toEqual([...carUs]);
  expect(batches.filter((batch) => batch.at(-1) - batch[0] > INGEST_TOLERANCE_US)).toEqual([]);
});
