import { useVirtualizer } from '@tanstack/react-virtual';
import { memo, useLayoutEffect, useRef, useState } from 'react';
import type { PanelProps } from '../../extension-api/panel-definition';
import type { Trace } from '../../rendering/traces/traces';
import { useFrame } from '../../rendering/use-frame';
import { useDisplay } from '../../ui/display-store';
import { setDataAttribute, setText } from '../../ui/dom';
import { updatePanel } from '../../workspace/edits';
import { useWorkspace } from '../../workspace/workspace';
import { TABLE_COLUMNS, type TablePanelColumn, type TableSettings } from './settings';
import { COLUMN_HEADINGS, formatRow, sortRows } from './statistics';
import './table.css';

const ROW_HEIGHT_REM = 1.7;
/** Sorting on every sample would make the rows unreadable. */
const SORT_INTERVAL_MS = 1_000;

const SignalRow = memo(function SignalRow({ trace, index }: { trace: Trace; index: number }) {
  const root = useRef<HTMLTableRowElement>(null);
  const cells = useRef<Element[]>(null);
  useFrame((frame) => {
    if (!frame.shouldUpdateReadouts || !root.current) return;
    const { state, texts } = formatRow(trace, frame);
    cells.current ??= [...root.current.querySelectorAll('.table-number')];
    setDataAttribute(root.current, 'state', state);
    for (const [column, text] of texts.entries()) setText(cells.current[column], text);
  });
  return (
    <tr
      ref={root}
      aria-rowindex={index + 2}
      style={{ top: `${index * ROW_HEIGHT_REM}rem`, height: `${ROW_HEIGHT_REM}rem` }}
    >
      <th scope="row" title={trace.name}>
        {trace.label}
      </th>
      <td className="table-value">
        <span className="table-number" /> <span className="table-unit">{trace.style.unit}</span>
      </td>
      <td className="table-number" />
      <td className="table-number" />
      <td className="table-number table-rate" />
      <td className="table-number table-age" />
    </tr>
  );
});

/** Returns the traces sorted by `settings`. It causes a render only when the order changes. */
function useSortedTraces(traces: readonly Trace[], settings: TableSettings): readonly Trace[] {
  const [rows, setRows] = useState(traces);
  const lastSort = useRef({ traces, settings: undefined as TableSettings | undefined, atMs: 0 });
  useFrame((frame) => {
    const nowMs = performance.now();
    const haveInputsChanged = traces !== lastSort.current.traces || settings !== lastSort.current.settings;
    if (!haveInputsChanged && (settings.sortBy === 'name' || nowMs - lastSort.current.atMs < SORT_INTERVAL_MS)) return;
    lastSort.current = { traces, settings, atMs: nowMs };
    const sorted = sortRows(traces, settings, frame);
    if (sorted.length !== rows.length || sorted.some((trace, index) => trace !== rows[index])) setRows(sorted);
  });
  return rows;
}

export function TableView({ panel, traces, settings }: PanelProps<TableSettings>) {
  const workspace = useWorkspace();
  const display = useDisplay();
  const scrollContainer = useRef<HTMLDivElement>(null);
  const [remPx, setRemPx] = useState(13);
  const rows = useSortedTraces(traces, settings);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scrollContainer.current,
    estimateSize: () => remPx * ROW_HEIGHT_REM,
    overscan: 3,
  });
  useFrame(({ renderStyle }) => renderStyle.remPx === remPx || setRemPx(renderStyle.remPx));
  useLayoutEffect(() => virtualizer.measure(), [virtualizer, remPx]);

  const { sortBy, isDescending } = settings;
  // Each click advances from ascending to descending, and then back to the panel's signal order.
  const cycleSortOrder = (column: TablePanelColumn) => {
    if (display.getState().isKiosk) return;
    const isSameColumn = column === sortBy;
    const sortSettings = {
      sortBy: isSameColumn && isDescending ? undefined : column,
      isDescending: isSameColumn && !isDescending,
    };
    workspace.edit((layout) =>
      updatePanel(layout, panel.id, (current) => ({ ...current, settings: { ...current.settings, ...sortSettings } })),
    );
  };
  return (
    <div className="table-scroller" ref={scrollContainer}>
      <table className="table-panel" aria-rowcount={rows.length + 1}>
        <thead>
          <tr aria-rowindex={1}>
            {TABLE_COLUMNS.map((column) => (
              <th
                key={column}
                scope="col"
                className={`table-${column}`}
                aria-sort={column === sortBy ? (isDescending ? 'descending' : 'ascending') : undefined}
              >
                <button type="button" onClick={() => cycleSortOrder(column)}>
                  {COLUMN_HEADINGS[column]}
                  {column === sortBy && <span aria-hidden>{isDescending ? ' ↓' : ' ↑'}</span>}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody style={{ height: `${rows.length * ROW_HEIGHT_REM}rem` }}>
          {virtualizer.getVirtualItems().map(({ index }) => (
            <SignalRow key={rows[index]!.key} trace={rows[index]!} index={index} />
          ))}
        </tbody>
      </table>
    </div>
  );
}
