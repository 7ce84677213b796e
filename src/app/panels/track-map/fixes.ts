/** Converts a GPS receiver's samples to fixes, and removes invalid positions and outliers. */

import type { GeoPosition } from '../../../analysis/definitions';
import { isValidFix, Projection } from '../../../analysis/laps/projection';
import { isValidAt } from '../../../series/sample-interval';
import { countWhile } from '../../../time/binary-search';
import type { Span } from '../../../time/span';
import { SECOND_US } from '../../../time/units';
import { forEachPair, selectPrimarySeries } from '../../rendering/traces/join-series';
import { toVehicleTime } from '../../session/telemetry';
import type { MapVehicle } from './map-vehicles';

export interface GpsFix extends GeoPosition {
  /** In session time. */
  atUs: number;
  /** The sample's index in the primary series of the join. It is valid until that series changes. */
  index: number;
  /** Whether a line is drawn from the previous fix to this one. */
  isJoined: boolean;
}

const MAX_SPEED_MPS = 150;
/** The normal position error of a receiver. */
const POSITION_TOLERANCE_M = 25;
/**
 * The maximum travel time allowed for across a gap. A fix beyond the distance reachable in this time starts a new
 * segment.
 */
const MAX_GAP_TRAVEL_S = 2;
/** A segment with fewer fixes than this is treated as a receiver error, unless it is the only one. */
const MIN_SEGMENT_FIXES = 5;

/**
 * Returns a vehicle's fixes in `span`, split into segments at physically impossible jumps. Zeros and outliers are
 * omitted.
 */
export function readFixSegments(
  { latitude, longitude }: Pick<MapVehicle, 'latitude' | 'longitude'>,
  span: Span,
): GpsFix[][] {
  const { vehicle } = latitude;
  const primary = selectPrimarySeries(latitude.series, longitude.series);
  const isContinuous = (fix: GpsFix, index: number) =>
    primary.segmentIds[fix.index] === primary.segmentIds[index] &&
    isValidAt(primary, fix.index, primary.timeUs[index]!);
  const segments: GpsFix[][] = [];
  let projection: Projection | undefined;
  // A logger may repeat a slow receiver's last fix, so speed is measured from when the position last changed.
  let lastPosition = { x: 0, y: 0, sinceUs: 0 };
  forEachPair(
    latitude.series,
    longitude.series,
    toVehicleTime(vehicle, span),
    (timeUs, latitudeDeg, longitudeDeg, index) => {
      if (!isValidFix(latitudeDeg, longitudeDeg)) return;
      const fix = {
        latitude: latitudeDeg,
        longitude: longitudeDeg,
        atUs: timeUs + vehicle.clock.offsetUs,
        index,
        isJoined: false,
      };
      const previousFix = segments.at(-1)?.at(-1);
      const point = projection?.toPoint(latitudeDeg, longitudeDeg);
      const movedM = point
        ? Math.sqrt((point.x - lastPosition.x) ** 2 + (point.y - lastPosition.y) ** 2)
        : Number.POSITIVE_INFINITY;
      fix.isJoined = previousFix !== undefined && isContinuous(previousFix, index);
      const intervalS = fix.isJoined ? (fix.atUs - previousFix!.atUs) / SECOND_US : 0;
      const travelTimeS = Math.max(intervalS, Math.min((timeUs - lastPosition.sinceUs) / SECOND_US, MAX_GAP_TRAVEL_S));
      if (point && movedM <= POSITION_TOLERANCE_M + MAX_SPEED_MPS * travelTimeS) {
        segments.at(-1)!.push(fix);
        if (movedM > 0) lastPosition = { x: point.x, y: point.y, sinceUs: timeUs };
      } else {
        segments.push([fix]);
        projection = new Projection(fix);
        lastPosition = { x: 0, y: 0, sinceUs: timeUs };
      }
    },
  );
  const longSegments = segments.filter(({ length }) => length >= MIN_SEGMENT_FIXES);
  const validSegments = longSegments.length > 0 || segments.length > 1 ? longSegments : segments;
  for (const [segmentIndex, [firstFix]] of validSegments.entries()) {
    // Omitting an outlier does not break the line if the next segment resumes within `POSITION_TOLERANCE_M`.
    const previousFix = validSegments[segmentIndex - 1]?.at(-1);
    const displacement = previousFix && new Projection(previousFix).toPoint(firstFix!.latitude, firstFix!.longitude);
    firstFix!.isJoined =
      displacement !== undefined &&
      isContinuous(previousFix!, firstFix!.index) &&
      Math.hypot(displacement.x, displacement.y) <= POSITION_TOLERANCE_M;
  }
  return validSegments;
}

/** Returns the index of the last fix at or before `atUs`, or -1. */
export function findFixIndex(fixes: readonly GpsFix[], atUs: number): number {
  return countWhile(fixes, (fix) => fix.atUs <= atUs) - 1;
}
