/**
 * A marker has two entries in the `markers` document, so that a move and an edit of its note do not replace each other.
 * The key `ID` determines its time and number, and `note ID` its note. Each holds the whole marker as its writer saw it.
 */
import type { TeamChange, TeamEntry } from '../protocol/team';
import { isEqual } from '../util/equality';
import { mergeTexts, VARIANT_SEPARATOR } from '../util/merge-text';
import { listRevisions } from './entry-merge';

/** A user may type 256 characters. Merged notes can be longer. */
export const MAX_MERGED_NOTE_LENGTH = 1_100;

interface TeamMarker {
  id: string;
  note: string;
}

type MarkerEntries = ReadonlyMap<string, TeamEntry>;

const formatNoteKey = (id: string): string => `note ${id}`;

export const parseMarkerKey = (key: string): string => key.replace(/^note /, '');

/** Returns the marker `id` as one entry, with the author and time of its note. Concurrent notes are joined. */
export function readMarker(entries: MarkerEntries, id: string): TeamEntry<TeamMarker> | undefined {
  const [positions = [], notes = []] = [id, formatNoteKey(id)].map((key) => {
    const entry = entries.get(key) as TeamEntry<TeamMarker> | undefined;
    return entry && listRevisions(entry);
  });
  const [position, note] = [positions, notes].map((revisions) => revisions.find(({ value }) => value !== null));
  const deletion = positions.find(({ value }) => value === null);
  // A note wins over a deletion whose author had not seen it. A move does not, since a clock step causes it.
  const revision = note ?? deletion ?? position ?? notes[0];
  if (!revision) return undefined;
  const texts = (note ? notes : [revision]).flatMap(({ value }) => value?.note ?? []).reverse();
  return {
    key: id,
    version: Math.max(positions[0]?.version ?? 0, notes[0]?.version ?? 0),
    author: revision.author,
    atMs: revision.atMs,
    value: revision.value && {
      ...(position?.value ?? revision.value),
      note: mergeTexts(texts, '', VARIANT_SEPARATOR).slice(0, MAX_MERGED_NOTE_LENGTH),
    },
  };
}

/** Returns the changes that make the marker `id` equal to `marker`, or delete it. */
export function diffMarker(entries: MarkerEntries, id: string, marker: TeamMarker | null): TeamChange[] {
  const current = readMarker(entries, id)?.value;
  const isMoved = !marker || !isEqual(marker, current, ['note']);
  const isNoteChanged = marker ? marker.note !== (current?.note ?? '') : entries.has(formatNoteKey(id));
  const keys = [...(isMoved ? [id] : []), ...(isNoteChanged ? [formatNoteKey(id)] : [])];
  return keys.map((key) => [key, marker]);
}
