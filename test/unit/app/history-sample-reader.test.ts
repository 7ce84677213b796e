import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { PrefetchingArchive } from '../../../src/app/sources/history/prefetching-archive';
import { SampleReader } from '../../../src/app/sources/history/sample-reader';
import { PacketBuilder, unpackPacket } from '../../../src/app/sources/shared/packet-builder';
import { SilenceTracker } from '../../../src/client/silence-tracker';
import { IntervalSet } from '../../../src/time/interval-set';
import { MINUTE_US, MS_US, SECOND_US } from '../../../src/time/units';
import { getFuzzOptions } from '../../support/fuzz';

const START_US = 1_800_000_000 * SECOND_US;
const JITTER_MS = 15;
const createQuery = (fromUs) => ({ vehicle: 'car', names: ['speed'], span: { fromUs, toUs: fromUs + 1 } });

/** Each period has a silence before it, and a step of the car's clock. A sample's value is its index. */
function createBlock(periods) {
  const block = { name: 'speed', carUs: [], ingestUs: [], values: [] };
  let [timeUs, clockUs] = [START_US, 0];
  for (const { seconds, silenceS, stepS } of periods) {
    timeUs += silenceS * SECOND_US;
    clockUs += stepS * SECOND_US;
    for (let index = 0; index < seconds * 50; index++, timeUs += 20 * MS_US) {
      block.carUs.push(timeUs + clockUs);
      block.ingestUs.push(timeUs + ((index * 7) % JITTER_MS) * MS_US);
      block.values.push(block.values.length);
    }
  }
  return block;
}

const listSamples = (packets) =>
  packets
    .map(unpackPacket)
    .flatMap(({ signals }) =>
      signals.flatMap(({ columns: { timeUs, values, segmentIds } }) =>
        Array.from(values, (value, index) => `${value} ${timeUs[index]} ${segmentIds[index]}`),
      ),
    );

test('stored samples get the times and clock segments that they get on a live stream', async () => {
  const periodArbitrary = fc.record({
    seconds: fc.constantFrom(1, 6, 12),
    silenceS: fc.constantFrom(0, 0, 5),
    stepS: fc.constantFrom(0, -3600, -4, 30),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(periodArbitrary, { minLength: 1, maxLength: 4 }), async (periods) => {
      const { name, carUs, ingestUs, values } = createBlock(periods);
      const names = values.map(() => name);
      const builder = new PacketBuilder('car');
      builder.addBatch({ vehicle: 'car', origin: 'live', names, carUs, ingestUs, values });
      builder.clock.advanceTime(MINUTE_US);
      const [carColumn, ingestColumn, valueColumn] = [carUs, ingestUs, values].map((column) =>
        Float64Array.from(column),
      );
      const blocks = [{ name, carUs: carColumn, ingestUs: ingestColumn, values: valueColumn }];
      const reader = new SampleReader({ fetchSamples: async () => ({ blocks, missingSpans: [], uncertainSpans: [] }) });
      const { packets, silentSpans } = await reader.readChunk(createQuery(0));
      expect(listSamples([...packets, ...reader.flush()]).join()).toBe(
        listSamples([builder.takePacket('live')]).join(),
      );
      const tracker = new SilenceTracker();
      tracker.addSamples(names, carUs, ingestUs, Number.POSITIVE_INFINITY);
      const listBoundsUs = (spans) =>
        new IntervalSet(spans).slice(START_US, ingestUs.at(-1)).flatMap(({ fromUs, toUs }) => [fromUs, toUs]);
      // The time of a late upload is estimated from the least delay, so it may differ by the jitter.
      const toApproximateTime = (timeUs) =>
        expect.toSatisfy((actualUs) => Math.abs(actualUs - timeUs) <= JITTER_MS * MS_US);
      const expectedBoundsUs = listBoundsUs(tracker.getSilences(Number.MAX_SAFE_INTEGER));
      expect(listBoundsUs(silentSpans)).toEqual(expectedBoundsUs.map(toApproximateTime));
    }),
    getFuzzOptions(17, 40),
  );
});

test('a prefetched chunk is used for an equal query, and cancelled by any other', async () => {
  const requests = [];
  const archive = new PrefetchingArchive({
    async fetchSamples({ span }, signal) {
      requests.push({ fromUs: span.fromUs, signal });
      return { missingSpans: [span] };
    },
  });
  const fetchChunk = async (fromUs) => {
    archive.nextQuery = createQuery(fromUs + 1);
    return (await archive.fetchSamples(createQuery(fromUs), new AbortController().signal)).missingSpans[0].fromUs;
  };
  expect([await fetchChunk(0), await fetchChunk(1), await fetchChunk(7)]).toEqual([0, 1, 7]);
  expect(requests.map(({ fromUs, signal }) => `${fromUs}${signal.aborted ? ' cancelled' : ''}`)).toEqual([
    '0',
    '1',
    '2 cancelled',
    '7',
    '8',
  ]);
});
