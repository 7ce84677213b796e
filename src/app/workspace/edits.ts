/** Pure functions that create and edit layouts. */
import { compilePatterns, escapeSignalName, isGlob } from '../../protocol/glob';
import { createId } from '../../util/random-id';
import { GRID_SIZE, LAYOUT_VERSION, type Layout, type Page, type Panel } from './schema';

export function createPanel(kind: string, signals: string[], overrides: Partial<Panel> = {}): Panel {
  return {
    id: createId(),
    kind,
    title: '',
    x: 0,
    y: 0,
    w: GRID_SIZE / 2,
    h: GRID_SIZE / 4,
    signals,
    vehicles: 'all',
    settings: {},
    ...overrides,
  };
}

/**
 * Tiles `panels` evenly over `width` grid columns starting at `left`. Up to four are stacked, so their time axes align.
 */
export function tilePanels(
  panels: Panel[],
  left = 0,
  width = GRID_SIZE,
  columnCount = getColumnCount(panels.length),
): Panel[] {
  const rowCount = Math.ceil(panels.length / columnCount);
  const getColumnX = (column: number, count: number) => left + Math.round((column * width) / count);
  const getRowY = (row: number) => Math.round((row * GRID_SIZE) / Math.min(rowCount, GRID_SIZE));
  return panels.map((panel, index) => {
    const row = Math.floor(index / columnCount);
    const panelsInRow = Math.min(columnCount, panels.length - row * columnCount);
    const x = getColumnX(index % columnCount, panelsInRow);
    const rect = {
      x,
      y: getRowY(row),
      w: getColumnX((index % columnCount) + 1, panelsInRow) - x,
      h: getRowY(row + 1) - getRowY(row),
    };
    return withRect(panel, rect);
  });
}

function getColumnCount(panelCount: number): number {
  return [4, 10, 18, 32, 32, 144, 144].filter((maxPanels) => panelCount > maxPanels).length + 1;
}

export type GridRect = Pick<Panel, 'x' | 'y' | 'w' | 'h'>;

/** Returns the same `panel` object if its rectangle is unchanged, so it does not re-render. */
export function withRect(panel: Panel, { x, y, w, h }: GridRect): Panel {
  return panel.x === x && panel.y === y && panel.w === w && panel.h === h ? panel : { ...panel, x, y, w, h };
}

export function rectsOverlap(a: GridRect, b: GridRect): boolean {
  return a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;
}

/** Returns `panel` at the first position, in row-major order, where it overlaps none of `others`. */
function moveToFreeRect(panel: Panel, others: readonly Panel[]): Panel {
  const getSortedEdges = (ends: number[]) => [...new Set([0, ...ends])].sort((a, b) => a - b);
  const leftEdges = getSortedEdges(others.map(({ x, w }) => x + w)).filter((x) => x + panel.w <= GRID_SIZE);
  return getSortedEdges(others.map(({ y, h }) => y + h))
    .flatMap((y) => leftEdges.map((x) => ({ ...panel, x, y })))
    .find((rect) => !others.some((other) => rectsOverlap(rect, other)))!;
}

export function withPanels(page: Page, panels: Panel[]): Page {
  return { ...page, panels: page.isTiled ? tilePanels(panels) : panels };
}

export function createPage(name: string, panels: Panel[] = []): Page {
  return withPanels({ id: createId(), name, isTiled: true, panels: [] }, panels);
}

/** The id is the same in every tab, so concurrent edits of the generated page can be merged. */
export function createOverviewPage(panels: Panel[] = []): Page {
  return { ...createPage('Overview', panels), id: 'overview' };
}

export function createLayout(pages: Page[], signals: string[] = []): Layout {
  return { version: LAYOUT_VERSION, pages, signals, styles: [], channels: [], alarms: [] };
}

export function updatePage(layout: Layout, pageId: string, change: (page: Page) => Page): Layout {
  return { ...layout, pages: layout.pages.map((page) => (page.id === pageId ? change(page) : page)) };
}

export function addPanel(layout: Layout, pageId: string, panel: Panel): Layout {
  return updatePage(layout, pageId, (page) => withPanels(page, [...page.panels, moveToFreeRect(panel, page.panels)]));
}

/** Returns a copy with new page and panel ids, so it can coexist with the original. */
export function copyPage({ isTemporary: _, ...page }: Page): Page {
  return { ...page, id: createId(), panels: page.panels.map((panel) => ({ ...panel, id: createId() })) };
}

export function omitTemporaryPages(layout: Layout): Layout {
  const pages = layout.pages.filter((page) => !page.isTemporary);
  return { ...layout, pages: pages.length > 0 ? pages : [createOverviewPage()] };
}

export function findPanelPage({ pages }: Layout, panelId: string): Page | undefined {
  return pages.find(({ panels }) => panels.some(({ id }) => id === panelId));
}

/** Replaces a panel with the result of `change`, or removes it if that is undefined. */
export function updatePanel(layout: Layout, panelId: string, change: (panel: Panel) => Panel | undefined): Layout {
  const page = findPanelPage(layout, panelId);
  if (!page) return layout;
  const panels = page.panels.flatMap((panel) => (panel.id === panelId ? (change(panel) ?? []) : panel));
  return updatePage(layout, page.id, () => withPanels(page, panels));
}

export function addSignals(layout: Layout, panelId: string, patterns: readonly string[]): Layout {
  return updatePanel(layout, panelId, (panel) => ({
    ...panel,
    signals: [...new Set([...panel.signals, ...patterns])],
  }));
}

/**
 * Removes the signal `name` from a panel. A glob that matches it is replaced by its other matches in `displayedNames`.
 */
export function removeSignal(layout: Layout, panelId: string, name: string, displayedNames: readonly string[]): Layout {
  const excludeName = (pattern: string) => {
    const matches = compilePatterns([pattern]);
    if (!matches(name)) return [pattern];
    return isGlob(pattern)
      ? displayedNames.filter((other) => other !== name && matches(other)).map(escapeSignalName)
      : [];
  };
  return updatePanel(layout, panelId, (panel) => ({
    ...panel,
    signals: [...new Set(panel.signals.flatMap(excludeName))],
  }));
}

export function movePage(layout: Layout, pageId: string, toIndex: number): Layout {
  const pages = layout.pages.filter(({ id }) => id !== pageId);
  pages.splice(Math.max(0, toIndex), 0, ...layout.pages.filter(({ id }) => id === pageId));
  return { ...layout, pages };
}

/** A layout needs at least one saved page, so removing the last one adds an empty page. */
export function removePage(layout: Layout, pageId: string): Layout {
  const pages = layout.pages.filter(({ id }) => id !== pageId);
  return { ...layout, pages: pages.some((page) => !page.isTemporary) ? pages : [createPage('Overview'), ...pages] };
}

/** Returns `name`, followed by the lowest number that makes it unique if a page already has that name. */
export function getUniquePageName({ pages }: Layout, name: string): string {
  let uniqueName = name;
  for (let suffix = 2; pages.some((page) => page.name === uniqueName); suffix++)
    uniqueName = `${name.slice(0, 250)} ${suffix}`;
  return uniqueName;
}
