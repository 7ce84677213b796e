import type { Series } from '../../../series/series';
import type { Trace } from '../../rendering/traces/traces';
import type { StatesSettings } from './settings';

/** A lane for a signal's value, or for one of its bits if `bit` is set. */
export interface StateLane {
  trace: Trace;
  bit: number | undefined;
  label: string;
}

/**
 * Reinterprets a negative 32-bit integer as unsigned. Returns NaN for a value that is not a safe integer or is below
 * -2^31.
 */
function toUnsignedInteger(value: number): number {
  if (!Number.isSafeInteger(value) || value < -(2 ** 31)) return Number.NaN;
  return value < 0 ? value >>> 0 : value;
}

/** Returns 1 or 0, or NaN if `value` is not a valid bit field. */
export function getBit(value: number, bit: number): number {
  return Math.floor(toUnsignedInteger(value) / 2 ** bit) % 2;
}

export function getSetBits(value: number): number[] {
  const bits: number[] = [];
  for (
    let remaining = toUnsignedInteger(value), bit = 0;
    remaining >= 1;
    remaining = Math.floor(remaining / 2), bit++
  ) {
    if (remaining % 2 === 1) bits.push(bit);
  }
  return bits;
}

export function getBitName({ style }: Trace, bit: number): string {
  return style.bits?.[bit] || `bit ${bit}`;
}

export function isBitField({ name, style }: Trace, { split }: StatesSettings): boolean {
  if (split !== 'auto') return split === 'bits';
  return style.bits !== undefined || (!style.states && /(faults|flags|errors|warnings|bits)\d*$/i.test(name));
}

const bitScanCache = new WeakMap<Series, { version: number; bits: Set<number>; hasInvalidValues: boolean }>();

/** Returns the bits that have ever been set in `series`. Only samples that changed since the last call are read. */
function scanBits(series: Series) {
  const scan = bitScanCache.get(series) ?? { version: 0, bits: new Set<number>(), hasInvalidValues: false };
  const changedSpan = series.getChangedSpanSince(scan.version);
  let previousValue = 0;
  for (const value of changedSpan ? series.slice(changedSpan).values : []) {
    if (value === previousValue || !Number.isFinite(value)) continue;
    previousValue = value;
    scan.hasInvalidValues ||= Number.isNaN(toUnsignedInteger(value));
    for (const bit of getSetBits(value)) scan.bits.add(bit);
  }
  scan.version = series.version;
  bitScanCache.set(series, scan);
  return scan;
}

/** Creates the lanes for `traces`. An unnamed bit gets a lane once it has been set, so that no fault is hidden. */
export function createStateLanes(traces: readonly Trace[], settings: StatesSettings): StateLane[] {
  return traces.flatMap((trace): StateLane[] => {
    const signalLane = { trace, bit: undefined, label: trace.label };
    if (!isBitField(trace, settings)) return [signalLane];
    const { bits: observedBits, hasInvalidValues } = scanBits(trace.series);
    const namedBits = settings.hidesQuiet ? [] : (trace.style.bits ?? []).flatMap((name, bit) => (name ? bit : []));
    const lanes = [...new Set([...namedBits, ...observedBits])]
      .sort((a, b) => a - b)
      .map((bit) => ({ trace, bit, label: `${trace.label} · ${getBitName(trace, bit)}` }));
    return lanes.length === 0 || hasInvalidValues ? [signalLane, ...lanes] : lanes;
  });
}
