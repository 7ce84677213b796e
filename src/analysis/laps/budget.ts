import type { BudgetSettings } from '../definitions';
import type { BudgetStatus, Lap } from '../results';
import { computeLapUncertainty, forecastLimit, selectUsableLaps } from './forecast';

const AVERAGED_LAP_COUNT = 3;

const sumUsed = (laps: readonly Lap[]) => laps.reduce((sum, { used }) => sum + (used || 0), 0);

/**
 * `laps` ends with the current lap. `remainingValue` is the current value of `settings.remainingSignal`, if that is
 * set.
 */
export function computeBudget(settings: BudgetSettings, laps: readonly Lap[], remainingValue: number): BudgetStatus {
  const { targetPerLap = Number.NaN, capacity = Number.NaN, fromLap = 0, lastLap = Number.NaN } = settings;
  const current = laps.at(-1);
  const finished = laps.filter((lap) => lap.endUs !== undefined && lap.number > 0);
  const usableLaps = selectUsableLaps(finished, ({ used }) => used, 1);
  const recent = usableLaps.slice(-AVERAGED_LAP_COUNT);
  const averagePerLap = sumUsed(recent) / recent.length;

  const counted = laps.filter((lap) => lap.number >= fromLap);
  const hasRemainingSignal = settings.remainingSignal !== undefined;
  const isUnknown = counted.length > 0 && counted.every(({ used }) => Number.isNaN(used));
  const remaining = hasRemainingSignal ? remainingValue : isUnknown ? Number.NaN : capacity - sumUsed(counted);
  // The page may have been opened after some laps were driven.
  const hasUnseenLaps = (laps.find((lap) => lap.number > 0)?.number ?? 0) > Math.max(1, fromLap);
  const usedThisLap = current?.used ?? Number.NaN;
  const lapsToGo = Math.max(0, lastLap - Math.max(1, current?.number ?? 1) + 1);
  const usedThisRaceLap = current?.number ? usedThisLap || 0 : 0;
  // The current lap uses the average, or what it has used already if that is more.
  const neededToFinish = lapsToGo === 0 ? 0 : lapsToGo * averagePerLap - Math.min(usedThisRaceLap, averagePerLap);
  const lapUncertainty = computeLapUncertainty(usableLaps.map(({ used }) => used));
  return {
    laps: finished.map(({ number, used, hasLostData }) => ({
      number,
      used,
      overTarget: used - targetPerLap,
      isEstimate: hasLostData,
    })),
    usedThisLap,
    averagePerLap,
    remaining,
    lapsLeft: averagePerLap > 0 ? Math.max(0, remaining) / averagePerLap : Number.NaN,
    lapsToGo,
    allowedPerLap: lapsToGo > 0 ? Math.max(0, remaining + usedThisRaceLap) / lapsToGo : Number.NaN,
    allowedUncertainty: lapsToGo > 0 ? lapUncertainty / Math.sqrt(lapsToGo) : Number.NaN,
    margin: remaining - neededToFinish,
    // Each remaining lap varies independently, and all of them share the error of `averagePerLap`.
    marginUncertainty: lapUncertainty * Math.sqrt(lapsToGo + lapsToGo ** 2 / recent.length),
    limits: (settings.limits ?? []).map((limit, index) => forecastLimit(limit, index, finished, lastLap)),
    currentLap: current,
    isEstimate:
      !hasRemainingSignal && (hasUnseenLaps || counted.some((lap) => lap.hasLostData || Number.isNaN(lap.used))),
  };
}
