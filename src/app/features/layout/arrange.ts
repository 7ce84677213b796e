/** Computes the positions of a page's panels when one is moved or resized. */

import { moveElement, verticalCompactor } from 'react-grid-layout/core';
import { clamp } from '../../../util/clamp';
import { isEqual } from '../../../util/equality';
import { type GridRect, rectsOverlap, withRect } from '../../workspace/edits';
import { GRID_SIZE, type Page, type Panel } from '../../workspace/schema';

export type PanelGesture = 'move' | 'resize';

const MIN_PANEL_CELLS = 2;

const toGridItems = (panels: readonly GridRect[]) =>
  panels.map(({ x, y, w, h }, index) => ({ i: String(index), x, y, w, h }));

function movePanel(panels: readonly Panel[], panel: Panel, deltaX: number, deltaY: number) {
  const target = { ...panel, x: clamp(panel.x + deltaX, 0, GRID_SIZE - panel.w), y: Math.max(0, panel.y + deltaY) };
  // Swap with a panel of the same size within a quarter of its size from `target`, so a full page stays full.
  const isSwapTarget = ({ x, y, w, h }: GridRect) =>
    Math.abs(x - target.x) <= w / 4 && Math.abs(y - target.y) <= h / 4 && w === panel.w && h === panel.h;
  const swapPanel = panels.find((other) => other !== panel && isSwapTarget(other));
  if (swapPanel)
    return toGridItems(panels.map((other) => (other === panel ? swapPanel : other === swapPanel ? panel : other)));
  const items = toGridItems(panels);
  return moveElement(items, items[panels.indexOf(panel)]!, target.x, target.y, true, false, 'vertical', GRID_SIZE);
}

function resizePanel(panels: readonly Panel[], panel: Panel, deltaX: number, deltaY: number) {
  const w = clamp(panel.w + deltaX, Math.min(MIN_PANEL_CELLS, panel.w), GRID_SIZE - panel.x);
  const h = clamp(panel.h + deltaY, Math.min(MIN_PANEL_CELLS, panel.h), 4 * GRID_SIZE);
  const resized = { ...panel, w, h };
  // An overlapped neighbour shrinks if it stays at least `MIN_PANEL_CELLS` in size. Otherwise it is pushed down.
  const shrinkNeighbour = (other: Panel): GridRect => {
    if (!rectsOverlap(other, resized)) return other;
    const [x, y] = [resized.x + w, resized.y + h];
    const trimmed =
      other.x >= panel.x + panel.w
        ? { ...other, x, w: other.x + other.w - x }
        : { ...other, y, h: other.y + other.h - y };
    return Math.min(trimmed.w, trimmed.h) >= MIN_PANEL_CELLS ? trimmed : other;
  };
  return toGridItems(panels.map((other) => (other === panel ? resized : shrinkNeighbour(other))));
}

/** Returns `page` after moving a panel, or its lower right corner, by `deltaX` and `deltaY` grid cells. */
export function applyGesture(page: Page, panelId: string, gesture: PanelGesture, deltaX: number, deltaY: number): Page {
  const panel = page.panels.find(({ id }) => id === panelId);
  if (!panel || (deltaX === 0 && deltaY === 0)) return page;
  const items = verticalCompactor.compact(
    { move: movePanel, resize: resizePanel }[gesture](page.panels, panel, deltaX, deltaY),
    GRID_SIZE,
  );
  const rects = new Map(items.map((item) => [Number(item.i), item]));
  const panels = page.panels.map((other, index) => withRect(other, rects.get(index)!));
  return isEqual(panels, page.panels) ? page : { ...page, isTiled: false, panels };
}

/**
 * Applies one arrow key press. A move swaps with an adjacent panel of the same size. Otherwise it uses the smallest
 * distance that compaction does not revert.
 */
export function applyArrowKey(
  page: Page,
  panelId: string,
  gesture: PanelGesture,
  deltaX: number,
  deltaY: number,
): Page {
  const findPanel = ({ panels }: Page) => panels.find(({ id }) => id === panelId);
  const panel = findPanel(page);
  if (!panel || gesture === 'resize') return applyGesture(page, panelId, gesture, deltaX, deltaY);
  const adjacentRect = { ...panel, x: panel.x + deltaX * panel.w, y: panel.y + deltaY * panel.h };
  if (page.panels.some((other) => withRect(other, adjacentRect) === other))
    return applyGesture(page, panelId, gesture, deltaX * panel.w, deltaY * panel.h);
  for (let distance = 1; distance <= (deltaX === 0 ? 4 * GRID_SIZE : 1); distance++) {
    const next = applyGesture(page, panelId, gesture, deltaX * distance, deltaY * distance);
    if (findPanel(next) !== panel) return next;
  }
  return page;
}
