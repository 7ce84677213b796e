import * as fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import type { RecordChange } from '../../../src/relay/history/history-archive';
import { RunService } from '../../../src/relay/runs/run-service';
import { IntervalSet } from '../../../src/time/interval-set';
import { getFuzzOptions } from '../../support/fuzz';

const START_US = Date.UTC(2027, 4, 1, 9) * 1000;
const toUs = (seconds: number) => START_US + Math.round(seconds * 1e6);
const toSeconds = (timeUs: number) => (timeUs - START_US) / 1e6;

/** A service with a 60 s run gap, on an archive that has only active spans and records. */
function createFixture(records = new Map<string, RecordChange>(), activeSpans = new IntervalSet()) {
  let nowS = 0;
  const archive = {
    getStatus: () => ({ vehicles: [{ id: 'car' }] }),
    listActiveSpans: async (vehicle) => (vehicle === 'car' ? activeSpans.slice() : []),
    deleteRange: async (_vehicle, span) => activeSpans.delete(span),
    listRecords: async () => [...records.values()].map(({ id, record }) => ({ id, ...structuredClone(record) })),
    async writeRecords(changes) {
      for (const change of changes) change.record ? records.set(change.id, change) : records.delete(change.id);
    },
  };
  const logger = { warnThrottled: vi.fn() };
  const service = new RunService({ archive, gapUs: 60e6, getNowUs: () => toUs(nowS), logger });
  const listRuns = async (query = {}) => (await service.listRuns(query)).runs.toReversed();
  return {
    service,
    archive,
    records,
    activeSpans,
    listRuns,
    send(durationS: number) {
      activeSpans.add({ fromUs: toUs(nowS), toUs: toUs(nowS + durationS) });
      nowS += durationS;
    },
    skip(durationS: number) {
      nowS += durationS;
    },
    listSpans: async () => (await listRuns()).map((run) => [toSeconds(run.fromUs), toSeconds(run.toUs)]),
    listProtectedSpans: () =>
      [...records.values()].flatMap(({ protectedRange: range }) =>
        range ? [[toSeconds(range.fromUs), toSeconds(range.toUs)]] : [],
      ),
  };
}

function createThreeRuns() {
  const fixture = createFixture();
  for (let index = 0; index < 3; index++) {
    fixture.send(100);
    fixture.skip(100);
  }
  return { ...fixture, ids: ['car-20270501T090000Z', 'car-20270501T090320Z', 'car-20270501T090640Z'] };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

describe('runs', () => {
  it('split at a silence of the run gap, and not at a shorter one', async () => {
    const { send, skip, listSpans, listRuns } = createFixture();
    for (const silenceS of [59.9, 60, 59]) {
      send(10);
      skip(silenceS);
    }
    expect(await listSpans()).toEqual([
      [0, 79.9],
      [139.9, 149.9],
    ]);
    expect((await listRuns()).map(({ isOpen }) => isOpen)).toEqual([false, true]);
    skip(1);
    expect((await listRuns()).map(({ isOpen }) => isOpen)).toEqual([false, false]);
  });

  it('start on request while the car sends, once for a repeated request', async () => {
    const { service, send, listSpans } = createFixture();
    send(10.5);
    const run = await service.startRun('car', { driver: 'A' });
    expect(await service.startRun('car', { name: 'Skid pad' })).toEqual({ ...run, name: 'Skid pad' });
    send(5);
    expect(await listSpans()).toEqual([
      [0, 10],
      [10, 15.5],
    ]);
  });

  it('wait for the first sample if started while the car is off', async () => {
    const { service, send, skip, listRuns } = createFixture();
    const { id } = await service.startRun('car', { name: 'First' });
    skip(3_600);
    await vi.advanceTimersByTimeAsync(10_000);
    send(10);
    expect(await listRuns()).toMatchObject([{ id, name: 'First', fromUs: toUs(3_600), toUs: toUs(3_610) }]);
  });

  it('are protected while they have a name, up to their end', async () => {
    const { service, send, skip, listProtectedSpans } = createFixture();
    send(10);
    const id = 'car-20270501T090000Z';
    await service.updateRun(id, { driver: 'A', bestLapUs: 5e6 });
    expect(listProtectedSpans()).toEqual([]);
    await service.updateRun(id, { name: 'Baseline' });
    expect(listProtectedSpans()).toEqual([[0, Number.POSITIVE_INFINITY]]);
    send(20);
    skip(60);
    send(5);
    await vi.advanceTimersByTimeAsync(10_000);
    expect(listProtectedSpans()).toEqual([[0, 30]]);
    expect(await service.updateRun(id, { name: '', bestLapUs: null })).toMatchObject({
      driver: 'A',
      bestLapUs: undefined,
    });
    expect(listProtectedSpans()).toEqual([]);
  });

  it('merge with all their text, and keep their ids valid except for deleting', async () => {
    const { service, ids, listSpans, listProtectedSpans, records, activeSpans } = createThreeRuns();
    await service.updateRun(ids[0], { driver: 'A', setupNotes: 'Soft', bestLapUs: 30e6 });
    await service.updateRun(ids[1], { name: 'Endurance', driver: 'B', setupNotes: 'Soft', bestLapUs: 29e6 });
    await expect(service.mergeRuns([ids[0], ids[2]])).rejects.toThrow('only consecutive runs');
    await expect(service.mergeRuns([ids[0], 'van-20270501T090320Z'])).rejects.toThrow('one vehicle');
    const merged = await service.mergeRuns([ids[1], ids[0]]);
    expect(merged).toMatchObject({
      id: ids[0],
      name: 'Endurance',
      driver: 'A, B',
      setupNotes: 'Soft',
      bestLapUs: 29e6,
    });
    expect(listProtectedSpans()).toEqual([[0, 300]]);
    expect(await service.getRun(ids[1])).toEqual(merged);
    await expect(service.deleteRun(ids[1])).rejects.toMatchObject({ reason: 'not_found' });
    expect(await listSpans()).toHaveLength(2);
    expect(await createFixture(records, activeSpans).service.getRun(ids[0])).toEqual(merged);
  });

  it('are not merged if text would be cut', async () => {
    const { service, ids, listSpans } = createThreeRuns();
    await service.updateRun(ids[0], { name: 'a'.repeat(100) });
    await service.updateRun(ids[1], { name: 'b'.repeat(100) });
    await expect(service.mergeRuns(ids)).rejects.toThrow('the merged name would be longer than 120');
    expect(await listSpans()).toHaveLength(3);
  });

  it("do not resolve a deleted run's id to its neighbour", async () => {
    const { service, send, listSpans } = createFixture();
    send(10);
    const { id } = await service.startRun('car', {});
    send(10);
    await service.deleteRun(id);
    send(10);
    await expect(service.updateRun(id, { name: 'Wrong' })).rejects.toMatchObject({ reason: 'not_found' });
    expect(await listSpans()).toEqual([
      [0, 10],
      [20, 30],
    ]);
  });

  it('resolve the id of a replica whose first sample arrived in the adjacent second', async () => {
    const { service, ids } = createThreeRuns();
    for (const id of ['car-20270501T090319Z', 'car-20270501T090321Z'])
      expect((await service.getRun(id)).id).toBe(ids[1]);
  });

  it('are found by words, range and vehicle', async () => {
    const { service, ids, listRuns } = createThreeRuns();
    await service.updateRun(ids[1], { venue: 'Nürburgring', comment: 'Wet (cold)' });
    const findIds = async (query) => (await listRuns(query)).map(({ id }) => id);
    expect(await findIds({ search: '(COLD nurburg' })).toEqual([ids[1]]);
    expect(await findIds({ search: 'wet dry' })).toEqual([]);
    expect(await findIds({ fromUs: toUs(100), toUs: toUs(400) })).toEqual([ids[1]]);
    expect(await findIds({ vehicle: 'van' })).toEqual([]);
    expect(await service.listRuns({ limit: 1 })).toMatchObject({ runs: [{ id: ids[2] }], totalCount: 3 });
  });

  it('outlive their evicted samples only if they have text', async () => {
    const { service, ids, activeSpans, listRuns } = createThreeRuns();
    await service.updateRun(ids[0], { setupNotes: 'Soft' });
    await service.updateRun(ids[1], { bestLapUs: 30e6 });
    activeSpans.delete({ fromUs: 0, toUs: toUs(350) });
    expect((await listRuns()).map(({ id }) => id)).toEqual([ids[0], ids[2]]);
  });

  it('are unchanged by a failed write, and never overwrite a newer version', async () => {
    const { service, archive, records, ids } = createThreeRuns();
    records.set(ids[1], { kind: 'run', id: ids[1], record: { version: 2, value: {} } });
    await expect(service.updateRun(ids[1], { name: 'A' })).rejects.toThrow('from a newer version');
    vi.spyOn(archive, 'writeRecords').mockRejectedValueOnce(new Error('disk full'));
    await expect(service.updateRun(ids[0], { name: 'A' })).rejects.toThrow('disk full');
    expect(await service.updateRun(ids[0], { driver: 'B' })).toMatchObject({ name: '', driver: 'B' });
  });

  it('contain each sample once, have distinct ids, and stay protected through any sequence of changes', async () => {
    const stepArbitrary = fc.tuple(
      fc.constantFrom('send', 'send', 'skip', 'start', 'name', 'merge', 'delete', 'finalize'),
      fc.constantFrom(0.2, 0.9, 1, 7, 59.5, 60, 300),
      fc.nat(20),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(stepArbitrary, { maxLength: 30, size: 'max' }), async (steps) => {
        const { service, send, skip, listRuns, activeSpans, records } = createFixture();
        let runs = [];
        for (const [action, durationS, index] of steps) {
          const [run, nextRun] = runs.slice(index % runs.length);
          if (action === 'send') send(durationS);
          else if (action === 'skip') skip(durationS);
          else if (action === 'start') await service.startRun('car', {});
          else if (action === 'finalize') await vi.advanceTimersByTimeAsync(10_000);
          else if (action === 'name' && run) await service.updateRun(run.id, { name: 'Named' });
          else if (action === 'merge' && nextRun) await service.mergeRuns([run.id, nextRun.id]);
          else if (action === 'delete' && run) await service.deleteRun(run.id);
          runs = await listRuns();
          expect(new Set(runs.map(({ id }) => id)).size).toBe(runs.length);
          const runSpans = runs.flatMap((listed) => activeSpans.slice(listed.fromUs, listed.toUs));
          expect(new IntervalSet(runSpans).slice()).toEqual(activeSpans.slice());
          expect(runSpans.filter((span, spanIndex) => span.fromUs < runSpans[spanIndex - 1]?.toUs)).toEqual([]);
          for (const named of runs.filter(({ name }) => name)) {
            const range = records.get(named.id).protectedRange;
            expect([range.fromUs <= named.fromUs, range.toUs >= named.toUs]).toEqual([true, true]);
          }
        }
        service.close();
      }),
      getFuzzOptions(1, 200),
    );
  });
});
