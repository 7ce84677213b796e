import { useMemo } from 'react';
import { useStore } from 'zustand';
import type { PanelProps } from '../../extension-api/panel-definition';
import { useRenderer } from '../../rendering/canvas/canvas-host';
import { CursorCanvas } from '../../rendering/canvas/cursor-canvas';
import { NO_LAP_OVERLAY_MESSAGE, useRunOrLapTraces } from '../../rendering/traces/lap-traces';
import { Readout } from '../../rendering/traces/readout';
import { useSignalStyles } from '../../rendering/traces/signal-styles';
import type { Trace } from '../../rendering/traces/traces';
import { groupByVehicle } from '../../rendering/traces/vehicles';
import { useDeferrableFrame } from '../../rendering/use-frame';
import { useActiveSession } from '../../session/session-manager';
import { getDotShape } from './dot-shapes';
import { ScatterRenderer } from './renderer';
import { findScatterSeries, type ScatterSeries } from './scatter-series';
import type { ScatterSettings } from './settings';
import './scatter.css';

function ScatterPlot({
  traces,
  settings,
  seriesList,
}: {
  traces: readonly Trace[];
  settings: ScatterSettings;
  seriesList: ScatterSeries[];
}) {
  const { host, renderer } = useRenderer(ScatterRenderer);
  useDeferrableFrame((frame) => renderer.current!.draw(frame, traces, seriesList, settings));
  const firstSeries = seriesList[0]!;
  return (
    <div className="scatter">
      <div className="canvas-legend">
        {seriesList.map(({ id, colour, x, y }, index) => (
          <span key={id} className="canvas-legend-pair">
            <span>
              <span className="scatter-dot" style={{ color: `var(--${colour})` }} aria-hidden>
                {getDotShape(index)}
              </span>
              <span className="legend-label">{seriesList.length > 1 && `${id} · `}x</span>
              <Readout trace={x} />
            </span>
            <span>
              <span className="legend-label">y</span>
              <Readout trace={y} />
            </span>
          </span>
        ))}
      </div>
      <CursorCanvas
        label={`${firstSeries.y.style.label} against ${firstSeries.x.style.label}`}
        host={host}
        renderer={renderer}
      />
    </div>
  );
}

export function ScatterView({ traces: mainTraces, settings }: PanelProps<ScatterSettings>) {
  const selectedIds = useStore(useActiveSession().vehicleSelection, (state) => state.vehicles);
  const traces = useRunOrLapTraces(mainTraces, settings.scope === 'laps');
  const mainLabel = useStore(useSignalStyles().comparison, (state) => state.mainLabel);
  const seriesList = useMemo(
    () =>
      findScatterSeries(
        traces ?? [],
        settings,
        selectedIds,
        groupByVehicle(mainTraces).length === 1 ? mainLabel : undefined,
      ),
    [traces, mainTraces, settings, selectedIds, mainLabel],
  );
  if (!traces) return <p className="empty">{NO_LAP_OVERLAY_MESSAGE}</p>;
  if (traces.length === 0) return <p className="empty">No timed lap</p>;
  if (seriesList.length === 0)
    return <p className="empty">An XY plot needs two signals. Drag another here, or choose them in its settings.</p>;
  return <ScatterPlot traces={traces} settings={settings} seriesList={seriesList} />;
}
