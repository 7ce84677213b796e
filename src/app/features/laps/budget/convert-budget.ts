import type { BudgetStatus } from '../../../../analysis/results';
import { type DisplayUnit, toDisplayDifference } from '../../../workspace/display-units';

const AMOUNT_KEYS = [
  'usedThisLap',
  'averagePerLap',
  'remaining',
  'allowedPerLap',
  'allowedUncertainty',
  'margin',
  'marginUncertainty',
] as const;

/** Converts the amounts of energy or fuel in `budget`. Its `limits` are in their own signals' units. */
export function convertBudget(budget: BudgetStatus | undefined, displayUnit: DisplayUnit): BudgetStatus | undefined {
  if (!budget || !displayUnit.conversion) return budget;
  const convertAmount = (amount: number) => toDisplayDifference(displayUnit, amount);
  return {
    ...budget,
    ...Object.fromEntries(AMOUNT_KEYS.map((key) => [key, convertAmount(budget[key])])),
    laps: budget.laps.map((lap) => ({
      ...lap,
      used: convertAmount(lap.used),
      overTarget: convertAmount(lap.overTarget),
    })),
  };
}
