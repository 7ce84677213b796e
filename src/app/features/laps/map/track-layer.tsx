import { type CSSProperties, type PointerEvent, useMemo, useState } from 'react';
import { useStore } from 'zustand';
import type { LapSettings } from '../../../../analysis/definitions';
import type { MapOverlayProps, MapProjection } from '../../../extension-api/slots';
import { layOutLabels } from '../../../rendering/canvas/vehicle-marker';
import { useFrame } from '../../../rendering/use-frame';
import type { AnalysisResults } from '../../../session/analysis';
import { useReferenceStore } from '../reference-store';
import { useTracedLaps, useTrack } from '../use-traced-laps';
import { SectorEditor } from './sector-editor';
import { createTrackPath } from './track-path';

const CLICK_RADIUS_REM = 2.5;

interface TrackLayerProps extends MapOverlayProps {
  results: AnalysisResults;
  settings: LapSettings;
  showsSectors: boolean;
  isEditing: boolean;
  onClose(): void;
}

/** Draws the sectors, the corners and the overlaid laps' cars over a map. */
export function TrackLayer({
  latitude,
  longitude,
  projection,
  results,
  settings,
  showsSectors,
  isEditing,
  onClose,
}: TrackLayerProps) {
  const laps = useTracedLaps(results, settings, [latitude.name, longitude.name]);
  const track = useTrack(laps, settings);
  const path = useMemo(() => track && createTrackPath(track, laps), [track, laps]);
  const { cars } = useStore(useReferenceStore().overlayCars);
  const [viewport, setViewport] = useState<MapProjection['viewport']>();
  useFrame(() => {
    if (projection.current?.viewport !== viewport) setViewport(projection.current?.viewport);
  });
  if (!track || !path)
    return (
      isEditing && (
        <div className="start-line-tools sector-tools" data-drawing>
          <span className="hint">Sectors need a timed lap with a GPS fix throughout</span>
          <button type="button" className="button" onClick={onClose}>
            Done
          </button>
        </div>
      )
    );

  const getStyle = (fraction: number): CSSProperties => {
    const position = path.getPosition(fraction);
    if (!position || !viewport) return { left: '-100%' };
    const { x, y } = viewport.toPoint(position);
    return { left: `${(100 * x) / viewport.size.widthPx}%`, top: `${(100 * y) / viewport.size.heightPx}%` };
  };
  const findFraction = (pointer: PointerEvent) => {
    const position = projection.current?.getPositionAtPointer(pointer);
    if (!position || !viewport) return undefined;
    const nearest = path.findNearest(position);
    const [a, b] = [viewport.toPoint(position), viewport.toPoint(nearest.position)];
    return Math.hypot(a.x - b.x, a.y - b.y) <= CLICK_RADIUS_REM * viewport.size.remPx ? nearest.fraction : undefined;
  };
  const carLabels = cars.map(({ label, fraction }) => {
    const position = path.getPosition(fraction);
    return { text: label, point: position && viewport?.toPoint(position) };
  });
  const placements = viewport ? layOutLabels(carLabels, viewport.size) : [];
  const labelledStarts = isEditing ? [0] : showsSectors ? [0, ...track.boundaries] : [];
  return (
    <>
      <div className="track-layer">
        {(showsSectors || isEditing) &&
          track.corners.map(({ apex }, index) => (
            <span key={index} className="track-label" data-corner style={getStyle(apex)}>
              T{index + 1}
            </span>
          ))}
        {labelledStarts.map((fraction, index) => (
          <span key={index} className="track-label" style={getStyle(fraction)}>
            S{index + 1}
          </span>
        ))}
        {cars.map(({ label, colour, fraction }, index) => (
          <div
            key={index}
            className="vehicle-marker"
            data-side={placements[index]?.side}
            style={{ ...getStyle(fraction), color: colour, '--row': placements[index]?.row ?? 0 } as CSSProperties}
          >
            <span>{label}</span>
          </div>
        ))}
      </div>
      {isEditing && (
        <SectorEditor
          settings={settings}
          track={track}
          onClose={onClose}
          getStyle={getStyle}
          findFraction={findFraction}
        />
      )}
    </>
  );
}
