/** What the named values of a signal's description say about its samples. */
import type { SignalDescription, VehicleDescription } from './catalogue';

/** Names that a DBC value table gives to a value that is not a measurement. */
const SPECIAL_VALUE_PATTERN = /(^|[^a-z])(sna|n\/?a|invalid|(not|un)[ _]?available)$/i;
/** Without a unit, a signal whose only named value is this small may be a flag or a state, and not a measurement. */
const MAX_STATE_VALUE = 16;

/**
 * Whether a signal's values are states. A measurement can have `states` too, which name only special values: `SNA`, or
 * `LO` and `HI` at the ends of a temperature's range.
 */
export function isEnumeration({ unit, states }: Omit<SignalDescription, 'name'>): boolean {
  if (!states) return false;
  const values = states.flatMap(([value, name]) => (SPECIAL_VALUE_PATTERN.test(name) ? [] : value));
  if (!unit) return values.length > 0;
  return values.some((value) => Number.isInteger(value) && values.includes(value + 1));
}

function listUnavailableCodes(signal: SignalDescription): number[] {
  if (!signal.states || isEnumeration(signal)) return [];
  return signal.states.flatMap(([value, name]) =>
    SPECIAL_VALUE_PATTERN.test(name) && (signal.unit || Math.abs(value) > MAX_STATE_VALUE) ? value : [],
  );
}

const codesByDescription = new WeakMap<VehicleDescription, ReadonlyMap<string, readonly number[]>>();

/** By the name of each measurement that has any, the values that mean "not available", such as a DBC file's `SNA`. */
export function getUnavailableCodes(
  description: VehicleDescription | undefined,
): ReadonlyMap<string, readonly number[]> | undefined {
  if (!description) return undefined;
  if (!codesByDescription.has(description)) {
    const entries = (description.signals ?? []).map((signal) => [signal.name, listUnavailableCodes(signal)] as const);
    codesByDescription.set(description, new Map(entries.filter(([, codes]) => codes.length > 0)));
  }
  return codesByDescription.get(description);
}
