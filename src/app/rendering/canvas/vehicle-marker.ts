import { createElement, setDataAttribute, setText } from '../../ui/dom';
import type { TraceColour } from '../../ui/theme';
import { formatAge } from '../traces/reading';
import { type CanvasSurface, positionOverCanvas } from './canvas-host';

export interface VehicleMarker {
  label: string;
  colour: TraceColour;
  /** The position in canvas pixels. The marker is hidden if this is undefined. */
  point: { x: number; y: number } | undefined;
  /** The age of the position if it is stale, otherwise undefined. */
  staleAgeUs: number | undefined;
}

/** A label's dimensions, matching canvas.css. Its width is estimated, since measuring it would force a layout. */
const LABEL_REM = { height: 1.5, characterWidth: 0.62, padding: 0.6, gap: 0.7 };
const DOT_RADIUS_REM = 0.55;

export interface PixelBox {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

interface LabelPlacement {
  side: 'left' | 'right';
  /** The offset of the label's top below the dot's centre, in label heights. */
  row: number;
  box: PixelBox;
}

const getOverlapArea = (a: PixelBox, b: PixelBox) =>
  Math.max(0, Math.min(a.right, b.right) - Math.max(a.left, b.left)) *
  Math.max(0, Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));

/**
 * Positions each label beside its dot. It takes the nearest position inside the canvas that overlaps no dot, earlier
 * label or obstacle, or else the one with the least overlap. `fontRem` is the labels' font size.
 */
export function layOutLabels(
  labels: readonly { text: string; point: VehicleMarker['point'] }[],
  { widthPx, heightPx, remPx }: Pick<CanvasSurface, 'widthPx' | 'heightPx' | 'remPx'>,
  { obstacles = [], fontRem = 1 }: { obstacles?: readonly PixelBox[]; fontRem?: number } = {},
): (LabelPlacement | undefined)[] {
  const [dotRadiusPx, rowPx, gapPx] = [
    DOT_RADIUS_REM * remPx,
    LABEL_REM.height * fontRem * remPx,
    LABEL_REM.gap * remPx,
  ];
  const occupied = labels.flatMap(({ point }) =>
    point
      ? [
          {
            left: point.x - dotRadiusPx,
            top: point.y - dotRadiusPx,
            right: point.x + dotRadiusPx,
            bottom: point.y + dotRadiusPx,
          },
        ]
      : [],
  );
  occupied.push(...obstacles);
  const rows = Array.from({ length: 2 * labels.length + obstacles.length }, (_, index) => [-1 - index, index]).flat();
  return labels.map(({ text, point }) => {
    if (!point || text === '') return undefined;
    const labelWidthPx = (text.length * LABEL_REM.characterWidth + LABEL_REM.padding) * fontRem * remPx;
    const candidates = rows.flatMap((row) =>
      (['right', 'left'] as const).map((side) => {
        const left = side === 'right' ? point.x + gapPx : point.x - gapPx - labelWidthPx;
        const top = point.y + row * rowPx;
        return { side, row, box: { left, top, right: left + labelWidthPx, bottom: top + rowPx } };
      }),
    );
    const visibleCandidates = candidates.filter(
      ({ box }) => box.left >= 0 && box.top >= 0 && box.right <= widthPx && box.bottom <= heightPx,
    );
    const overlapAreas = visibleCandidates.map(({ box }) =>
      occupied.reduce((area, other) => area + getOverlapArea(box, other), 0),
    );
    const placement = visibleCandidates[overlapAreas.indexOf(Math.min(...overlapAreas))] ?? candidates[0]!;
    occupied.push(placement.box);
    return placement;
  });
}

/** Renders each marker as a child of `layer`: a dot with a label. A stale marker is hollow and shows its age. */
export function renderVehicleMarkers(
  layer: HTMLElement,
  markers: readonly VehicleMarker[],
  surface: CanvasSurface,
  obstacles: readonly PixelBox[] = [],
): void {
  while (layer.children.length > markers.length) layer.lastElementChild!.remove();
  const labels = markers.map(({ label, point, staleAgeUs }) => ({
    point,
    text: [label, point && staleAgeUs !== undefined && formatAge(staleAgeUs)].filter(Boolean).join(' · '),
  }));
  const placements = layOutLabels(labels, surface, { obstacles });
  for (const [index, { colour, point, staleAgeUs }] of markers.entries()) {
    const element = (layer.children[index] as HTMLElement | undefined) ?? createElement('div', 'vehicle-marker', layer);
    positionOverCanvas(element, point, surface);
    if (!point) continue;
    const { side = 'right', row = 0 } = placements[index] ?? {};
    element.style.color = `var(--${colour})`;
    element.style.setProperty('--row', String(row));
    setDataAttribute(element, 'state', staleAgeUs === undefined ? 'fresh' : 'stale');
    setDataAttribute(element, 'side', side);
    setText(element.firstElementChild ?? createElement('span', '', element), labels[index]!.text);
  }
}
