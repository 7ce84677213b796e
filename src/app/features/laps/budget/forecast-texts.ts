import type { BudgetLimit } from '../../../../analysis/definitions';
import { getPaceAdvice } from '../../../../analysis/laps/forecast';
import type { BudgetStatus, LimitForecast } from '../../../../analysis/results';
import { DASH } from '../../../ui/format';
import { formatStatistic, getDecimalPlaces } from '../../../ui/format-statistic';
import {
  type DisplayUnit,
  toDisplayDifference,
  toDisplayLimit,
  toDisplayValue,
} from '../../../workspace/display-units';

export function formatUncertainty(value: number, uncertainty: number, decimals?: number): string {
  return Number.isNaN(value + uncertainty) ? '' : `± ${formatStatistic(uncertainty, decimals)}`;
}

/** Returns the most cautious advice among the margin and the limits. A lift needs only one of them to be known. */
export function formatAdvice(
  { margin, marginUncertainty, limits, lapsToGo }: BudgetStatus,
  isRemainingKnown: boolean,
): string {
  if (lapsToGo === 0) return 'Finished';
  const advice = limits.map((limit) => getPaceAdvice(limit.margin, limit.uncertainty));
  if (isRemainingKnown) advice.push(getPaceAdvice(margin, marginUncertainty));
  if (advice.includes('lift')) return 'Lift';
  if (advice.includes(undefined)) return DASH;
  return advice.includes('hold') ? 'Hold' : 'Push';
}

/** Returns the projected value, and the text after it. */
export function formatLimitForecast(
  { value }: BudgetLimit,
  forecast: LimitForecast,
  displayUnit: DisplayUnit,
): [value: string, detail: string] {
  const { crossingLap, isEstimate } = forecast;
  const limit = toDisplayLimit(displayUnit, value);
  const projected = toDisplayValue(displayUnit, forecast.projected);
  const uncertainty = toDisplayDifference(displayUnit, forecast.uncertainty);
  if (Number.isNaN(projected)) return [DASH, 'needs two timed laps'];
  const decimals = Math.max(0, getDecimalPlaces([projected + 0.5, limit]) - 1);
  const limitText = Number.isNaN(crossingLap) ? `limit ${limit}` : `past ${limit} in lap ${crossingLap}`;
  return [
    `${isEstimate ? '≈' : ''}${formatStatistic(projected, decimals)}`,
    `${formatUncertainty(projected, uncertainty, decimals)} ${displayUnit.unit} · ${limitText}`.trim(),
  ];
}
