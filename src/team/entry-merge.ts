/**
 * An entry is a multi-value register. It records the last write of each writer: as a revision while no later write has
 * seen it, and otherwise in `replaced`. The newest revision is the entry's value, and the others are its `conflicts`.
 */
import { MAX_WRITER_COUNT, type TeamEntry, type TeamRevision } from '../protocol/team';
import { isEqual } from '../util/equality';

interface Write {
  writer: string | undefined;
  version: number;
  /** Undefined if a later write has replaced this one. */
  revision?: TeamRevision;
}

/** Returns the revisions that no write has replaced, newest first. */
export function listRevisions<Value>({ conflicts = [], ...entry }: TeamEntry<Value>): TeamRevision<Value>[] {
  const { version, author, atMs, value, writer } = entry;
  return [{ version, author, atMs, value, ...(writer !== undefined && { writer }) }, ...conflicts];
}

function listWrites(entry: TeamEntry): Write[] {
  return [
    ...listRevisions(entry).map((revision) => ({ writer: revision.writer, version: revision.version, revision })),
    ...(entry.replaced ?? []).map(([writer, version]) => ({ writer, version })),
  ];
}

/** Newest first. Equal versions are ordered by content, so that every replica chooses alike. */
function compareWrites(a: Write, b: Write): number {
  const serialize = ({ writer = '', revision }: Write) =>
    JSON.stringify([writer, !revision, revision?.value, revision?.author, revision?.atMs]);
  return b.version - a.version || (serialize(a) < serialize(b) ? 1 : -1);
}

/** A revision without a writer is retained only while it is the newest. */
function createEntry(key: string, writes: Write[]): TeamEntry {
  const sortedWrites = writes.sort(compareWrites);
  const lastWrites = sortedWrites
    .filter(({ writer }, index) => writer && sortedWrites.findIndex((write) => write.writer === writer) === index)
    .slice(0, MAX_WRITER_COUNT);
  const newest = sortedWrites[0]!.revision!;
  const replaced = lastWrites.flatMap(({ writer, version, revision }): [string, number][] =>
    revision ? [] : [[writer!, version]],
  );
  const conflicts = lastWrites.flatMap(({ revision }) => (revision && revision !== newest ? revision : []));
  return { key, ...newest, ...(replaced.length > 0 && { replaced }), ...(conflicts.length > 0 && { conflicts }) };
}

/** Merges two entries of one key. Returns `current` itself if `entry` adds nothing to it. */
export function mergeEntry(entry: TeamEntry, current: TeamEntry | undefined): TeamEntry {
  if (!current || entry === current) return entry;
  const merged = createEntry(entry.key, [...listWrites(entry), ...listWrites(current)]);
  return isEqual(merged, current) ? current : merged;
}

/** Whether `entry` has a write that `current` lacks. */
export function addsTo(entry: TeamEntry, current: TeamEntry | undefined): boolean {
  return mergeEntry(entry, current) !== current;
}

/** Returns an entry for `revision` that replaces every revision of `current`. Its version must be the highest. */
export function replaceEntry(key: string, revision: TeamRevision, current: TeamEntry | undefined): TeamEntry {
  const seenWrites = (current ? listWrites(current) : []).map(({ writer, version }) => ({ writer, version }));
  return createEntry(key, [{ writer: revision.writer, version: revision.version, revision }, ...seenWrites]);
}
