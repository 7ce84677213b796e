import type { GeoPosition } from '../../../analysis/definitions';
import { type PlanePoint, Projection } from '../../../analysis/laps/projection';
import type { Span } from '../../../time/span';
import type { CanvasSurface } from '../../rendering/canvas/canvas-host';
import { findFixIndex, type GpsFix } from './fixes';

type CanvasSize = Pick<CanvasSurface, 'widthPx' | 'heightPx' | 'remPx'>;

/** Metres east and north of a projection's origin. */
interface BoundingBox {
  west: number;
  east: number;
  south: number;
  north: number;
}

/** The minimum extent shown, so that a parked car's position noise does not fill the map. */
const MIN_EXTENT_M = 40;
/** A segment this close to the main segment is on the same circuit. */
const SAME_CIRCUIT_DISTANCE_M = 1_000;
const MARGIN_REM = 1.6;

/** Converts between geographic positions and canvas pixels. North is up, and both axes have the same scale. */
export class MapViewport {
  private readonly projection: Projection;

  constructor(
    centre: GeoPosition,
    readonly pxPerM: number,
    readonly size: CanvasSize,
  ) {
    this.projection = new Projection(centre);
  }

  toPoint({ latitude, longitude }: GeoPosition): PlanePoint {
    const { x, y } = this.projection.toPoint(latitude, longitude);
    return { x: this.size.widthPx / 2 + x * this.pxPerM, y: this.size.heightPx / 2 - y * this.pxPerM };
  }

  toPosition({ x, y }: PlanePoint): GeoPosition {
    const { widthPx, heightPx } = this.size;
    return this.projection.toPosition({ x: (x - widthPx / 2) / this.pxPerM, y: (heightPx / 2 - y) / this.pxPerM });
  }

  /** Whether a pixel is on the canvas, and at least `insetPx` from its edges. */
  contains({ x, y }: PlanePoint, insetPx = 0): boolean {
    return Math.min(x, y, this.size.widthPx - x, this.size.heightPx - y) >= insetPx;
  }
}

function getBoundingBox(fixes: readonly GpsFix[], projection: Projection): BoundingBox {
  const infinity = Number.POSITIVE_INFINITY;
  const box = { west: infinity, east: -infinity, south: infinity, north: -infinity };
  for (const { latitude, longitude } of fixes) {
    const { x, y } = projection.toPoint(latitude, longitude);
    box.west = Math.min(box.west, x);
    box.east = Math.max(box.east, x);
    box.south = Math.min(box.south, y);
    box.north = Math.max(box.north, y);
  }
  return box;
}

const mergeBoxes = (a: BoundingBox, b: BoundingBox): BoundingBox => ({
  west: Math.min(a.west, b.west),
  east: Math.max(a.east, b.east),
  south: Math.min(a.south, b.south),
  north: Math.max(a.north, b.north),
});

/**
 * Fits a viewport to the circuit: the segment with the most fixes in `span`, and all segments near it. This excludes a
 * receiver's inaccurate first fixes and a car at another circuit. Returns `previous` while it still fits, so that the
 * map does not move.
 */
export function fitViewport(
  segments: readonly GpsFix[][],
  span: Span,
  size: CanvasSize,
  previous?: MapViewport,
): MapViewport | undefined {
  if (segments.length === 0) return undefined;
  const countVisibleFixes = (fixes: GpsFix[]) => findFixIndex(fixes, span.toUs) - findFixIndex(fixes, span.fromUs);
  const mainSegment = segments.reduce((a, b) =>
    (countVisibleFixes(b) - countVisibleFixes(a) || b.length - a.length) > 0 ? b : a,
  );
  const projection = new Projection(mainSegment[0]!);
  const mainBox = getBoundingBox(mainSegment, projection);
  const maxDistanceM = Math.max(SAME_CIRCUIT_DISTANCE_M, mainBox.east - mainBox.west, mainBox.north - mainBox.south);
  const { west, east, south, north } = segments
    .map((fixes) => (fixes === mainSegment ? mainBox : getBoundingBox(fixes, projection)))
    .filter(
      (box) =>
        Math.max(
          box.west - mainBox.east,
          mainBox.west - box.east,
          box.south - mainBox.north,
          mainBox.south - box.north,
        ) < maxDistanceM,
    )
    .reduce(mergeBoxes);

  const marginPx = Math.min(MARGIN_REM * size.remPx, size.widthPx / 6, size.heightPx / 6);
  const pxPerM = Math.min(
    (size.widthPx - 2 * marginPx) / Math.max(east - west, MIN_EXTENT_M),
    (size.heightPx - 2 * marginPx) / Math.max(north - south, MIN_EXTENT_M),
  );
  const corners = [projection.toPosition({ x: west, y: south }), projection.toPosition({ x: east, y: north })];
  if (
    previous?.size === size &&
    previous.pxPerM > pxPerM * 0.85 &&
    corners.every((corner) => previous.contains(previous.toPoint(corner), marginPx / 2))
  )
    return previous;
  return new MapViewport(projection.toPosition({ x: (west + east) / 2, y: (south + north) / 2 }), pxPerM, size);
}
