import { isEqual } from '../../util/equality';
import { type DocumentFormat, SyncedDocument } from './synced-document';

/** A part of a stored state that one writer can change without the others. */
export interface StatePart {
  key: string;
  /** If two writers have changed the part, the higher version wins. */
  version: number;
  value: unknown;
}

export interface StatePartFormat<Part extends StatePart = StatePart> {
  /** Returns no parts if `state` is invalid. */
  split(state: unknown): Part[];
  join(parts: Part[]): unknown;
}

function mergeParts(base: StatePart[], local: StatePart[], remote: StatePart[]): StatePart[] {
  // A writer with no parts does not use the state, and has deleted nothing.
  if (local.length === 0) return remote;
  const indexByKey = (parts: StatePart[]) => new Map(parts.map((part) => [part.key, part]));
  const [baseParts, localParts, remoteParts] = [indexByKey(base), indexByKey(local), indexByKey(remote)];
  const isUnchanged = ({ key, value }: StatePart) => baseParts.has(key) && isEqual(value, baseParts.get(key)!.value);
  const selectPart = (part: StatePart) => {
    const other = remoteParts.get(part.key);
    if (!other || isUnchanged(other)) return part;
    return isUnchanged(part) || other.version > part.version ? other : part;
  };
  return [...local.map(selectPart), ...remote.filter((part) => !localParts.has(part.key) && !isUnchanged(part))];
}

/**
 * Syncs `local` with the `stored` state of a transaction, as a `SyncedDocument`, and returns the state to store. `base`
 * is what this writer last loaded or stored, if anything.
 */
export function syncStateParts(format: StatePartFormat, base: unknown, local: unknown, stored: unknown): unknown {
  let result = stored;
  const documentFormat: DocumentFormat<StatePart[], unknown> = {
    // No write in a transaction can be overwritten, so the state has no write ids.
    parse: (state) => ({ revision: 0, writeIds: [], content: format.split(state) }),
    serialize: ({ content }) => format.join(content),
    merge: mergeParts,
    omitLocalState: (parts) => parts,
  };
  const backend = { read: () => result, write: (state: unknown) => (result = state) };
  new SyncedDocument(backend, documentFormat, base === undefined ? [] : format.split(base)).sync(format.split(local));
  return result;
}
