/**
 * Conversions between a signal's source unit and its display unit. Samples, ranges and limits are always in the source
 * unit, and are converted only where they become text or axis ticks.
 */
import { convertValue, findDisplayUnit, type UnitConversion } from '../../analysis/units';

export interface DisplayUnit {
  /** The unit that is shown. */
  unit: string;
  /** Set only if that is not the unit of the samples. */
  conversion?: (UnitConversion & { sourceUnit: string }) | undefined;
}

export function resolveDisplayUnit(sourceUnit: string, displayUnits: readonly string[] | undefined): DisplayUnit {
  const found = findDisplayUnit(sourceUnit, displayUnits);
  return found ? { unit: found.symbol, conversion: { ...found.conversion, sourceUnit } } : { unit: sourceUnit };
}

export function getSourceUnit({ unit, conversion }: DisplayUnit): string {
  return conversion?.sourceUnit ?? unit;
}

export function toDisplayValue({ conversion }: DisplayUnit, value: number): number {
  return convertValue(conversion, value);
}

/** Converts a difference, a spread or an amplitude, to which a temperature's offset does not apply. */
export function toDisplayDifference({ conversion }: DisplayUnit, difference: number): number {
  return difference * (conversion?.factor ?? 1);
}

export function toSourceValue({ conversion }: DisplayUnit, value: number): number {
  return conversion ? (value - conversion.offset) / conversion.factor : value;
}

/** Whether equal samples of two signals are shown as the same number. */
export function hasSameConversion(a: DisplayUnit, b: DisplayUnit): boolean {
  return a.conversion?.factor === b.conversion?.factor && a.conversion?.offset === b.conversion?.offset;
}

/** Converts a limit that a user typed, and rounds away the digits that only the conversion gives it. */
export function toDisplayLimit(displayUnit: DisplayUnit, limit: number, digitCount = 4): number {
  const value = toDisplayValue(displayUnit, limit);
  return displayUnit.conversion
    ? Number(Number(value.toFixed(10)).toPrecision(digitCount))
    : Number(value.toPrecision(15));
}

/** A converted limit has its unit, since its rule or setting has another number. */
export function formatLimit(displayUnit: DisplayUnit, limit: number): string {
  return `${toDisplayLimit(displayUnit, limit)}${displayUnit.conversion ? ` ${displayUnit.unit}` : ''}`;
}
