import { updatePage } from '../../workspace/edits';
import { GRID_SIZE } from '../../workspace/schema';
import { getCurrentPage, type Workspace } from '../../workspace/workspace';
import type { PanelGesture } from './arrange';

const SCROLL_EDGE_PX = 12;
const SCROLL_STEP_PX = 8;

/**
 * Tracks a drag that started with `downEvent`. The page shows a preview, and the layout is edited on pointer release.
 */
export function startPanelDrag(
  workspace: Workspace,
  downEvent: PointerEvent,
  panelId: string,
  gesture: PanelGesture,
): void {
  const pageElement = (downEvent.target as Element).closest('.page');
  if (downEvent.button !== 0 || !pageElement) return;
  downEvent.preventDefault();
  const page = getCurrentPage(workspace.getState());
  const arrangeModule = import('./arrange');
  const startTopPx = pageElement.scrollTop;
  const controller = new AbortController();
  let delta = { x: 0, y: 0 };

  const handlePointerMove = async ({ pointerId, clientX, clientY }: PointerEvent) => {
    if (pointerId !== downEvent.pointerId) return;
    const { top, bottom, width, height } = pageElement.getBoundingClientRect();
    if (clientY > bottom - SCROLL_EDGE_PX) pageElement.scrollTop += SCROLL_STEP_PX;
    if (clientY < top + SCROLL_EDGE_PX) pageElement.scrollTop -= SCROLL_STEP_PX;
    const deltaX = Math.round(((clientX - downEvent.clientX) / width) * GRID_SIZE);
    const deltaY = Math.round(
      ((clientY - downEvent.clientY + pageElement.scrollTop - startTopPx) / height) * GRID_SIZE,
    );
    if (deltaX === delta.x && deltaY === delta.y) return;
    delta = { x: deltaX, y: deltaY };
    const previewPage = (await arrangeModule).applyGesture(page, panelId, gesture, deltaX, deltaY);
    if (!controller.signal.aborted) workspace.setState({ dragPreview: { panelId, page: previewPage } });
  };
  const endDrag = () => {
    controller.abort();
    workspace.setState({ dragPreview: undefined });
  };
  const handlePointerUp = async ({ pointerId }: PointerEvent) => {
    if (pointerId !== downEvent.pointerId) return;
    controller.abort();
    const { applyGesture } = await arrangeModule;
    endDrag();
    workspace.edit((layout) =>
      updatePage(layout, page.id, (latestPage) => applyGesture(latestPage, panelId, gesture, delta.x, delta.y)),
    );
  };
  // Capture the pointer, so charts under it do not receive hover events.
  (downEvent.target as Element).setPointerCapture(downEvent.pointerId);
  window.addEventListener('pointermove', handlePointerMove, controller);
  window.addEventListener('pointerup', handlePointerUp, controller);
  window.addEventListener('pointercancel', endDrag, controller);
  window.addEventListener('keydown', ({ key }) => key === 'Escape' && endDrag(), controller);
}
