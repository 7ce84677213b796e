import { expect, it } from 'vitest';
import { DuplicateFilter } from '../../../src/client/duplicate-filter';
import { collectGarbage } from '../../support/gc';

function measureHeapBytes() {
  collectGarbage();
  return process.memoryUsage().heapUsed;
}

it('stores a sample in under 36 bytes, even while backfills search older samples', () => {
  const [startUs, count] = [1.8e15, 1_000_000];
  const filter = new DuplicateFilter({ hasReplicas: false });
  const initialBytes = measureHeapBytes();
  for (let index = 0; index < count; index++) {
    const timeUs = startUs + index * 1000;
    if (index % 10 === 0) filter.isDuplicate('backfill', startUs + index * 500, startUs, -1);
    if (!filter.isDuplicate('live', timeUs, timeUs, index / 3)) filter.add(timeUs, timeUs, index / 3, timeUs);
  }
  expect((measureHeapBytes() - initialBytes) / count).toBeLessThan(36);
  expect(filter.isDuplicate('backfill', startUs, startUs, 0)).toBe(true);
});
