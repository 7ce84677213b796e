import { FlagTriangleRight } from 'lucide-react';
import { type PointerEvent, useRef, useState } from 'react';
import type { GeoPosition } from '../../../analysis/definitions';
import { useLapSettings } from '../../analysis-runner/use-analysis-results';
import { useCommands } from '../../commands/use-commands';
import type { MapOverlayProps, MapProjection } from '../../extension-api/slots';
import { useNotifications } from '../../notifications/notification-store';
import { useFrame } from '../../rendering/use-frame';
import { useActiveSession } from '../../session/session-manager';
import { useSaveLapSettings } from './use-save-lap-settings';
import './laps.css';
import {
  createDrawnLine,
  createStartLineAt,
  getPlacementTimeUs,
  NO_START_LINE_MESSAGE,
  type StartLine,
} from './start-line-geometry';

/** A press that moves less than this is a click. */
const CLICK_TOLERANCE_PX = 6;

interface PointerPosition {
  clientX: number;
  clientY: number;
}

/** Shows the start line over a track map, and lets the user draw it. */
export function StartLineEditor({ latitude, longitude, projection }: MapOverlayProps) {
  const notifications = useNotifications();
  const saveLapSettings = useSaveLapSettings();
  const { view, source } = useActiveSession();
  const settings = useLapSettings();
  const [viewport, setViewport] = useState<MapProjection['viewport']>();
  const [isDrawing, setDrawing] = useState(false);
  const [draggedEnds, setDraggedEnds] = useState<{ left: GeoPosition; right: GeoPosition }>();
  const pointerDownRef = useRef<PointerPosition>(undefined);
  useFrame(({ shouldUpdateReadouts }) => {
    if (shouldUpdateReadouts && projection.current?.viewport !== viewport) setViewport(projection.current?.viewport);
  });

  const { vehicle } = latitude;
  const gps = { latitude: latitude.name, longitude: longitude.name };
  const setLine = (line: StartLine | undefined) => {
    if (!line) return notifications.show({ id: 'start-line', text: NO_START_LINE_MESSAGE });
    notifications.dismiss('start-line');
    setDrawing(false);
    saveLapSettings({ ...settings, source: line });
  };
  const placeAtCursor = () => {
    const rightEdgeUs = Math.min(view.getSpan().toUs, source.nowUs());
    setLine(createStartLineAt(vehicle, gps, getPlacementTimeUs(view.getState().cursorUs, rightEdgeUs)));
  };
  useCommands([{ id: 'start-line', label: 'Start line at the cursor', group: 'Laps', run: placeAtCursor }]);

  const getDragEnds = (pointer: PointerPosition) => {
    const [left, right] = [pointerDownRef.current, pointer].map(
      (end) => end && projection.current!.getPositionAtPointer(end),
    );
    return left && right && { left, right };
  };
  const getTrackLineAt = (pointer: PointerPosition) => {
    const atUs = projection.current!.findTimeAtPointer(pointer, view.getSpan());
    return atUs === undefined ? undefined : createStartLineAt(vehicle, gps, atUs);
  };
  const handlePointerUp = (to: PointerEvent) => {
    const [from, ends] = [pointerDownRef.current, getDragEnds(to)];
    pointerDownRef.current = undefined;
    setDraggedEnds(undefined);
    if (!from || !ends || to.type === 'pointercancel') return;
    const isClick = Math.hypot(to.clientX - from.clientX, to.clientY - from.clientY) < CLICK_TOLERANCE_PX;
    const trackLine = getTrackLineAt({
      clientX: (from.clientX + to.clientX) / 2,
      clientY: (from.clientY + to.clientY) / 2,
    });
    setLine(isClick ? trackLine : createDrawnLine(gps, ends, trackLine));
  };

  const ends = draggedEnds ?? (settings?.source.kind === 'line' ? settings.source : undefined);
  const [leftPixel, rightPixel] = viewport && ends ? [viewport.toPoint(ends.left), viewport.toPoint(ends.right)] : [];
  const { widthPx = 1, heightPx = 1, remPx = 1 } = viewport?.size ?? {};
  return (
    <>
      <div
        className="start-line"
        data-drawing={isDrawing}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          pointerDownRef.current = { clientX: event.clientX, clientY: event.clientY };
        }}
        onPointerMove={(event) => setDraggedEnds(getDragEnds(event))}
        onPointerUp={handlePointerUp}
        onPointerCancel={handlePointerUp}
      >
        {leftPixel && rightPixel && (
          <svg viewBox={`0 0 ${widthPx} ${heightPx}`} role="img" aria-label="The start line">
            <path
              d={`M${leftPixel.x} ${leftPixel.y}L${rightPixel.x} ${rightPixel.y}`}
              stroke="var(--text)"
              strokeWidth={remPx * 0.42}
              strokeLinecap="square"
            />
            <path
              d={`M${leftPixel.x} ${leftPixel.y}L${rightPixel.x} ${rightPixel.y}`}
              stroke="var(--panel)"
              strokeWidth={remPx * 0.24}
              strokeDasharray={remPx * 0.24}
            />
          </svg>
        )}
      </div>
      <div className="start-line-tools" data-drawing={isDrawing}>
        {isDrawing && (
          <>
            <span className="hint">Drag across the track, or click on it</span>
            <button type="button" className="button" onClick={placeAtCursor}>
              At the cursor
            </button>
          </>
        )}
        <button type="button" className="button quiet" aria-pressed={isDrawing} onClick={() => setDrawing(!isDrawing)}>
          <FlagTriangleRight aria-hidden /> Start line
        </button>
      </div>
    </>
  );
}
