import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { MemoryHistoryStore } from '../../../src/relay/history/memory-history-store';
import { IngestWatermark } from '../../../src/relay/ingest/ingest-watermark';
import { DEFAULT_LIMITS } from '../../../src/relay/limits';

function createWatermark() {
  const history = new MemoryHistoryStore(DEFAULT_LIMITS);
  return { history, watermark: new IngestWatermark(history) };
}

const containsTime = (timeUs) => (span) => span.fromUs <= timeUs && timeUs < span.toUs;

test('for any sequence of samples and outages, a confirmed range contains no lost sample and gains no new one', async () => {
  const stepArbitrary = fc.record({
    action: fc.constantFrom(
      'sample',
      'sample',
      'roundTrip',
      'heartbeat',
      'heartbeat',
      'disconnect',
      'connect',
      'connect',
      'evict',
    ),
    waitUs: fc.nat(300_000),
    skewUs: fc.integer({ min: -400_000, max: 100_000 }),
  });
  await fc.assert(
    fc.property(fc.array(stepArbitrary, { maxLength: 80, size: 'max' }), (steps) => {
      const { history, watermark } = createWatermark();
      // A replica that never loses its broker gives the ingest time of each lost sample.
      const connectedReplica = createWatermark().watermark;
      const lostUs = [];
      let nowUs = 1_000_000;
      let confirmedToUs = 0;
      for (const { action, waitUs, skewUs } of steps) {
        nowUs += waitUs + 1;
        if (action === 'connect') watermark.handleSubscribed(nowUs);
        if (action === 'disconnect') watermark.handleDisconnected();
        if (action === 'evict') history.evictExpired(nowUs - 1_000_000 + DEFAULT_LIMITS.windowUs);
        if (action === 'roundTrip' && watermark.isConnected) watermark.recordRoundTrip(nowUs);
        if (action === 'heartbeat') confirmedToUs = watermark.getWatermarkUs(nowUs);
        if (action === 'sample') {
          const ingestUs = (watermark.isConnected ? watermark : connectedReplica).assignIngestTime(
            nowUs + skewUs,
            nowUs,
          );
          expect(ingestUs).toBeGreaterThanOrEqual(confirmedToUs);
          if (!watermark.isConnected) lostUs.push(ingestUs);
        }
      }
      const confirmedRange = history.confirmRange(0, confirmedToUs);
      for (const timeUs of lostUs.filter((ingestUs) => containsTime(ingestUs)(confirmedRange))) {
        expect(confirmedRange.missing.some(containsTime(timeUs))).toBe(true);
      }
    }),
    { seed: 2, numRuns: 500 },
  );
});

test('only the time before startup, outages and evicted ranges are missing', () => {
  const { history, watermark } = createWatermark();
  watermark.handleSubscribed(1_000_000);
  watermark.recordRoundTrip(5_000_000);
  watermark.handleDisconnected();
  watermark.handleSubscribed(8_000_000);
  const outage = { fromUs: 4_750_000, toUs: 8_050_000 };
  expect(history.confirmRange(0, 9_000_000).missing).toEqual([{ fromUs: 0, toUs: 1_050_000 }, outage]);
  expect(history.confirmRange(0, 9_000_000, 2_000_000).missing).toEqual([{ fromUs: 0, toUs: 2_000_000 }, outage]);
  expect(history.confirmRange(2_000_000, 4_000_000).missing).toEqual([]);
});
