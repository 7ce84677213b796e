import { useMemo, useRef } from 'react';
import { useStore } from 'zustand';
import { LAP_CHANNELS } from '../../../analysis/laps/channel-names';
import type { PanelProps } from '../../extension-api/panel-definition';
import { Slot } from '../../extension-api/slot';
import { useRenderer } from '../../rendering/canvas/canvas-host';
import { getLineColourScale } from '../../rendering/canvas/colour-scale';
import { ColourScaleLegend, type SetLegendRange } from '../../rendering/canvas/colour-scale-legend';
import { CursorCanvas } from '../../rendering/canvas/cursor-canvas';
import { Readout } from '../../rendering/traces/readout';
import type { Trace } from '../../rendering/traces/traces';
import { useTraces } from '../../rendering/traces/use-traces';
import { useDeferrableFrame } from '../../rendering/use-frame';
import { useActiveSession } from '../../session/session-manager';
import { findMapVehicles, type MapVehicle } from './map-vehicles';
import './track-map.css';
import { useSignalStyles } from '../../rendering/traces/signal-styles';
import { MapRenderer } from './renderer';
import { findRunVehicles } from './run-markers';
import type { MapSettings } from './settings';
import { TimeLossLegend } from './time-loss';

const DELTA_PATTERNS = [LAP_CHANNELS.delta.name];
const NO_PATTERNS: string[] = [];

function TrackMap({
  traces,
  settings,
  vehicles,
}: {
  traces: readonly Trace[];
  settings: MapSettings;
  vehicles: MapVehicle[];
}) {
  const { host, renderer } = useRenderer(MapRenderer);
  const setLegendRange = useRef<SetLegendRange>(null);
  const { colourBy, latitude, longitude } = vehicles[0]!;
  const { overlays } = useStore(useSignalStyles().comparison);
  const runs = useMemo(() => findRunVehicles(overlays, vehicles[0]!), [overlays, vehicles]);
  useDeferrableFrame((frame) => {
    renderer.current!.draw(frame, traces, vehicles, settings, runs);
    if (frame.shouldUpdateReadouts) setLegendRange.current?.(renderer.current!.range, renderer.current!.extremes);
  });
  return (
    <>
      {colourBy && (
        <div className="canvas-legend">
          <span>
            <span className="legend-label">{colourBy.label}</span>
            <Readout trace={colourBy} />
          </span>
          {settings.showsTimeLoss ? (
            <TimeLossLegend />
          ) : (
            <ColourScaleLegend trace={colourBy} getColourScale={getLineColourScale} ref={setLegendRange} />
          )}
        </div>
      )}
      <div className="map-host">
        <CursorCanvas
          label={`Track map of ${vehicles.map(({ id }) => id).join(', ')}`}
          host={host}
          renderer={renderer}
        />
        <Slot name="mapOverlay" latitude={latitude} longitude={longitude} projection={renderer} />
      </div>
    </>
  );
}

export function MapView({ panel, traces: panelTraces, settings }: PanelProps<MapSettings>) {
  const deltaTraces = useTraces(settings.showsTimeLoss ? DELTA_PATTERNS : NO_PATTERNS, panel.vehicles);
  const traces = useMemo(
    () => (deltaTraces.length > 0 ? [...panelTraces, ...deltaTraces] : panelTraces),
    [panelTraces, deltaTraces],
  );
  const vehicleSelection = useStore(useActiveSession().vehicleSelection);
  const vehicles = useMemo(
    () => findMapVehicles(traces, settings, vehicleSelection),
    [traces, settings, vehicleSelection],
  );
  if (vehicles.length === 0)
    return <p className="empty">A map needs a latitude and a longitude. Add both, or choose them in its settings.</p>;
  return <TrackMap traces={traces} settings={settings} vehicles={vehicles} />;
}
