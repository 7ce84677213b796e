/** Splits a column's heading into a signal name and a unit. */

export interface Heading {
  name: string;
  unit: string;
}

const UNIT_WORDS = `
  s sec secs second seconds ms msec millis millisecond milliseconds us µs μs usec micros microsecond microseconds
  ns nanosecond nanoseconds min mins minute minutes h hr hours days m mm cm km ft feet in inch inches mi miles meters metres kph kmh mph kn knots mps g kg mg
  lb lbs n nm lbf ftlb lbft hp ps w kw wh kwh j kj v mv volt volts a ma amp amps ah mah ohm ohms hz khz rpm rev deg
  degree degrees rad c f k degc degf celsius fahrenheit bar mbar pa hpa kpa mpa psi psig psia inhg mmhg l ml cc gal
  pct percent lambda λ afr db dbm ppm ratio count counts raw bool cyl absolute relative gauge`;
const UNITS = new Set(UNIT_WORDS.trim().split(/\s+/));

/** Whether `text` is a known unit. Round brackets also contain remarks, as in `Temp (FL)` and `Brake (calculated)`. */
export function isUnit(text: string): boolean {
  const words = text.toLowerCase().split(/[\s/·*.^°º%²³-]+|(?<=[a-z^])[23]\b/);
  return text !== '' && words.every((word) => word === '' || UNITS.has(word)) && /[\p{L}°%]/u.test(text);
}

export function cleanHeading(cell: string): string {
  return cell
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/^"(.*)"$/, '$1')
    .normalize();
}

export function parseHeading(cell: string): Heading {
  const text = cleanHeading(cell);
  // Some loggers pack a channel's name, unit, limits and rate into one cell.
  const packed = /^([^|]+)\|([^|]*)(?:\|[-\d.]+){3}$/.exec(text);
  if (packed) return { name: packed[1]!.replaceAll('"', ''), unit: packed[2]!.replaceAll('"', '') };
  const bracketed = /([[(（{])([^[\]()（）{}]{0,24})[\])）}]$/.exec(text);
  if (!bracketed || bracketed.index === 0) return { name: text, unit: '' };
  const unit = bracketed[2]!.trim();
  const isBracketUnit = bracketed[1] === '[' ? !/^\d+$/.test(unit) : isUnit(unit);
  return isBracketUnit ? { name: text.slice(0, bracketed.index).trim(), unit } : { name: text, unit: '' };
}
