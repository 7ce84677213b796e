import type { ValueRange } from '../../../series/extremes';
import { clamp } from '../../../util/clamp';
import { formatNumber } from '../../ui/format';
import { type DisplayUnit, toDisplayValue, toSourceValue } from '../../workspace/display-units';

/** Beyond this, the difference of two values could overflow. */
const MAX_MAGNITUDE = 1e300;
/**
 * A range narrower than this fraction of its midpoint counts as constant, so rounding noise does not fill the chart.
 */
const MIN_RELATIVE_SPAN = 1e-5;
const SHRINK_DELAY_MS = 5_000;
const SHRINK_THRESHOLD_RATIO = 0.7;

/** Returns the smallest of 1, 2 or 5 times a power of ten that is at least `minStep`. */
export function roundUpToNiceStep(minStep: number): number {
  const power = 10 ** Math.floor(Math.log10(minStep));
  return power * ([1, 2, 5].find((digit) => digit * power >= minStep) ?? 10);
}

/**
 * Returns a range that can be drawn: orders its ends, clamps them to `MAX_MAGNITUDE`, and pads it if it is constant.
 */
export function toDrawableRange(range: ValueRange): ValueRange {
  const min = clamp(Math.min(range.min, range.max), -MAX_MAGNITUDE, MAX_MAGNITUDE);
  const max = clamp(Math.max(range.min, range.max), -MAX_MAGNITUDE, MAX_MAGNITUDE);
  const middle = min / 2 + max / 2;
  if (max - min > Math.max(Math.abs(middle) * MIN_RELATIVE_SPAN, 1 / MAX_MAGNITUDE)) return { min, max };
  const padding = Math.abs(middle) < 1 / MAX_MAGNITUDE ? 1 : Math.abs(middle) / 10;
  return { min: middle - padding, max: middle + padding };
}

/** Pads `extremes` and rounds its ends outwards. The result has no negative part unless `extremes` has one. */
function fitRange(extremes: ValueRange): ValueRange {
  const { min, max } = toDrawableRange(extremes);
  const padding = (max - min) * 0.03;
  const step = roundUpToNiceStep((max - min) / 12);
  const low = Math.floor((min - padding) / step) * step;
  return { min: extremes.min >= 0 ? Math.max(low, 0) : low, max: Math.ceil((max + padding) / step) * step };
}

/**
 * An axis range that grows immediately, and shrinks only after the data has stayed well inside it for
 * `SHRINK_DELAY_MS`.
 */
export class AutoRange {
  /** Replaced, never mutated, so callers can compare it by identity. */
  range: ValueRange = { min: 0, max: 1 };
  private hasSeenData = false;
  private oversizedSinceMs: number | undefined;

  contains({ min, max }: ValueRange): boolean {
    return (
      min > max ||
      (this.hasSeenData &&
        Math.max(min, -MAX_MAGNITUDE) >= this.range.min &&
        Math.min(max, MAX_MAGNITUDE) <= this.range.max)
    );
  }

  /** Updates the range for the visible `extremes`. If they are empty, the range is unchanged. */
  update(extremes: ValueRange, nowMs: number, shrinksImmediately: boolean): void {
    if (extremes.min > extremes.max) return;
    const fitted = fitRange(extremes);
    const isOversized = fitted.max - fitted.min < (this.range.max - this.range.min) * SHRINK_THRESHOLD_RATIO;
    this.oversizedSinceMs = isOversized ? (this.oversizedSinceMs ?? nowMs) : undefined;
    if (
      !this.contains(extremes) ||
      (isOversized && (shrinksImmediately || nowMs - this.oversizedSinceMs! >= SHRINK_DELAY_MS))
    ) {
      this.range = fitted;
      this.hasSeenData = true;
      this.oversizedSinceMs = undefined;
    }
  }
}

export interface ValueTick {
  value: number;
  label: string;
}

/** Returns round values inside a drawable range: at most about `targetCount`, and at least two where possible. */
export function computeValueTicks({ min, max }: ValueRange, targetCount: number, minStep = 0): ValueTick[] {
  let step = Math.max(minStep, roundUpToNiceStep((max - min) / Math.max(targetCount, 1)));
  const minTickCount = targetCount >= 1.5 ? 2 : 1;
  while (step > minStep && Math.floor(max / step) - Math.ceil(min / step) + 1 < minTickCount) {
    step = Math.max(minStep, roundUpToNiceStep(step / 2.6));
  }
  const magnitude = Math.max(Math.abs(min), Math.abs(max));
  const digits = clamp(Math.floor(Math.log10(magnitude)) - Math.floor(Math.log10(step)), 0, 10);
  const formatLabel = (value: number) => {
    if (value === 0) return '0';
    if (magnitude >= 1e7 || magnitude < 1e-3) return value.toExponential(digits).replace('+', '').replace(/^-/, '−');
    if (magnitude >= 1e4 && step >= 1000) return `${formatNumber(value / 1000, 0)}k`;
    return formatNumber(value, clamp(-Math.floor(Math.log10(step)), 0, 10));
  };
  const firstTickIndex = Math.ceil(min / step - 1e-9);
  return Array.from({ length: Math.floor(max / step + 1e-9) - firstTickIndex + 1 }, (_, index) => {
    const value = (firstTickIndex + index) * step;
    return { value, label: formatLabel(value) };
  });
}

export function toDisplayRange(displayUnit: DisplayUnit, { min, max }: ValueRange): ValueRange {
  return { min: toDisplayValue(displayUnit, min), max: toDisplayValue(displayUnit, max) };
}

/** Returns ticks whose labels are round in the display unit. `range` and their values are in the source unit. */
export function computeDisplayTicks(
  displayUnit: DisplayUnit | undefined,
  range: ValueRange,
  targetCount: number,
  minStep = 0,
): ValueTick[] {
  if (!displayUnit?.conversion) return computeValueTicks(range, targetCount, minStep);
  const { min, max } = toDisplayRange(displayUnit, range);
  // The offset can reduce a tiny range to rounding noise, and the factor can make a huge one overflow.
  if (!(max - min > Math.abs(max) * 1e-9)) return [];
  return computeValueTicks({ min, max }, targetCount).map(({ value, label }) => ({
    value: toSourceValue(displayUnit, value),
    label,
  }));
}
