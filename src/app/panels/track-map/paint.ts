import type { PlanePoint } from '../../../analysis/laps/projection';
import { type CanvasSurface, formatFont } from '../../rendering/canvas/canvas-host';
import { roundUpToNiceStep } from '../../rendering/plot/scale';
import type { GpsFix } from './fixes';
import type { MapViewport } from './viewport';

/** Covered strokes are culled only beyond this count, since culling slightly roughens the line's edge. */
const STROKE_CULLING_THRESHOLD = 2_500;

interface Stroke {
  from: PlanePoint;
  to: PlanePoint;
  fix: GpsFix;
}

/**
 * Returns the strokes that draw `fixes`, oldest first. Fixes closer than half of `widthPx` are merged, and strokes that
 * a later lap covers are culled, so the cost of painting is bounded by the circuit's length on screen rather than by
 * the number of laps.
 */
function computeStrokes(fixes: readonly GpsFix[], viewport: MapViewport, widthPx: number): Stroke[] {
  const cellPx = widthPx / 2;
  const getCellKey = ({ x, y }: PlanePoint) => Math.floor(y / cellPx) * 0x4000 + Math.floor(x / cellPx);
  const coveredCells = new Set<number>();
  const strokes: Stroke[] = [];
  let strokeEnd: { to: PlanePoint; fix: GpsFix } | undefined;
  for (let index = fixes.length - 1; index >= 0; index--) {
    const fix = fixes[index]!;
    const from = viewport.toPoint(fix);
    const startsLine = index === 0 || !fix.isJoined;
    strokeEnd ??= { to: from, fix };
    if (!startsLine && Math.abs(from.x - strokeEnd.to.x) + Math.abs(from.y - strokeEnd.to.y) < cellPx) continue;
    const cell = getCellKey(from);
    if (viewport.contains(from) && (startsLine || strokes.length < STROKE_CULLING_THRESHOLD || !coveredCells.has(cell)))
      strokes.push({ from, to: strokeEnd.to, fix: strokeEnd.fix });
    coveredCells.add(cell);
    strokeEnd = startsLine ? undefined : { to: from, fix };
  }
  return strokes.reverse();
}

/** Draws a line through `fixes`, with a break before each fix whose `isJoined` is false. */
export function paintPolyline(
  { context }: CanvasSurface,
  viewport: MapViewport,
  fixes: readonly GpsFix[],
  widthPx: number,
  getColour: (fix: GpsFix) => string,
): void {
  Object.assign(context, { lineWidth: widthPx, lineCap: 'round', lineJoin: 'round' });
  let colour = '';
  let pathEnd: PlanePoint | undefined;
  context.beginPath();
  for (const { from, to, fix } of computeStrokes(fixes, viewport, widthPx)) {
    const nextColour = getColour(fix);
    if (nextColour !== colour) {
      context.stroke();
      context.beginPath();
      context.strokeStyle = nextColour;
      colour = nextColour;
      pathEnd = undefined;
    }
    if (pathEnd !== from) context.moveTo(from.x, from.y);
    // A zero-length stroke draws nothing, so the small offset makes an isolated fix a dot.
    context.lineTo(to.x + 0.01, to.y);
    pathEnd = to;
  }
  context.stroke();
}

export function paintScaleBar(
  { context, widthPx, heightPx, remPx, renderStyle }: CanvasSurface,
  { pxPerM }: MapViewport,
): void {
  const lengthM = roundUpToNiceStep(Math.min(widthPx / 10, remPx * 4) / pxPerM);
  const lengthPx = Math.round(lengthM * pxPerM);
  const linePx = Math.max(1, Math.round(remPx / 13));
  const [left, baselinePx, tickPx] = [0.6 * remPx, heightPx - 0.5 * remPx, 0.3 * remPx].map(Math.round) as [
    number,
    number,
    number,
  ];
  Object.assign(context, { fillStyle: renderStyle.palette.muted, font: formatFont(remPx * 0.82) });
  Object.assign(context, { textAlign: 'left', textBaseline: 'alphabetic' });
  context.fillRect(left, baselinePx - linePx, lengthPx, linePx);
  for (const x of [left, left + lengthPx - linePx]) context.fillRect(x, baselinePx - tickPx, linePx, tickPx);
  context.fillText(lengthM >= 1000 ? `${lengthM / 1000} km` : `${lengthM} m`, left + lengthPx + tickPx, baselinePx);
}
