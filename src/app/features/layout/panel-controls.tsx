import { Ellipsis, GripHorizontal, Settings2 } from 'lucide-react';
import { type KeyboardEvent, type PointerEvent, useState } from 'react';
import { Slot } from '../../extension-api/slot';
import { useDisplay, useIsKiosk } from '../../ui/display-store';
import { IconButton } from '../../ui/icon-button';
import { lazy } from '../../ui/lazy';
import { updatePage } from '../../workspace/edits';
import type { Panel } from '../../workspace/schema';
import { getCurrentPage, useWorkspace } from '../../workspace/workspace';
import { useLayoutActionContext } from './action-context';
import type { PanelGesture } from './arrange';
import { startPanelDrag } from './drag-panel';
import { openPanelSettings } from './layout-actions';

const PanelMenu = lazy(() => import('./panel-menu'));

/** All key presses share one promise, since concurrent imports of a loading module may resolve out of order. */
let arrangeModule: Promise<typeof import('./arrange')> | undefined;

const ARROW_KEY_DELTAS = new Map<string, [deltaX: number, deltaY: number]>([
  ['ArrowLeft', [-1, 0]],
  ['ArrowRight', [1, 0]],
  ['ArrowUp', [0, -1]],
  ['ArrowDown', [0, 1]],
]);

function useDragStartHandler(panel: Panel, gesture: PanelGesture) {
  const workspace = useWorkspace();
  const display = useDisplay();
  return ({ nativeEvent }: PointerEvent) =>
    display.getState().isKiosk || startPanelDrag(workspace, nativeEvent, panel.id, gesture);
}

export function PanelTitle({ panel }: { panel: Panel }) {
  const startDrag = useDragStartHandler(panel, 'move');
  // Touching a title scrolls the page instead of dragging the panel.
  return (
    <figcaption className="panel-title" onPointerDown={(event) => event.pointerType === 'touch' || startDrag(event)}>
      {panel.title}
    </figcaption>
  );
}

/** A panel's drag handle, buttons and resize corner. They are hidden in kiosk mode. */
export function PanelControls({ panel }: { panel: Panel }) {
  const context = useLayoutActionContext();
  const { workspace, dialogs } = context;
  const isKiosk = useIsKiosk();
  const [hasMovedByKey, setMovedByKey] = useState(false);
  const startMove = useDragStartHandler(panel, 'move');
  const startResize = useDragStartHandler(panel, 'resize');
  const handleKeyDown = async (event: KeyboardEvent) => {
    const { key, shiftKey, currentTarget } = event;
    const delta = ARROW_KEY_DELTAS.get(key);
    if (!delta) return;
    event.preventDefault();
    const { id } = getCurrentPage(workspace.getState());
    arrangeModule ??= import('./arrange');
    const { applyArrowKey } = await arrangeModule;
    workspace.edit((layout) =>
      updatePage(layout, id, (page) => applyArrowKey(page, panel.id, shiftKey ? 'resize' : 'move', ...delta)),
    );
    setMovedByKey(true);
    setTimeout(() => currentTarget.closest('.panel')?.scrollIntoView({ block: 'nearest' }));
  };
  if (isKiosk) return null;
  return (
    <>
      <div className="panel-actions">
        <Slot name="panelActions" panel={panel} />
        <IconButton
          icon={GripHorizontal}
          label="Move the panel"
          shortcut="drag, or arrows; Shift+arrows resize"
          className="panel-grip"
          onPointerDown={startMove}
          onKeyDown={handleKeyDown}
          onBlur={() => setMovedByKey(false)}
        />
        <IconButton
          icon={Settings2}
          label="Panel settings"
          shortcut="P"
          onClick={() => openPanelSettings(context, panel.id)}
        />
        <IconButton
          icon={Ellipsis}
          label="Panel menu"
          aria-haspopup="menu"
          onClick={({ currentTarget }) => dialogs.open(<PanelMenu panel={panel} anchor={currentTarget} />)}
        />
        <span className="visually-hidden" aria-live="polite">
          {hasMovedByKey && `Column ${panel.x + 1}, row ${panel.y + 1}, ${panel.w} wide, ${panel.h} high`}
        </span>
      </div>
      <div className="panel-corner" title="Drag to resize" onPointerDown={startResize} />
    </>
  );
}
