import { expect, test } from 'vitest';
import { SyncedDocument } from '../../../src/app/storage/synced-document';

/** A set of tags. Those that start with `local` are never stored. */
const TAGS_FORMAT = {
  parse: JSON.parse,
  serialize: JSON.stringify,
  merge: (base, local, remote) =>
    [...new Set([...local, ...remote])]
      .filter((tag) => !base.includes(tag) || (local.includes(tag) && remote.includes(tag)))
      .sort(),
  omitLocalState: (tags) => tags.filter((tag) => !tag.startsWith('local')),
};

function createBackend() {
  return {
    text: null,
    writeCount: 0,
    read() {
      return this.text;
    },
    write(text) {
      this.text = text;
      this.writeCount++;
    },
  };
}

const readContent = (backend) => JSON.parse(backend.text).content;

test('merges the additions and removals of two writers', () => {
  const backend = createBackend();
  const [first, second] = [0, 1].map(() => new SyncedDocument(backend, TAGS_FORMAT, ['a', 'b']));
  first.sync(['a', 'b', 'c']);
  expect(second.sync(['b'])).toEqual(['b', 'c']);
  expect(first.sync(['a', 'b', 'c'])).toEqual(['b', 'c']);
  expect(backend.writeCount).toBe(2);
});

test('applies a change again after a concurrent write overwrote it', () => {
  const backend = createBackend();
  const [first, second] = [0, 1].map(() => new SyncedDocument(backend, TAGS_FORMAT, []));
  first.sync(['a']);
  backend.text = null;
  second.sync(['b']);
  expect(readContent(backend)).toEqual(['b']);
  expect(first.sync(['a'])).toEqual(['a', 'b']);
  expect(readContent(backend)).toEqual(['a', 'b']);
});

test('returns local state but never stores it', () => {
  const backend = createBackend();
  const tags = new SyncedDocument(backend, TAGS_FORMAT, []);
  expect(tags.sync(['local-draft'])).toEqual(['local-draft']);
  expect(tags.read()).toBeUndefined();
  expect(tags.sync(['a', 'local-draft'])).toEqual(['a', 'local-draft']);
  expect(readContent(backend)).toEqual(['a']);
});

test('does not overwrite text that the format rejects', () => {
  const backend = Object.assign(createBackend(), { text: '{' });
  expect(() => new SyncedDocument(backend, TAGS_FORMAT, []).sync(['a'])).toThrow(SyntaxError);
  expect(backend.writeCount).toBe(0);
});
