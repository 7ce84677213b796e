import { findPositionSignals } from '../series/position-signals';
import { quoteText } from './diagnostics';
import type { LogSignal, LogVehicle, ParseDiagnostic } from './types';

const MINUTES_PER_DEGREE = 60;

const hasMinutesLabel = ({ name, unit = '' }: LogSignal) => /(?<![a-z])min(ute)?s?(?![a-z])/i.test(`${name} ${unit}`);
const hasNmeaLabel = ({ name, unit = '' }: LogSignal) => /ddmm|nmea|deg(?:rees?)?\W{0,3}min/i.test(`${name} ${unit}`);
const convertNmeaToDegrees = (value: number) => Math.trunc(value / 100) + (value % 100) / MINUTES_PER_DEGREE;
const getMaxMagnitude = ({ values }: LogSignal) =>
  values.reduce((max, value) => Math.max(max, Math.abs(value) || 0), 0);
/** NMEA's ddmm.mmmm has the same range as minutes, but never 60 or more in its last two digits. */
const excludesNmea = ({ values }: LogSignal) => values.some((value) => Math.abs(value) % 100 >= MINUTES_PER_DEGREE);

/**
 * Converts a position in minutes of arc, or labelled as NMEA's ddmm.mmmm, to degrees. A label that says minutes is not enough, because some exporters
 * keep the label after converting.
 */
export function convertPositionToDegrees({ signals }: LogVehicle): ParseDiagnostic[] {
  const names = findPositionSignals(signals.map(({ name }) => name));
  const latitude = signals.find(({ name }) => name === names.latitude);
  const longitude = signals.find(({ name }) => name === names.longitude);
  if (!latitude || !longitude) return [];
  const pair = [latitude, longitude];
  const rangeRatio = Math.max(getMaxMagnitude(latitude) / 90, getMaxMagnitude(longitude) / 360);
  // A receiver reports 0 until it has a fix.
  const isMostlyOutOfRange = pair.some(
    ({ values }, index) =>
      values.filter((value) => Math.abs(value) > (index ? 360 : 90)).length > values.filter(Boolean).length / 2,
  );
  if (!isMostlyOutOfRange) return [];
  const quotedNames = `${quoteText(latitude.name)} and ${quoteText(longitude.name)}`;
  if (pair.some(hasNmeaLabel) && !pair.some(excludesNmea)) {
    for (const signal of pair) Object.assign(signal, { values: signal.values.map(convertNmeaToDegrees), unit: '°' });
    return [{ kind: 'changed', text: `Converted ${quotedNames} from degrees and minutes to degrees.` }];
  }
  if (rangeRatio > MINUTES_PER_DEGREE || !(pair.some(hasMinutesLabel) || pair.some(excludesNmea))) return [];
  const isWestPositive = /vbox/i.test(longitude.name);
  for (const signal of pair) {
    const divisor = signal === longitude && isWestPositive ? -MINUTES_PER_DEGREE : MINUTES_PER_DEGREE;
    signal.values = signal.values.map((minutes) => minutes / divisor);
    signal.unit = '°';
  }
  const text = `Converted ${quotedNames} from minutes to degrees${isWestPositive ? ', with east positive' : ''}.`;
  return [{ kind: 'changed', text }];
}
