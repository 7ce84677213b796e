import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { RECORDED_MARKER_PARTS, toStoredMarkers } from '../../../src/app/session/stored-markers';
import { syncStateParts } from '../../../src/app/storage/synced-parts';

const LIST_FORMAT = { split: (parts) => parts, join: (parts) => parts };

test("each part ends as its last edit, although the other tabs' writes contain stale copies of it", async () => {
  const editArbitrary = fc.record({ tab: fc.nat(2), key: fc.constantFrom('a', 'b', 'c', 'd') });
  await fc.assert(
    fc.property(fc.array(editArbitrary, { maxLength: 30 }), (edits) => {
      let stored = ['a', 'b'].map((key) => ({ key, version: 0, value: 0 }));
      const bases = [stored, stored, stored];
      const expected = { a: 0, b: 0 };
      for (const [index, { tab, key }] of edits.entries()) {
        expected[key] = index + 1;
        // As in an analysis snapshot, every part has the version of the write.
        const local = [...bases[tab].filter((part) => part.key !== key), { key, value: index + 1 }].map((part) => ({
          ...part,
          version: index + 1,
        }));
        stored = syncStateParts(LIST_FORMAT, bases[tab], local, stored);
        bases[tab] = local;
      }
      expect(Object.fromEntries(stored.map(({ key, value }) => [key, value]))).toEqual(expected);
    }),
    { seed: 15 },
  );
});

test('a part that a tab removes is deleted, unless another tab has changed it', () => {
  const createParts = (values) => Object.entries(values).map(([key, value]) => ({ key, version: 0, value }));
  const [base, local, stored] = [{ a: 1, b: 1, c: 1 }, { c: 1 }, { a: 1, b: 2, c: 1 }].map(createParts);
  expect(syncStateParts(LIST_FORMAT, base, local, stored)).toEqual(createParts({ c: 1, b: 2 }));
});

test("undoing a marker's deletion restores it in the recording, and a stale copy does not", () => {
  const marker = { id: 'a', atUs: 1, note: 'Kerb' };
  const [original, deleted, restored] = [marker, null, marker].map((value, index) =>
    toStoredMarkers([{ key: 'a', version: index + 1, value }]),
  );
  expect(syncStateParts(RECORDED_MARKER_PARTS, deleted, restored, deleted)).toEqual(restored);
  expect(syncStateParts(RECORDED_MARKER_PARTS, undefined, original, deleted)).toEqual(deleted);
});
