import type { GeoPosition } from '../../../../analysis/definitions';
import { interpolateLinear, normalizeLap } from '../../../../analysis/laps/overlay';
import { isValidFix, Projection } from '../../../../analysis/laps/projection';
import type { TracedLap } from '../../../../analysis/laps/sectors';
import type { Track } from '../use-traced-laps';

/** Converts between fractions of the lap's length and geographic positions. */
export interface TrackPath {
  getPosition(fraction: number): GeoPosition | undefined;
  /** Returns the point of the path that is nearest to `position`. */
  findNearest(position: GeoPosition): { fraction: number; position: GeoPosition };
}

/**
 * Returns the path of the track's own lap, or else of the newest lap with a fix throughout. The first two signals of
 * each trace must be the latitude and the longitude.
 */
export function createTrackPath(track: Track, laps: readonly TracedLap[]): TrackPath | undefined {
  for (const trace of [track.trace, ...laps.flatMap(({ trace }) => trace ?? []).reverse()]) {
    const [latitudes = [], longitudes = []] = trace.signals.map(({ values }) => values);
    const positions = latitudes.map((latitude, index) => ({ latitude, longitude: longitudes[index]! }));
    const lap = normalizeLap(trace, track.lengthM);
    if (
      !lap?.isMeasured(0, lap.lengthM) ||
      !positions.every(({ latitude, longitude }) => isValidFix(latitude, longitude))
    )
      continue;
    return {
      getPosition(fraction) {
        const [latitude, longitude] = [latitudes, longitudes].map((values) =>
          interpolateLinear(lap.distanceM, values, fraction * lap.lengthM),
        );
        return Number.isNaN(latitude) ? undefined : { latitude: latitude!, longitude: longitude! };
      },
      findNearest(position) {
        const projection = new Projection(position);
        const offsetsM = positions.map(({ latitude, longitude }) => {
          const { x, y } = projection.toPoint(latitude, longitude);
          return Math.hypot(x, y);
        });
        const index = offsetsM.indexOf(Math.min(...offsetsM));
        return { fraction: lap.distanceM[index]! / lap.lengthM, position: positions[index]! };
      },
    };
  }
  return undefined;
}
