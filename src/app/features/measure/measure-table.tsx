import { X } from 'lucide-react';
import { useMemo, useRef } from 'react';
import { useStore } from 'zustand';
import { SECOND_US } from '../../../time/units';
import { TraceChangeTracker } from '../../rendering/plot/trace-change-tracker';
import { Swatch } from '../../rendering/traces/legend';
import type { Trace } from '../../rendering/traces/traces';
import { useTraces } from '../../rendering/traces/use-traces';
import { useFrame } from '../../rendering/use-frame';
import { useActiveSession } from '../../session/session-manager';
import { setDataAttribute, setText } from '../../ui/dom';
import { formatNumber, formatTimeOfDay } from '../../ui/format';
import { IconButton } from '../../ui/icon-button';
import type { Panel } from '../../workspace/schema';
import { getCurrentPage, useWorkspace } from '../../workspace/workspace';
import { formatStatistics, STATISTIC_LABELS } from './statistics';
import './measure.css';

const MAX_ROWS = 128;

function TraceRow({ trace }: { trace: Trace }) {
  const rowRef = useRef<HTMLTableRowElement>(null);
  const cache = useMemo(() => ({ changes: new TraceChangeTracker(trace), rangeKey: '' }), [trace]);
  useFrame(({ referenceUs, readoutUs }) => {
    if (referenceUs === undefined) return;
    const rangeKey = `${referenceUs} ${readoutUs}`;
    const hasDataChanged = cache.changes
      .takeChangedSpans()
      .some(
        ({ fromUs, toUs }) => fromUs <= Math.max(referenceUs, readoutUs) && toUs >= Math.min(referenceUs, readoutUs),
      );
    if (rangeKey === cache.rangeKey && !hasDataChanged) return;
    cache.rangeKey = rangeKey;
    const statistics = formatStatistics(trace, referenceUs, readoutUs);
    for (const [index, text] of statistics.entries()) setText(rowRef.current!.cells[index + 1], text);
    setDataAttribute(rowRef.current, 'span', statistics.at(-1)!);
  });
  return (
    <tr ref={rowRef}>
      <th scope="row" title={trace.name}>
        <Swatch trace={trace} /> {trace.label} <span className="readout-unit">{trace.style.unit}</span>
      </th>
      {STATISTIC_LABELS.map((name) => (
        <td key={name} />
      ))}
    </tr>
  );
}

function PanelRows({ panel }: { panel: Panel }) {
  const traces = useTraces(panel.signals, panel.vehicles);
  return (
    <tbody>
      {traces.slice(0, MAX_ROWS).map((trace) => (
        <TraceRow key={trace.key} trace={trace} />
      ))}
      {traces.length > MAX_ROWS && (
        <tr>
          <td colSpan={STATISTIC_LABELS.length + 1}>
            The first {MAX_ROWS} of {traces.length} signals are measured.
          </td>
        </tr>
      )}
    </tbody>
  );
}

/** Shows statistics between the reference cursor and the cursor, for the signals of the active panel. */
export default function MeasureTable() {
  const workspace = useWorkspace();
  const { view } = useActiveSession();
  const panel = useStore(workspace, (state) => {
    const panels = getCurrentPage(state).panels.filter(({ signals }) => signals.length > 0);
    return panels.find(({ id }) => id === state.activePanelId) ?? panels[0];
  });
  const deltaRef = useRef<HTMLElement>(null);
  const rangeRef = useRef<HTMLSpanElement>(null);
  useFrame(({ referenceUs, readoutUs }) => {
    if (referenceUs === undefined) return;
    setText(deltaRef.current, `Δt ${formatNumber((readoutUs - referenceUs) / SECOND_US, 3)} s`);
    setText(
      rangeRef.current,
      `from ${formatTimeOfDay(referenceUs, 3)} to ${formatTimeOfDay(readoutUs, 3)}. Click a panel to measure its signals.`,
    );
  });
  return (
    <section className="measure" aria-label="Between the cursors">
      <header>
        <strong ref={deltaRef} />
        <span className="hint" ref={rangeRef} />
        <IconButton
          icon={X}
          label="Clear the reference cursor"
          shortcut="Shift+R"
          onClick={() => view.setState({ referenceUs: undefined })}
        />
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long table scrolls, and the keyboard must reach it */}
      <div className="measure-rows" tabIndex={0}>
        <table>
          <thead>
            <tr>
              {['Signal', ...STATISTIC_LABELS].map((name) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          {panel && <PanelRows panel={panel} />}
        </table>
      </div>
    </section>
  );
}
