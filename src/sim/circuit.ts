import { interpolate } from './math';

interface PlanePoint {
  eastM: number;
  northM: number;
}

/** A point on the racing line. Angles are anticlockwise from east, and a left turn has positive curvature. */
export interface TrackPoint extends PlanePoint {
  headingRad: number;
  curvaturePerM: number;
}

/** A fictional location in the Atlantic. The main straight runs due east through this point. */
export const START_LINE = { latitude: 41.5, longitude: -33.25 };
const METRES_PER_DEGREE = 111_195;

/** The circuit as a polygon, driven anticlockwise, with the radius that rounds each corner. */
const CORNERS: [eastM: number, northM: number, radiusM: number][] = [
  [112, 0, 20],
  [146, 78, 10.5],
  [126, 89, 10.5],
  [92, 34, 13],
  [44, 48, 22],
  [58, 122, 30],
  [-12, 136, 36],
  [-36, 94, 10],
  [-60, 114, 10],
  [-146, 92, 9],
  [-142, 73, 9],
  [-62, 66, 16],
  [-66, 32, 16],
  [-112, 30, 14],
  [-112, 0, 14],
];

const SPACING_M = 0.5;
/**
 * Each pass is a three-point moving average. Together they make the curvature change gradually into and out of each
 * corner.
 */
const SMOOTHING_PASSES = 90;

const getDistanceM = (a: PlanePoint, b: PlanePoint) => Math.hypot(b.eastM - a.eastM, b.northM - a.northM);
const getBearingRad = (a: PlanePoint, b: PlanePoint) => Math.atan2(b.northM - a.northM, b.eastM - a.eastM);
const getTurnRad = (fromRad: number, toRad: number) => Math.atan2(Math.sin(toRad - fromRad), Math.cos(toRad - fromRad));
const getCyclic = <T>(loop: T[], index: number) => loop.at(index % loop.length)!;

function translatePoint(from: PlanePoint, angleRad: number, lengthM: number): PlanePoint {
  return { eastM: from.eastM + Math.cos(angleRad) * lengthM, northM: from.northM + Math.sin(angleRad) * lengthM };
}

function createRoundedOutline(): PlanePoint[] {
  const vertices = CORNERS.map(([eastM, northM]) => ({ eastM, northM }));
  const arcs = vertices.flatMap((vertex, index) => {
    const entryRad = getBearingRad(getCyclic(vertices, index - 1), vertex);
    const sweepRad = getTurnRad(entryRad, getBearingRad(vertex, getCyclic(vertices, index + 1)));
    const radiusM = CORNERS[index]![2];
    const inwardRad = entryRad + (Math.sign(sweepRad) * Math.PI) / 2;
    const centre = translatePoint(
      translatePoint(vertex, entryRad, -radiusM * Math.abs(Math.tan(sweepRad / 2))),
      inwardRad,
      radiusM,
    );
    return Array.from({ length: 65 }, (_, arcStep) =>
      translatePoint(centre, inwardRad + (sweepRad * arcStep) / 64, -radiusM),
    );
  });
  return [{ eastM: 0, northM: 0 }, ...arcs];
}

/** Resamples a closed loop so that its points are equally spaced. */
function resampleEvenly(loop: PlanePoint[]): PlanePoint[] {
  const lengthsM = loop.map((point, index) => getDistanceM(point, getCyclic(loop, index + 1)));
  const totalM = lengthsM.reduce((sum, lengthM) => sum + lengthM);
  const count = Math.round(totalM / SPACING_M);
  let edgeIndex = 0;
  let edgeStartM = 0;
  return Array.from({ length: count }, (_, index) => {
    const alongM = (index * totalM) / count;
    while (edgeStartM + lengthsM[edgeIndex]! < alongM) edgeStartM += lengthsM[edgeIndex++]!;
    return translatePoint(
      loop[edgeIndex]!,
      getBearingRad(loop[edgeIndex]!, getCyclic(loop, edgeIndex + 1)),
      alongM - edgeStartM,
    );
  });
}

function smoothLoop(loop: PlanePoint[]): PlanePoint[] {
  return loop.map((point, index) => {
    const previous = getCyclic(loop, index - 1);
    const next = getCyclic(loop, index + 1);
    return {
      eastM: (previous.eastM + point.eastM + next.eastM) / 3,
      northM: (previous.northM + point.northM + next.northM) / 3,
    };
  });
}

/** The racing line, by distance from the start line. */
export class Circuit {
  readonly points: TrackPoint[];
  readonly spacingM: number;
  readonly lengthM: number;

  constructor() {
    let line = resampleEvenly(createRoundedOutline());
    for (let pass = 0; pass < SMOOTHING_PASSES; pass++) line = smoothLoop(line);
    line = resampleEvenly(line);
    this.spacingM = getDistanceM(line[0]!, line[1]!);
    this.lengthM = this.spacingM * line.length;
    const headingsRad = line.map((_, index) => getBearingRad(getCyclic(line, index - 1), getCyclic(line, index + 1)));
    this.points = line.map((point, index) => ({
      ...point,
      headingRad: headingsRad[index]!,
      curvaturePerM:
        getTurnRad(getCyclic(headingsRad, index - 1), getCyclic(headingsRad, index + 1)) / (2 * this.spacingM),
    }));
  }

  getPointAt(lapDistanceM: number): TrackPoint {
    const position = lapDistanceM / this.spacingM;
    const index = Math.floor(position);
    const fraction = position - index;
    const from = getCyclic(this.points, index);
    const to = getCyclic(this.points, index + 1);
    return {
      eastM: interpolate(from.eastM, to.eastM, fraction),
      northM: interpolate(from.northM, to.northM, fraction),
      headingRad: from.headingRad + getTurnRad(from.headingRad, to.headingRad) * fraction,
      curvaturePerM: interpolate(from.curvaturePerM, to.curvaturePerM, fraction),
    };
  }
}

export function toLatitude(northM: number): number {
  return START_LINE.latitude + northM / METRES_PER_DEGREE;
}

export function toLongitude(eastM: number): number {
  return START_LINE.longitude + eastM / (METRES_PER_DEGREE * Math.cos((START_LINE.latitude * Math.PI) / 180));
}
