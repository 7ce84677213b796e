/** Infers what a signal measures from its name and unit. */
import type { SignalDescription } from '../../protocol/catalogue';

export const ACCELERATION_CATEGORY = 'Acceleration';
export const SPEED_CATEGORY = 'Speed';
export const TEMPERATURE_CATEGORY = 'Temperature';
export const VOLTAGE_CATEGORY = 'Voltage';

/**
 * Splits a name into lowercase words: `GPS LatAcc` gives `gps lat acc`, and `acu_cell12_temp` gives `acu cell 12 temp`.
 */
export function normalizeName(name: string): string {
  const spaced = name.replace(/([a-z])([A-Z])/g, '$1 $2').toLowerCase();
  return spaced.match(/\p{L}+|\d+/gu)?.join(' ') ?? '';
}

export const createWordRegExp = (alternatives: string) => new RegExp(`\\b(${alternatives})\\b`);

type Category = [title: string, rank: number, namePattern: RegExp, unitPattern?: RegExp];

/** A measurement belongs to the first category that matches. Categories with a lower rank get a chart first. */
const CATEGORIES: Category[] = [
  ['State of charge', 6, createWordRegExp('soc|state of charge')],
  [TEMPERATURE_CATEGORY, 7, createWordRegExp('temps?|temperatures?|egt'), /^(°|deg ?)?[cf]$/],
  ['Wheel speed', 11, /\bwheel\b.*\b(speed|rpm)\b|\b(speed|ws)\b.*\b([fr][lr]|[lr][fr])\b/],
  ['Fans and pumps', 16, createWordRegExp('fans?|pumps?|blower|compressor')],
  ['Motor speed', 3, createWordRegExp('e?rpms?|nmot|(motor|engine) speed'), /^(rpm|1\/min)$/],
  ['Brakes', 2, createWordRegExp('p?brakes?|brakeline')],
  ['Throttle', 1, createWordRegExp('throttle|tps|app?s|accelerator|(?<!clutch )pedal')],
  ['Steering', 8, createWordRegExp('steer|steering|steerangle')],
  ['Distance', 20, createWordRegExp('distance|odometer')],
  [SPEED_CATEGORY, 0, createWordRegExp('speed|velocity'), /^(km\/?h|kph|mph|m\/s)$/],
  [
    ACCELERATION_CATEGORY,
    9,
    createWordRegExp('acc[xyz]?|accel|acceleration|accelerometer|g force'),
    /^(g|m\/s(\^?2|²|\/s))$/,
  ],
  ['Current', 4, createWordRegExp('current(?! lap)|amps'), /^a$/],
  [VOLTAGE_CATEGORY, 5, createWordRegExp('voltages?|volts?'), /^v$/],
  ['Power', 10, /\bpower$/, /^k?w$/],
  ['Torque', 10, /\btorque$/, /^n.?m$/],
  ['Pressure', 12, createWordRegExp('pressure|press'), /^(bar|kpa|psi)$/],
  ['Suspension', 13, createWordRegExp('damper|suspension|susp?|shock')],
  ['Rotation', 14, createWordRegExp('yaw|gyro|gyroscope'), /^(°|deg|rad)\/s$/],
];

const PERCENTAGE_WORDS = createWordRegExp('pct|percent|percentage|duty|util');
/** Categories whose signals are compared with each other on one scale. */
const SHARED_QUANTITIES = new Map([
  ['Wheel speed', SPEED_CATEGORY],
  ['Brakes', 'Throttle'],
]);

/** Returns the category that `text` and `unit` both suggest, or else the one that either does. */
export function findCategory(text: string, unit: string): Category | undefined {
  const lowerCaseUnit = unit.toLowerCase();
  const nameMatches = CATEGORIES.filter(([, , namePattern]) => namePattern.test(text));
  return (
    nameMatches.find(([, , , unitPattern]) => !unit || !unitPattern || unitPattern.test(lowerCaseUnit)) ??
    CATEGORIES.find(([, , , unitPattern]) => unitPattern?.test(lowerCaseUnit)) ??
    nameMatches[0]
  );
}

/** Returns what a signal measures, as a category's title or `Percentage`. Undefined if nothing indicates it. */
export function inferQuantity({ name, unit = '' }: SignalDescription): string | undefined {
  const text = normalizeName(name);
  const title = findCategory(text, unit)?.[0];
  if (title === undefined) return PERCENTAGE_WORDS.test(text) ? 'Percentage' : undefined;
  return SHARED_QUANTITIES.get(title) ?? title;
}
