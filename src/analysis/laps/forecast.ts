/** Projects per-lap results to the end of a race. Each uncertainty is the half-width of a 95% prediction interval. */

import { countIndexesWhile } from '../../time/binary-search';
import type { BudgetLimit } from '../definitions';
import type { Lap, LimitForecast } from '../results';
import { computeMean, computeStandardDeviation, computeSum } from './sample-statistics';

/** The 97.5th percentile of Student's t distribution, indexed by degrees of freedom. */
const T_QUANTILES = [Number.NaN, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262];
const TREND_LAP_COUNT = 6;
/** With fewer complete laps than this, a trend also uses laps that lost data. */
const MIN_COMPLETE_TREND_LAPS = 4;
/** The candidates for the ratio of one lap's change to that of the lap before, in a value that levels off. */
const DECAY_RATIOS = Array.from({ length: 140 }, (_, index) => 0.3 + index * 0.005);
const MIN_CURVE_LAP_COUNT = 4;

/** Returns the timed laps that have a value, leaving out those that lost data if `minimumCount` others remain. */
export function selectUsableLaps(laps: readonly Lap[], getValue: (lap: Lap) => number, minimumCount: number): Lap[] {
  const timedLaps = laps.filter((lap) => lap.timeUs > 0 && Number.isFinite(getValue(lap)));
  const completeLaps = timedLaps.filter((lap) => !lap.hasLostData);
  return completeLaps.length >= minimumCount ? completeLaps : timedLaps;
}

/** Returns the uncertainty of one lap's value from the scatter of the last ten `values`, or NaN for fewer than two. */
export function computeLapUncertainty(values: readonly number[]): number {
  const recent = values.slice(-T_QUANTILES.length);
  return (T_QUANTILES[recent.length - 1] ?? Number.NaN) * computeStandardDeviation(recent);
}

interface Trend {
  predict(lapNumber: number): number;
  getUncertainty(lapNumber: number): number;
  squaredError: number;
}

/** Fits `a + b * getX(lap number)` by least squares. `parameterCount` includes any parameter of `getX`. */
function fitTrend(
  laps: readonly Lap[],
  getValue: (lap: Lap) => number,
  getX: (lapNumber: number) => number,
  parameterCount: number,
): Trend {
  const meanX = computeMean(laps.map(({ number }) => getX(number)));
  const meanValue = computeMean(laps.map(getValue));
  const getDeviation = (lapNumber: number) => getX(lapNumber) - meanX;
  const sumOfSquares = computeSum(laps.map(({ number }) => getDeviation(number) ** 2));
  const slope = computeSum(laps.map((lap) => getDeviation(lap.number) * (getValue(lap) - meanValue))) / sumOfSquares;
  const predict = (lapNumber: number) => meanValue + slope * getDeviation(lapNumber);
  const squaredError = computeSum(laps.map((lap) => (getValue(lap) - predict(lap.number)) ** 2));
  const degreesOfFreedom = laps.length - parameterCount;
  const getUncertainty = (lapNumber: number) => {
    const leverage = 1 / laps.length + getDeviation(lapNumber) ** 2 / sumOfSquares;
    return (
      (T_QUANTILES[degreesOfFreedom] ?? Number.NaN) * Math.sqrt((squaredError / degreesOfFreedom) * (1 + leverage))
    );
  };
  return { predict, getUncertainty, squaredError };
}

/**
 * Fits an exponential approach to a level, as of a temperature. Returns undefined unless an F-test at 95% rejects a
 * straight line. The uncertainty covers every ratio that the same test accepts.
 */
function fitLevellingTrend(laps: readonly Lap[], getValue: (lap: Lap) => number): Trend | undefined {
  if (laps.length < MIN_CURVE_LAP_COUNT) return undefined;
  const curves = DECAY_RATIOS.map((ratio) =>
    fitTrend(laps, getValue, (lapNumber) => ratio ** (lapNumber - laps[0]!.number), 3),
  );
  const best = curves.reduce((a, b) => (b.squaredError < a.squaredError ? b : a));
  const degreesOfFreedom = laps.length - 3;
  const maxSquaredError = best.squaredError * (1 + T_QUANTILES[degreesOfFreedom]! ** 2 / degreesOfFreedom);
  if (!(fitTrend(laps, getValue, Number, 2).squaredError > maxSquaredError)) return undefined;
  const acceptedCurves = curves.filter(({ squaredError }) => squaredError <= maxSquaredError);
  const getUncertainty = (lapNumber: number) =>
    Math.max(
      ...acceptedCurves.map((curve) =>
        Math.hypot(curve.predict(lapNumber) - best.predict(lapNumber), curve.getUncertainty(lapNumber)),
      ),
    );
  return { ...best, getUncertainty };
}

/** Extends the trend of the recent laps' values of the limit at `limitIndex` to `lastLap`. */
export function forecastLimit(
  { side, value: limit }: BudgetLimit,
  limitIndex: number,
  laps: readonly Lap[],
  lastLap: number,
): LimitForecast {
  const getValue = (lap: Lap) => lap.limitValues?.[limitIndex] ?? Number.NaN;
  const timedLaps = laps.filter(({ timeUs }) => timeUs > 0);
  const [lineLaps, curveLaps] = [TREND_LAP_COUNT, T_QUANTILES.length].map((count) =>
    selectUsableLaps(timedLaps.slice(-count), getValue, MIN_COMPLETE_TREND_LAPS),
  ) as [Lap[], Lap[]];
  const curve = fitLevellingTrend(curveLaps, getValue);
  const { predict, getUncertainty } = curve ?? fitTrend(lineLaps, getValue, Number, 2);
  const sign = side === 'above' ? 1 : -1;
  const margin = sign * (limit - predict(lastLap));
  const findCrossingLap = () => {
    const nextLap = (lineLaps.at(-1)?.number ?? 0) + 1;
    const isInside = (index: number) => sign * (predict(nextLap + index) - limit) <= 1e-9 * Math.abs(limit);
    const firstLapBeyond = lineLaps.find((lap) => sign * (getValue(lap) - limit) > 0)?.number;
    return firstLapBeyond ?? nextLap + countIndexesWhile(Math.max(0, lastLap - nextLap), isInside);
  };
  return {
    projected: predict(lastLap),
    margin,
    uncertainty: getUncertainty(lastLap),
    crossingLap: margin < 0 ? findCrossingLap() : Number.NaN,
    isEstimate: (curve ? curveLaps : lineLaps).some(({ hasLostData }) => hasLostData),
  };
}

/** Advises to push or lift only if the sign of `margin` is certain. Returns undefined if either value is unknown. */
export function getPaceAdvice(margin: number, uncertainty: number): 'push' | 'hold' | 'lift' | undefined {
  if (Number.isNaN(margin + uncertainty)) return undefined;
  return margin > uncertainty ? 'push' : margin < -uncertainty ? 'lift' : 'hold';
}
