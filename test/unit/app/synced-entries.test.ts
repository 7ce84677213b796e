import * as fc from 'fast-check';
import * as v from 'valibot';
import { afterEach, expect, test, vi } from 'vitest';
import { createEntryStore, getValues, mergeEntries, setEntries } from '../../../src/app/storage/entries';
import { syncEntries } from '../../../src/app/storage/synced-entries';
import { SharedStorage } from '../../support/shared-storage';

const WINDOW_COUNT = 3;

afterEach(() => vi.restoreAllMocks());

function openWindow(storage: SharedStorage, maxCount = 100) {
  const [store, backend, saveStatuses] = [createEntryStore(), storage.createBackend(), []];
  const format = { schema: v.string(), toStored: (value) => value, maxCount };
  syncEntries(store, backend, format, (isSaved) => saveStatuses.push(isSaved));
  return { store, backend, saveStatuses };
}

const findEntry = ({ store }, key) => store.getState().find((entry) => entry.key === key);

const windowIndex = fc.nat(WINDOW_COUNT - 1);
const step = fc.oneof(
  fc.record({
    windowIndex,
    key: fc.constantFrom('a', 'b', '__proto__'),
    isDeletion: fc.boolean(),
    nowMs: fc.nat(20),
  }),
  fc.record({ windowIndex }),
);

test('in any order of edits and storage events, and with any clocks, windows converge and no edit is undone', async () => {
  const nowSpy = vi.spyOn(Date, 'now');
  await fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
      const storage = new SharedStorage();
      const windows = Array.from({ length: WINDOW_COUNT }, () => openWindow(storage));
      const edits = [];
      for (const [index, { windowIndex, key, isDeletion, nowMs }] of steps.entries()) {
        const window = windows[windowIndex];
        if (key === undefined) {
          window.backend.deliverEvent();
          continue;
        }
        const [previous, value] = [findEntry(window, key), isDeletion ? null : `edit ${index}`];
        nowSpy.mockReturnValue(nowMs);
        setEntries(window.store, [[key, value]]);
        expect(findEntry(openWindow(storage), key).value).toBe(value);
        edits.push({ key, value, replacedValue: previous?.value, version: findEntry(window, key).version });
      }
      for (let round = 0; round < 2; round++) for (const { backend } of windows) backend.deliverEvent();
      const { writeCount } = storage;
      for (const { backend } of windows) backend.deliverEvent();
      expect(storage.writeCount).toBe(writeCount);

      const reloaded = openWindow(storage);
      for (const { store } of windows) expect(store.getState()).toEqual(reloaded.store.getState());
      for (const [key, keyEdits] of Map.groupBy(edits, (edit) => edit.key)) {
        const { value } = findEntry(reloaded, key);
        const newestVersion = Math.max(...keyEdits.map(({ version }) => version));
        expect(keyEdits.filter(({ version }) => version === newestVersion).map((edit) => edit.value)).toContain(value);
        if (value !== null) expect(keyEdits.map(({ replacedValue }) => replacedValue)).not.toContain(value);
      }
    }),
    { seed: 15, numRuns: 300 },
  );
});

test('a merge of entries does not depend on their order or on repetition', async () => {
  const entry = fc
    .record({ key: fc.constantFrom('a', 'b', 'c'), version: fc.nat(5) })
    .map(({ key, version }) => ({ key, version, value: version % 3 === 0 ? null : `${key} ${version}` }));
  await fc.assert(
    fc.property(fc.array(entry), fc.array(entry), fc.array(entry), (a, b, c) => {
      expect(mergeEntries(mergeEntries(c, a), b, a)).toEqual(mergeEntries(a, mergeEntries(b, c)));
    }),
    { seed: 15 },
  );
});

test('an edit that cannot be written is reported once, and is written with the next edit', () => {
  const storage = new SharedStorage();
  const { store, backend, saveStatuses } = openWindow(storage);
  backend.isFull = true;
  for (const key of ['a', 'b']) setEntries(store, [[key, key]]);
  expect([getValues(store.getState()), saveStatuses]).toEqual([['a', 'b'], [false]]);
  backend.isFull = false;
  setEntries(store, [['c', 'c']]);
  expect(getValues(openWindow(storage).store.getState())).toEqual(['a', 'b', 'c']);
  expect(saveStatuses).toEqual([false, true]);
});

test('the document retains the newest values, which tombstones do not displace', () => {
  const storage = new SharedStorage();
  const { store } = openWindow(storage, 2);
  for (const key of ['a', 'b', 'c']) setEntries(store, [[key, key]]);
  for (const key of ['x', 'y', 'z']) setEntries(store, [[key, null]]);
  const entries = openWindow(storage, 2).store.getState();
  expect(entries.map(({ key }) => key)).toEqual(['b', 'c', 'y', 'z']);
});

test('corrupt text does not block new edits', () => {
  const storage = Object.assign(new SharedStorage(), { text: '{' });
  setEntries(openWindow(storage).store, [['a', 'a']]);
  expect(getValues(openWindow(storage).store.getState())).toEqual(['a']);
});
