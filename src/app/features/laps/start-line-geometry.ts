/** Computes start lines from a car's GPS track. */

import type { GeoPosition, LapSource } from '../../../analysis/definitions';
import { createStartLine, isValidFix, Projection } from '../../../analysis/laps/projection';
import { getValueAt } from '../../../series/sample-interval';
import { MS_US, SECOND_US } from '../../../time/units';
import type { VehicleData } from '../../session/telemetry';

export type StartLine = Extract<LapSource, { kind: 'line' }>;
type LineEnds = Pick<StartLine, 'left' | 'right'>;
export type GpsSignals = Pick<StartLine, 'latitude' | 'longitude'>;

const LINE_WIDTH_M = 24;
/** The heading is measured over at least this distance, which exceeds GPS noise. */
const MIN_HEADING_DISTANCE_M = 4;
const MAX_LOOKBACK_US = 3 * SECOND_US;
const LOOKBACK_STEP_US = 50 * MS_US;

function getPositionAt({ signals, clock }: VehicleData, gps: GpsSignals, atUs: number): GeoPosition | undefined {
  const [latitude, longitude] = [gps.latitude, gps.longitude].map((name) => {
    const series = signals.get(name);
    return series ? getValueAt(series, atUs - clock.offsetUs) : Number.NaN;
  }) as [number, number];
  return isValidFix(latitude, longitude) ? { latitude, longitude } : undefined;
}

/**
 * Returns a line perpendicular to the car's heading at `atUs` on the shared time axis, or undefined if the car had no
 * GPS fix or was stationary.
 */
export function createStartLineAt(vehicle: VehicleData, gps: GpsSignals, atUs: number): StartLine | undefined {
  const position = getPositionAt(vehicle, gps, atUs);
  if (!position) return undefined;
  const projection = new Projection(position);
  for (let lookbackUs = LOOKBACK_STEP_US; lookbackUs <= MAX_LOOKBACK_US; lookbackUs += LOOKBACK_STEP_US) {
    const earlierPosition = getPositionAt(vehicle, gps, atUs - lookbackUs);
    if (!earlierPosition) continue;
    const { x, y } = projection.toPoint(earlierPosition.latitude, earlierPosition.longitude);
    if (Math.hypot(x, y) < MIN_HEADING_DISTANCE_M) continue;
    return {
      kind: 'line',
      ...gps,
      ...createStartLine(position, projection.toPosition({ x: -x, y: -y }), LINE_WIDTH_M),
      oneWay: true,
    };
  }
  return undefined;
}

function getLineVector({ left, right }: LineEnds) {
  return new Projection(left).toPoint(right.latitude, right.longitude);
}

export function getLineLengthM(ends: LineEnds): number {
  const { x, y } = getLineVector(ends);
  return Math.hypot(x, y);
}

/**
 * Returns a start line between `ends`. It counts crossings in the direction of `trackLine`, or in both directions if
 * that is undefined.
 */
export function createDrawnLine(gps: GpsSignals, ends: LineEnds, trackLine: StartLine | undefined): StartLine {
  if (!trackLine) return { kind: 'line', ...gps, ...ends };
  const [a, b] = [getLineVector(ends), getLineVector(trackLine)];
  return { ...trackLine, ...(a.x * b.x + a.y * b.y >= 0 ? ends : { left: ends.right, right: ends.left }) };
}

/** Returns `cursorUs`, or else a time just before `rightEdgeUs`, for which the GPS fix has already arrived. */
export function getPlacementTimeUs(cursorUs: number | undefined, rightEdgeUs: number): number {
  return cursorUs ?? rightEdgeUs - SECOND_US / 2;
}

export const NO_START_LINE_MESSAGE =
  'No start line is set, because the car has no GPS fix or is stationary at that time.';
