/**
 * Projects GPS positions onto a plane in metres around an origin. Over a circuit, the error is a few parts in ten
 * thousand.
 */
import type { GeoPosition } from '../definitions';

/** `x` is east and `y` is north. */
export interface PlanePoint {
  x: number;
  y: number;
}

const EQUATOR_RADIUS_M = 6_378_137;
const ECCENTRICITY_SQUARED = 0.006_694_38;
const RADIANS_PER_DEGREE = Math.PI / 180;

const wrapDegrees = (degrees: number) => degrees - 360 * Math.round(degrees / 360);

/** A receiver without a fix sends zeros. */
export function isValidFix(latitude: number, longitude: number): boolean {
  return Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 && latitude !== 0 && longitude !== 0;
}

export class Projection {
  private readonly eastMPerDegree: number;
  private readonly northMPerDegree: number;

  constructor(private readonly origin: GeoPosition) {
    const flattening = 1 - ECCENTRICITY_SQUARED * Math.sin(origin.latitude * RADIANS_PER_DEGREE) ** 2;
    this.eastMPerDegree =
      (RADIANS_PER_DEGREE * EQUATOR_RADIUS_M * Math.cos(origin.latitude * RADIANS_PER_DEGREE)) / Math.sqrt(flattening);
    this.northMPerDegree = (RADIANS_PER_DEGREE * EQUATOR_RADIUS_M * (1 - ECCENTRICITY_SQUARED)) / flattening ** 1.5;
  }

  toPoint(latitude: number, longitude: number): PlanePoint {
    return {
      x: wrapDegrees(longitude - this.origin.longitude) * this.eastMPerDegree,
      y: (latitude - this.origin.latitude) * this.northMPerDegree,
    };
  }

  toPosition({ x, y }: PlanePoint): GeoPosition {
    return {
      latitude: this.origin.latitude + y / this.northMPerDegree,
      longitude: wrapDegrees(this.origin.longitude + x / this.eastMPerDegree),
    };
  }
}

/** Returns a start line of `widthM` centred on `position`, perpendicular to the direction from there to `ahead`. */
export function createStartLine(
  position: GeoPosition,
  ahead: GeoPosition,
  widthM = 30,
): { left: GeoPosition; right: GeoPosition } {
  const projection = new Projection(position);
  const { x, y } = projection.toPoint(ahead.latitude, ahead.longitude);
  const heading = Math.atan2(y, x);
  const left = { x: (-Math.sin(heading) * widthM) / 2, y: (Math.cos(heading) * widthM) / 2 };
  return { left: projection.toPosition(left), right: projection.toPosition({ x: -left.x, y: -left.y }) };
}
