/** Converts between a layout and the entries of the team's `layout` document. `layout-paths.ts` describes the tree. */
import type { TeamChange, TeamEntry } from '../protocol/team';
import { isEqual } from '../util/equality';
import { listRevisions } from './entry-merge';
import {
  type Branch,
  findValueError,
  getChildType,
  getVariants,
  IDENTITY_FIELDS,
  type NodeType,
  ROOT_TYPE,
} from './layout-paths';
import { parsePurgeKey } from './layout-purge';
import { LAYOUT_VERSION, type Layout } from './layout-schema';

/** The version of the entries of a generated layout, which every edit supersedes. */
export const SEED_VERSION = 0;
export const RECT_FIELDS = ['x', 'y', 'w', 'h'];

type JsonObject = Record<string, unknown>;

interface TreeNode {
  entry?: TeamEntry;
  children: Map<string, TreeNode>;
  /** Changes with every edit below the node, except one of a rectangle, which a neighbour's move can cause. */
  checksum: number;
}

const createNode = (): TreeNode => ({ children: new Map(), checksum: 0 });
const getBranch = (node: TreeNode | undefined) => node?.entry?.value as Branch | undefined;

function buildTree(entries: Iterable<TeamEntry>): TreeNode {
  const root = createNode();
  for (const entry of entries) {
    if (parsePurgeKey(entry.key) !== undefined) continue;
    const path = JSON.parse(entry.key) as string[];
    const isEdit = entry.version !== SEED_VERSION && !RECT_FIELDS.includes(path.at(-1)!);
    const checksum = listRevisions(entry).reduce((sum, { version }) => sum + 1 + (version % 2 ** 32), 0);
    let node = root;
    for (const segment of path) {
      if (isEdit) node.checksum += checksum;
      if (!node.children.has(segment)) node.children.set(segment, createNode());
      node = node.children.get(segment)!;
    }
    node.entry = entry;
  }
  return root;
}

interface PipeItem {
  type: string;
  requirement?: number;
  pipe?: PipeItem[];
}

/** A pipe's first item may be a schema with its own pipe. */
function findMaxLength({ type, requirement, pipe = [] }: PipeItem): number | undefined {
  return type === 'max_length' ? requirement : pipe.map(findMaxLength).find((length) => length !== undefined);
}

function getMaxLength({ schemas: [schema] }: NodeType): number | undefined {
  return findMaxLength((schema?.wrapped ?? schema) as PipeItem);
}

function readList(node: TreeNode, type: NodeType): unknown[] {
  const getPosition = (child: TreeNode) => getBranch(child)?.position ?? 0;
  const itemType = getChildType(type, '');
  return [...node.children]
    .sort(([keyA, a], [keyB, b]) => getPosition(a) - getPosition(b) || (keyA < keyB ? -1 : 1))
    .flatMap(([, child]) => readNode(child, itemType) ?? [])
    .slice(0, getMaxLength(type));
}

function readFields(node: TreeNode, type: NodeType): JsonObject {
  const kind = node.children.get('kind')?.entry?.value;
  const variants = getVariants(type);
  const ownFields = variants.find(({ entries }) => (entries?.kind as { literal?: unknown })?.literal === kind)?.entries;
  const fields = [...node.children].flatMap(([field, child]) => {
    const childType = getChildType(type, field);
    // An alarm rule retains the entries of the kinds that it had earlier.
    const isOfOtherKind = ownFields && childType.schemas.length > 0 && !Object.hasOwn(ownFields, field);
    const value = isOfOtherKind || field === '__proto__' ? undefined : readNode(child, childType);
    return value === undefined ? [] : [[field, value] as const];
  });
  return Object.fromEntries(fields.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Returns undefined for a node that is removed, or that is invalid because some of its entries have not arrived. */
function readNode(node: TreeNode, type: NodeType): unknown {
  if (type.kind === 'leaf') return node.entry?.value ?? undefined;
  const branch = getBranch(node);
  // An edit wins over a removal whose author had not seen it.
  if (!branch || branch.removed === node.checksum) return undefined;
  if (type.kind === 'item') return branch.item;
  if (type.kind === 'list') return readList(node, type);
  const fields = readFields(node, type);
  return findValueError(type, fields) === undefined ? fields : undefined;
}

/**
 * Returns the layout that valid `entries` describe, or undefined if there are none. It may have no page, and after
 * concurrent edits its panels may overlap.
 */
export function readLayout(entries: Iterable<TeamEntry>): Layout | undefined {
  const root = buildTree(entries);
  if (root.children.size === 0) return undefined;
  const emptyLayout: Layout = { version: LAYOUT_VERSION, pages: [], signals: [], styles: [], channels: [], alarms: [] };
  return { ...emptyLayout, ...readFields(root, ROOT_TYPE) };
}

/** Returns the fields of the layout that users set to different values concurrently. A panel's rectangle is not listed. */
export function listLayoutConflicts(entries: ReadonlyMap<string, TeamEntry>): TeamEntry[] {
  const candidates = [...entries.values()].filter(({ value, conflicts }) =>
    conflicts?.some((conflict) => !isEqual(conflict.value, value)),
  );
  if (candidates.length === 0) return [];
  const root = buildTree(entries.values());
  return candidates.filter(({ key }) => {
    let [node, type] = [root, ROOT_TYPE];
    for (const segment of JSON.parse(key) as string[]) {
      if (node !== root && readNode(node, type) === undefined) return false;
      [node, type] = [node.children.get(segment)!, getChildType(type, segment)];
    }
    return type.kind === 'leaf' && !RECT_FIELDS.includes(type.field);
  });
}

/** Returns the removed items that have fields, each with the highest version and the JSON length of its entries. */
export function listRemovedItems(entries: Iterable<TeamEntry>): { key: string; version: number; length: number }[] {
  const listEntries = (node: TreeNode): TeamEntry[] => [
    ...(node.entry ? [node.entry] : []),
    ...node.children.values().flatMap(listEntries),
  ];
  const listItems = (node: TreeNode): ReturnType<typeof listRemovedItems> => {
    if (node.children.size === 0 || getBranch(node)?.removed !== node.checksum)
      return [...node.children.values().flatMap(listItems)];
    const itemEntries = listEntries(node);
    const version = itemEntries.reduce((max, entry) => Math.max(max, entry.version), 0);
    return [{ key: node.entry!.key, version, length: JSON.stringify(itemEntries).length }];
  };
  return listItems(buildTree(entries));
}

function indexItems(items: readonly unknown[], { field }: NodeType): Map<string, unknown> {
  const identityField = IDENTITY_FIELDS.get(field);
  const keyCounts = new Map<string, number>();
  return new Map(
    items.map((item) => {
      const identity = identityField ? (item as JsonObject)[identityField] : item;
      const key = typeof identity === 'string' ? identity : JSON.stringify(Object.entries(identity as object).sort());
      const count = (keyCounts.get(key) ?? 0) + 1;
      keyCounts.set(key, count);
      return [count === 1 ? key : `${key}\n${count}`, item];
    }),
  );
}

/** Returns ascending positions, and reuses those of `oldPositions` that are in order, so that a move is a small edit. */
function assignPositions(oldPositions: readonly (number | undefined)[]): number[] {
  let previous = 0;
  let nextIndex = 0;
  return oldPositions.map((old, index) => {
    while (nextIndex <= index || (nextIndex < oldPositions.length && oldPositions[nextIndex] === undefined))
      nextIndex++;
    const next = oldPositions[nextIndex] ?? 0;
    const isInOrder = old !== undefined && old > previous && !(previous < next && next < old);
    const middle = (previous + next) / 2;
    previous = isInOrder ? old : middle > previous ? middle : previous + 1;
    return previous;
  });
}

/** Returns the changes that turn the layout of `entries` into `layout`. What this release cannot read is left as it is. */
export function diffLayout(entries: Iterable<TeamEntry>, layout: Layout): TeamChange[] {
  const changes: TeamChange[] = [];
  const diffChildren = (node: TreeNode, type: NodeType, path: string[], value: unknown): void => {
    const isList = type.kind === 'list';
    const values = isList ? indexItems(value as unknown[], type) : new Map(Object.entries(value as JsonObject));
    const oldPositions = isList ? [...values.keys()].map((key) => getBranch(node.children.get(key))?.position) : [];
    const positions = assignPositions(oldPositions);
    // Concurrent additions can exceed the list's limit. The items past it are hidden, and must not be removed.
    const maxLength = isList ? (getMaxLength(type) ?? Number.POSITIVE_INFINITY) : Number.POSITIVE_INFINITY;
    const visibleItems = isList && node.children.size > maxLength ? indexItems(readList(node, type), type) : undefined;
    for (const [index, segment] of [...new Set([...values.keys(), ...node.children.keys()])].entries()) {
      const child = node.children.get(segment) ?? createNode();
      const childType = getChildType(type, segment);
      const childValue = values.get(segment) ?? undefined;
      const setValue = (entryValue: unknown) => {
        if (!isEqual(entryValue, child.entry?.value ?? null))
          changes.push([JSON.stringify([...path, segment]), entryValue]);
      };
      if (childValue === undefined) {
        if (childType.isRequired || visibleItems?.has(segment) === false || readNode(child, childType) === undefined)
          continue;
        setValue(childType.kind === 'leaf' ? null : { ...getBranch(child), removed: child.checksum });
      } else if (childType.kind === 'leaf') setValue(childValue);
      else if (childType.kind === 'item') setValue({ position: positions[index], item: childValue });
      else {
        setValue(isList ? { position: positions[index] } : {});
        diffChildren(child, childType, [...path, segment], childValue);
      }
    }
  };
  diffChildren(buildTree(entries), ROOT_TYPE, [], layout);
  return changes;
}
