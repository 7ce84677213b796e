import type { CSSProperties } from 'react';
import { useStore } from 'zustand';
import { useIsKiosk } from '../../ui/display-store';
import { useSignalDrop } from '../../ui/signal-drag';
import { useWorkspace } from '../../workspace/workspace';
import { EmptyPage } from './empty-page';
import { PanelFrame } from './panel-frame';
import './layout.css';
import { GRID_SIZE, type Panel } from '../../workspace/schema';
import { getCurrentPage } from '../../workspace/workspace';
import { useIsPageStacked } from './use-page-stacked';

const toPercent = (cells: number) => `${(cells / GRID_SIZE) * 100}%`;

function getCellStyle({ x, y, w, h }: Panel, isStacked: boolean): CSSProperties {
  const [width, height] = [toPercent(w), toPercent(h)];
  return isStacked
    ? ({ '--width': width, '--height': height } as CSSProperties)
    : { left: toPercent(x), top: toPercent(y), width, height };
}

/** Renders the panels of the current page. */
export function PageGrid() {
  const workspace = useWorkspace();
  const page = useStore(workspace, (state) => state.dragPreview?.page ?? getCurrentPage(state));
  const draggedId = useStore(workspace, (state) => state.dragPreview?.panelId);
  const isKiosk = useIsKiosk();
  const isStacked = useIsPageStacked();
  const panels = isStacked ? page.panels.toSorted((a, b) => a.y - b.y || a.x - b.x) : page.panels;
  const dropProps = useSignalDrop((patterns) => workspace.plotSignals(patterns));
  return (
    <div key={page.id} className="page" data-editable={!isKiosk} data-stacked={isStacked} {...dropProps}>
      {page.panels.length === 0 && <EmptyPage />}
      {panels.map((panel) => (
        <div
          key={panel.id}
          className="page-cell"
          data-kind={panel.kind}
          data-dragged={panel.id === draggedId}
          style={getCellStyle(panel, isStacked)}
        >
          <PanelFrame panel={panel} />
        </div>
      ))}
    </div>
  );
}
