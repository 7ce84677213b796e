import { useMemo, useRef } from 'react';
import type { PanelProps } from '../../extension-api/panel-definition';
import { useRenderer } from '../../rendering/canvas/canvas-host';
import { getAreaColourScale } from '../../rendering/canvas/colour-scale';
import { ColourScaleLegend, type SetLegendRange } from '../../rendering/canvas/colour-scale-legend';
import { useFrameLoop } from '../../rendering/frame-loop';
import type { Trace } from '../../rendering/traces/traces';
import { groupByVehicle } from '../../rendering/traces/vehicles';
import { useFrame } from '../../rendering/use-frame';
import { setDataAttribute, setText } from '../../ui/dom';
import './heatmap.css';
import { HeatmapModel } from './cell-model';
import { HeatmapRenderer } from './renderer';
import type { HeatmapSettings } from './settings';

function VehicleHeatmap({ traces, settings }: { traces: Trace[]; settings: HeatmapSettings }) {
  const frameLoop = useFrameLoop();
  const { host, renderer } = useRenderer(HeatmapRenderer);
  const model = useMemo(() => new HeatmapModel(traces, settings), [traces, settings]);
  const setLegendRange = useRef<SetLegendRange>(null);
  const worstName = useRef<HTMLSpanElement>(null);
  const worstValue = useRef<HTMLElement>(null);
  const statistics = useRef<HTMLSpanElement>(null);
  const warnings = useRef<HTMLSpanElement>(null);
  const hoveredIndex = useRef(-1);

  useFrame((frame) => {
    if (!frame.shouldUpdateReadouts) return;
    const viewState = model.computeViewState(frame, hoveredIndex.current);
    renderer.current!.draw(viewState.cellStyles, settings.columns, frame.renderStyle);
    setLegendRange.current!(viewState.range, viewState.extremes, viewState.decimals);
    setText(worstName.current, viewState.worstName);
    setText(worstValue.current, viewState.worstValue);
    setDataAttribute(worstValue.current, 'severity', viewState.severity);
    setText(statistics.current, viewState.statistics);
    setText(warnings.current, viewState.warnings);
  });

  const setHoveredIndex = (index: number) => {
    if (index !== hoveredIndex.current) frameLoop.requestRedraw();
    hoveredIndex.current = index;
  };
  return (
    <div className="heatmap">
      <div className="heatmap-row">
        <span className="heatmap-worst" ref={worstName} />
        <strong ref={worstValue} />
        <span className="heatmap-warnings" ref={warnings} />
      </div>
      <div
        className="canvas-host"
        ref={host}
        role="img"
        aria-label={`Heat grid of ${model.cells.length} cells of ${traces[0]!.vehicle.id}`}
        onPointerDown={(event) => setHoveredIndex(renderer.current!.getCellIndexAtPointer(event))}
        onPointerMove={(event) => setHoveredIndex(renderer.current!.getCellIndexAtPointer(event))}
        onPointerLeave={({ pointerType }) => pointerType === 'touch' || setHoveredIndex(-1)}
      />
      <div className="heatmap-row">
        <span className="heatmap-statistics" ref={statistics} />
        <ColourScaleLegend trace={traces[0]!} getColourScale={getAreaColourScale} ref={setLegendRange} />
      </div>
    </div>
  );
}

export function HeatmapView({ traces, settings }: PanelProps<HeatmapSettings>) {
  const traceGroups = useMemo(() => groupByVehicle(traces), [traces]);
  return traceGroups.map((vehicleTraces) => (
    <VehicleHeatmap key={vehicleTraces[0]!.vehicle.id} traces={vehicleTraces} settings={settings} />
  ));
}
