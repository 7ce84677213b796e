import type { PlanePoint } from '../../../analysis/laps/projection';
import { type CanvasSurface, formatFont } from '../../rendering/canvas/canvas-host';
import { layOutLabels, type PixelBox } from '../../rendering/canvas/vehicle-marker';
import { formatDuration } from '../../ui/format';
import type { GpsFix } from './fixes';
import type { MapViewport } from './viewport';

/** Both limits apply to each vehicle. */
const MAX_MARKED_GAPS = 200;
const MAX_LABELLED_GAPS = 4;
const FONT_REM = 0.82;

interface TrailGap {
  durationUs: number;
  endpoints: [PlanePoint, PlanePoint];
}

/** Returns the gaps in a vehicle's trail, longest first. */
function findTrailGaps(fixes: readonly GpsFix[], viewport: MapViewport): TrailGap[] {
  return fixes
    .flatMap((to, index) => (index > 0 && !to.isJoined ? [{ from: fixes[index - 1]!, to }] : []))
    .map(
      ({ from, to }): TrailGap => ({
        durationUs: to.atUs - from.atUs,
        endpoints: [viewport.toPoint(from), viewport.toPoint(to)],
      }),
    )
    .sort((a, b) => b.durationUs - a.durationUs)
    .slice(0, MAX_MARKED_GAPS);
}

function paintCrosses({ context, remPx, renderStyle }: CanvasSurface, points: readonly PlanePoint[]): void {
  const armPx = remPx * 0.3;
  context.beginPath();
  for (const { x, y } of points) {
    for (const slope of [armPx, -armPx]) {
      context.moveTo(x - armPx, y - slope);
      context.lineTo(x + armPx, y + slope);
    }
  }
  Object.assign(context, { strokeStyle: renderStyle.palette.panel, lineWidth: remPx * 0.4 });
  context.stroke();
  Object.assign(context, { strokeStyle: renderStyle.palette.alarm, lineWidth: remPx * 0.16 });
  context.stroke();
}

function paintGapLabels(surface: CanvasSurface, labels: readonly { text: string; point: PlanePoint }[]): PixelBox[] {
  const { context, remPx, renderStyle } = surface;
  Object.assign(context, {
    font: formatFont(remPx * FONT_REM, 600),
    textBaseline: 'middle',
    fillStyle: renderStyle.palette.alarm,
  });
  Object.assign(context, { strokeStyle: renderStyle.palette.panel, lineWidth: remPx * 0.3 });
  return layOutLabels(labels, surface, { fontRem: FONT_REM }).map((placement, index) => {
    const { side, box } = placement!;
    const nearEdge = side === 'right' ? 'left' : 'right';
    const textArguments = [labels[index]!.text, box[nearEdge], (box.top + box.bottom) / 2] as const;
    context.textAlign = nearEdge;
    context.strokeText(...textArguments);
    context.fillText(...textArguments);
    return box;
  });
}

/**
 * Draws a cross at both ends of each gap in the trails, and labels the longest gaps with their durations. Returns the
 * labels' boxes.
 */
export function paintGaps(
  surface: CanvasSurface,
  viewport: MapViewport,
  trails: readonly { vehicle: { id: string }; fixes: readonly GpsFix[] }[],
): PixelBox[] {
  const labels = trails.flatMap(({ vehicle, fixes }) => {
    const gaps = findTrailGaps(fixes, viewport);
    paintCrosses(
      surface,
      gaps.flatMap(({ endpoints }) => endpoints),
    );
    const labelPrefix = trails.length > 1 ? `${vehicle.id} ` : '';
    return gaps.slice(0, MAX_LABELLED_GAPS).map(({ durationUs, endpoints }) => ({
      text: `${labelPrefix}${formatDuration(durationUs)} gap`,
      point: endpoints[0],
    }));
  });
  return paintGapLabels(surface, labels);
}
