/** Three-way merge of layouts. It is used for concurrent edits in several tabs, for undo, and for importing. */
import { RECT_FIELDS } from '../../team/layout-entries';
import { isEqual, isRecord } from '../../util/equality';
import { createLayout, rectsOverlap, withPanels, withRect } from './edits';
import { GRID_SIZE, type Layout, type Page, type Panel } from './schema';

type JsonObject = Record<string, unknown>;

const getAllKeys = (...objects: JsonObject[]) => [...new Set(objects.flatMap(Object.keys))];

/**
 * A definition's fields depend on one another, as a scale does on its signal, so two definitions that were created
 * independently are not merged field by field.
 */
const DEFINITION_FIELDS = ['channels', 'alarms', 'laps', 'budget'];

function getItemKey(item: unknown, field: string): unknown {
  if (!isRecord(item)) return ['signals', 'traceSignals'].includes(field) && item;
  return field === 'figures' ? `${item.statistic} ${item.signal}` : (item.id ?? item.pattern ?? item.name);
}

/**
 * Indexes `list` by item key. Returns undefined if an item has no key, in which case the list is merged as a single
 * value.
 */
function indexByKey(list: unknown[], field: string): Map<string, unknown> | undefined {
  const items = new Map<string, unknown>();
  const keyCounts = new Map<string, number>();
  for (const item of list) {
    const itemKey = getItemKey(item, field);
    if (typeof itemKey !== 'string') return undefined;
    keyCounts.set(itemKey, (keyCounts.get(itemKey) ?? 0) + 1);
    items.set(`${keyCounts.get(itemKey)} ${itemKey}`, item);
  }
  return items;
}

type KeyedItems = Map<string, unknown>;

function mergeLists(base: KeyedItems, local: KeyedItems, remote: KeyedItems, field: string): unknown[] {
  const getCommonKeys = (items: KeyedItems) => [...items.keys()].filter((key) => base.has(key) && local.has(key));
  const [primary, secondary] = isEqual(getCommonKeys(base), getCommonKeys(local)) ? [remote, local] : [local, remote];
  const order = [...primary.keys()];
  let previousKey: string | undefined;
  for (const key of secondary.keys()) {
    if (!primary.has(key)) {
      // If both sides inserted at the same position, the items of `primary` come first.
      let insertIndex = previousKey === undefined ? 0 : order.indexOf(previousKey) + 1;
      while (insertIndex < order.length && !secondary.has(order[insertIndex]!)) insertIndex++;
      order.splice(insertIndex, 0, key);
    }
    previousKey = key;
  }
  return order
    .map((key) => mergeValues(base.get(key), local.get(key), remote.get(key), field))
    .filter((item) => item !== undefined);
}

function mergeValues(base: unknown, local: unknown, remote: unknown, field: string): unknown {
  if (isEqual(base, remote) || isEqual(local, remote)) return local;
  if (isEqual(base, local)) return remote;
  if (local === undefined || remote === undefined) {
    // An edit wins over a removal, unless it changed only the position or size, which a neighbour's move can cause.
    return isEqual(base, local ?? remote, RECT_FIELDS) ? undefined : (local ?? remote);
  }
  if (Array.isArray(local) && Array.isArray(remote)) {
    const [baseItems, localItems, remoteItems] = [Array.isArray(base) ? base : [], local, remote].map((list) =>
      indexByKey(list, field),
    );
    return baseItems && localItems && remoteItems ? mergeLists(baseItems, localItems, remoteItems, field) : local;
  }
  // Objects of different kinds, such as a lap counter and a start line, are not merged field by field.
  if (!isRecord(local) || !isRecord(remote) || field === 'range' || local.kind !== remote.kind) return local;
  if (base === undefined && DEFINITION_FIELDS.includes(field)) return local;
  const baseObject = isRecord(base) ? base : {};
  return Object.fromEntries(
    getAllKeys(local, remote).map((key) => [key, mergeValues(baseObject[key], local[key], remote[key], key)]),
  );
}

/** Merges each field of an object by itself. If both changed the same field, `local` wins. */
export function mergeFields<Fields extends object>(base: Fields, local: Fields, remote: Fields): Fields {
  const objects = [base, local, remote] as JsonObject[];
  const mergeField = (key: string) => mergeValues(objects[0]![key], objects[1]![key], objects[2]![key], key);
  return Object.fromEntries(getAllKeys(...objects).map((key) => [key, mergeField(key)])) as Fields;
}

/** Moves panels so that each is inside the grid and overlaps no other. */
export function resolveOverlaps(page: Page): Page {
  if (page.isTiled) return withPanels(page, page.panels);
  const panels: Panel[] = [];
  for (const panel of page.panels) {
    const rect = { ...panel, x: Math.min(panel.x, GRID_SIZE - panel.w) };
    for (const other of panels.toSorted((a, b) => a.y - b.y)) if (rectsOverlap(rect, other)) rect.y = other.y + other.h;
    panels.push(withRect(panel, rect));
  }
  return { ...page, panels };
}

/**
 * The rectangles on a tiled page are derived from the panel order, so they must not override positions that a user
 * chose.
 */
export function resetTiledRects(layout: Layout): Layout {
  const resetRect = (panel: Panel) => ({ ...panel, x: 0, y: 0, w: GRID_SIZE / 2, h: GRID_SIZE / 4 });
  return {
    ...layout,
    pages: layout.pages.map((page) => (page.isTiled ? { ...page, panels: page.panels.map(resetRect) } : page)),
  };
}

/**
 * Returns a value equal to `next` that reuses the unchanged parts of `previous`, so only changed components re-render.
 */
export function shareStructure<T>(previous: unknown, next: T): T {
  if (isEqual(previous, next)) return previous as T;
  if (Array.isArray(previous) && Array.isArray(next))
    return next.map((item, index) => shareStructure(previous[index], item)) as T;
  if (!isRecord(previous) || !isRecord(next)) return next;
  return Object.fromEntries(
    Object.entries(next).map(([key, value]) => [key, shareStructure(previous[key], value)]),
  ) as T;
}

/** Applies the changes of both `local` and `remote` since `base`. If both changed the same field, `local` wins. */
export function mergeLayouts(base: Layout, local: Layout, remote: Layout): Layout {
  if (isEqual(base, remote)) return local;
  if (isEqual(base, local)) return remote;
  const merged = mergeValues(resetTiledRects(base), resetTiledRects(local), resetTiledRects(remote), '') as Layout;
  return { ...merged, pages: merged.pages.length > 0 ? merged.pages.map(resolveOverlaps) : local.pages };
}

/** Returns `userLayout` with `pages` appended, and with the rules of `imported` that it does not define itself. */
export function combineLayouts(userLayout: Layout, imported: Layout, pages: Page[]): Layout {
  const rules = mergeValues(createLayout([]), { ...userLayout, pages: [] }, { ...imported, pages: [] }, '') as Layout;
  return { ...rules, pages: [...userLayout.pages, ...pages] };
}
