import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { RunService } from '../../../src/relay/runs/run-service';
import { SharedRuns } from '../../../src/relay/runs/shared-runs';
import { TeamStore } from '../../../src/relay/team/team-store';
import { IntervalSet } from '../../../src/time/interval-set';

const START_US = Date.UTC(2027, 4, 1, 9) * 1000;
const NOW_US = START_US + 1_000e6;
const IDS = ['car-20270501T090000Z', 'car-20270501T090320Z', 'car-20270501T090640Z'];

/** A replica with three runs of 100 s, whose ingest times are `skewUs` late. */
function createReplica({ skewUs = 0, token = 'token' } = {}) {
  const activeSpans = new IntervalSet();
  for (const startS of [0, 200, 400])
    activeSpans.add({ fromUs: START_US + startS * 1e6 + skewUs, toUs: START_US + (startS + 99.5) * 1e6 + skewUs });
  const records = new Map();
  const archive = {
    getStatus: () => ({ vehicles: [{ id: 'car' }] }),
    listActiveSpans: async () => activeSpans.slice(),
    deleteRange: async (_vehicle, span) => activeSpans.delete(span),
    listRecords: async () => [],
    async writeRecords(changes) {
      for (const change of changes) change.record ? records.set(change.id, change) : records.delete(change.id);
    },
  };
  const store = new TeamStore(Date.now);
  const sharedRuns = new SharedRuns(store, (text) => token + text);
  const logger = { warnThrottled: vi.fn() };
  const service = new RunService({ archive, gapUs: 60e6, getNowUs: () => NOW_US, logger, sharedRuns });
  const listRuns = async () => (await service.listRuns({})).runs.toReversed();
  const receiveFrom = (other) => store.merge('runs', [...other.store.read('runs').values()], 'replica');
  return { archive, records, store, service, listRuns, receiveFrom };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

it('shares details with their author, also with a replica whose run starts in the previous second', async () => {
  const [first, second] = [createReplica(), createReplica({ skewUs: -20_000 })];
  await first.service.updateRun(IDS[1], { name: 'Skidpad' }, 'Aero');
  await first.service.updateRun(IDS[1], { bestLapUs: 5e6 }, 'Wall');
  second.receiveFrom(first);
  const lastEdit = { author: 'Aero', atMs: NOW_US / 1000 };
  expect(await second.listRuns()).toMatchObject([{}, { id: IDS[1], name: 'Skidpad', bestLapUs: 5e6, lastEdit }, {}]);
  expect(second.records.get(IDS[1]).protectedRange).toBeDefined();
});

it('keeps concurrent edits of different fields, and an edit of a run that was merged meanwhile', async () => {
  const [first, second] = [createReplica(), createReplica()];
  await second.service.updateRun(IDS[0], { driver: 'B' });
  await second.service.updateRun(IDS[2], { comment: 'Brake fade' });
  vi.advanceTimersByTime(100);
  await first.service.updateRun(IDS[0], { name: 'Warm-up' });
  await first.service.updateRun(IDS[2], { name: 'Stint 2' });
  await first.service.mergeRuns(IDS.slice(1));
  first.receiveFrom(second);
  second.receiveFrom(first);
  const runs = await first.listRuns();
  expect(runs).toMatchObject([{ name: 'Warm-up', driver: 'B' }, { name: 'Stint 2' }, { comment: 'Brake fade' }]);
  expect(await second.listRuns()).toEqual(runs);
});

it.each([
  ['one relay', 0],
  ['two replicas', 1],
])('merges concurrent edits of one text on %s', async (_title, otherIndex) => {
  const replicas = [createReplica(), createReplica()];
  const previous = { name: '', setupNotes: 'Wing 3\nCamber 2' };
  await replicas[0].service.updateRun(IDS[0], previous);
  replicas[1].receiveFrom(replicas[0]);
  await replicas[0].service.updateRun(IDS[0], { name: 'Wet', setupNotes: 'Wing 3\nToe 1\nCamber 2', previous });
  vi.advanceTimersByTime(100);
  await replicas[otherIndex].service.updateRun(IDS[0], {
    name: 'Test',
    setupNotes: 'Wing 3\nCamber 2\nBias 58',
    previous,
  });
  for (const replica of replicas) for (const other of replicas) replica.receiveFrom(other);
  for (const { listRuns } of replicas)
    expect((await listRuns())[0]).toMatchObject({ name: 'Wet / Test', setupNotes: 'Wing 3\nToe 1\nCamber 2\nBias 58' });
  await replicas[1].service.updateRun(IDS[0], { name: 'Wet test', previous: { name: 'Wet / Test' } });
  replicas[0].receiveFrom(replicas[1]);
  expect((await replicas[0].listRuns())[0].name).toBe('Wet test');
});

it('deletes a run on a replica with the same token only, and retries after a disk error', async () => {
  const [first, second, third] = [
    createReplica(),
    createReplica({ skewUs: 20_000 }),
    createReplica({ token: 'other' }),
  ];
  vi.spyOn(second.archive, 'deleteRange').mockRejectedValueOnce(new Error('EIO'));
  await first.service.deleteRun(IDS[1]);
  second.receiveFrom(first);
  third.receiveFrom(first);
  await vi.advanceTimersByTimeAsync(10_000);
  expect((await second.listRuns()).map(({ id }) => id)).toEqual([IDS[0], IDS[2]]);
  expect(await third.listRuns()).toHaveLength(3);
});

it('converges after any edits, merges and deletions on partitioned replicas', async () => {
  const kinds = fc.constantFrom('name', 'comment', 'merge', 'delete', 'receive');
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(kinds, fc.nat(2), fc.nat(2)), { maxLength: 14 }), async (steps) => {
      const replicas = [createReplica(), createReplica(), createReplica()];
      for (const [stepIndex, [kind, replicaIndex, target]] of steps.entries()) {
        const { service, listRuns, receiveFrom } = replicas[replicaIndex];
        const ids = (await listRuns()).map(({ id }) => id).slice(target, target + 2);
        if (kind === 'receive') receiveFrom(replicas[target]);
        else if (kind === 'merge') await (ids.length === 2 && service.mergeRuns(ids, 'A'));
        else if (kind === 'delete') await (ids[0] && service.deleteRun(ids[0]));
        else await (ids[0] && service.updateRun(ids[0], { [kind]: `${stepIndex}` }, `${replicaIndex}`));
      }
      for (const replica of replicas) for (const other of replicas) replica.receiveFrom(other);
      const [expected, ...others] = await Promise.all(replicas.map(({ listRuns }) => listRuns()));
      for (const runs of others) expect(runs).toEqual(expected);
      for (const { service } of replicas) service.close();
    }),
    { seed: 19, numRuns: 150 },
  );
});
