import { createEmptyRange } from '../../../series/extremes';
import { isValidAt } from '../../../series/sample-interval';
import type { Series } from '../../../series/series';
import { hasUnloadedSamples } from '../../../series/summary';
import { SECOND_US } from '../../../time/units';
import { clamp } from '../../../util/clamp';
import { toSourceTime } from '../../session/telemetry';
import { DASH, formatDuration, formatElapsed, formatNumber } from '../../ui/format';
import { toDisplayValue } from '../../workspace/display-units';
import type { SignalStyle } from '../../workspace/signal-style';
import type { RenderFrame } from '../frame-loop';
import type { Trace } from './traces';

/** A signal's value at a point in time. Only a `fresh` value may be styled as live. */
export interface SignalReading {
  state: 'fresh' | 'stale' | 'missing';
  /** NaN when missing. */
  value: number;
  ageUs: number;
  /** Whether the sample is an estimate. Defined only for math channels. */
  isEstimate?: boolean;
}

/**
 * At the live edge the next sample may still be in transit, so a value is fresh for this long regardless of its sample
 * rate.
 */
const EDGE_GRACE_US = SECOND_US;

type ReadableTrace = Pick<Trace, 'vehicle' | 'series'>;

/**
 * Returns the last sample at or before `atUs`, with its age measured at `asOfUs`. Both times are on the shared axis.
 */
export function readValueAt(
  { vehicle, series }: ReadableTrace,
  atUs: number,
  asOfUs = atUs,
  graceUs = 0,
): SignalReading {
  const index = series.findIndexAtOrBefore(atUs - vehicle.clock.offsetUs);
  if (index < 0 || hasUnloadedSamples(series, toSourceTime(vehicle, { fromUs: atUs - 1, toUs: atUs })))
    return { state: 'missing', value: Number.NaN, ageUs: Number.NaN };
  const timeUs = asOfUs - vehicle.clock.offsetUs;
  const ageUs = Math.max(0, timeUs - series.timeUs[index]!);
  return {
    state: ageUs <= graceUs || isValidAt(series, index, timeUs) ? 'fresh' : 'stale',
    value: series.values[index]!,
    ageUs,
    isEstimate: series.estimateFlags && series.estimateFlags[index] === 1,
  };
}

/** While the vehicle is disconnected, a slow signal may have changed unseen, so it is stale after `EDGE_GRACE_US`. */
function markStaleIfDisconnected(reading: SignalReading, { vehicle }: ReadableTrace): SignalReading {
  return vehicle.isDisconnected && reading.ageUs > EDGE_GRACE_US ? { ...reading, state: 'stale' } : reading;
}

/** Returns the latest value, regardless of the view and the cursor. */
export function readLatestValue(trace: ReadableTrace, nowUs: number): SignalReading {
  return markStaleIfDisconnected(readValueAt(trace, nowUs + EDGE_GRACE_US, nowUs, EDGE_GRACE_US), trace);
}

/** Returns the value that a panel displays in this frame: at the cursor, or else at the right edge. */
export function readFrameValue(trace: ReadableTrace, { readoutUs, nowUs, cursorUs }: RenderFrame): SignalReading {
  const isNow = nowUs - readoutUs < EDGE_GRACE_US;
  const reading = readValueAt(
    trace,
    readoutUs,
    Math.min(readoutUs, nowUs),
    isNow || cursorUs === undefined ? EDGE_GRACE_US : 0,
  );
  return isNow ? markStaleIfDisconnected(reading, trace) : reading;
}

const decimalsCache = new WeakMap<Series, { rangeLength: number; sourceDecimals: number; expiryVersion: number }>();

function countDecimals(value: number): number {
  let decimals = 0;
  while (decimals < 7 && Math.abs(Number(value.toFixed(decimals)) - value) > Math.abs(value) * 1e-12) decimals++;
  return decimals;
}

/** It is recomputed only when `series.version` has doubled, so the format does not jitter. */
function measurePrecision(series: Series) {
  const cached = decimalsCache.get(series);
  if (cached && series.version < cached.expiryVersion) return cached;
  const range = createEmptyRange();
  series.extendValueRange(range, 0, series.length);
  const recentValues = series.values.subarray(Math.max(0, series.length - 30), series.length);
  const sourceDecimals = Math.max(
    cached?.sourceDecimals ?? 0,
    ...[range.min, range.max, ...recentValues].filter(Number.isFinite).map(countDecimals),
  );
  const precision = { rangeLength: range.max - range.min, sourceDecimals, expiryVersion: series.version * 2 + 1 };
  decimalsCache.set(series, precision);
  return precision;
}

/** Returns the number of decimals to display: enough to resolve 1/200 of the signal's range, but no more than its values have. */
export function getDecimals({ series, style }: Pick<Trace, 'series' | 'style'>): number {
  if (style.decimals !== undefined) return style.decimals;
  const { rangeLength, sourceDecimals } = measurePrecision(series);
  if (rangeLength < 0) return 0;
  const factor = style.conversion?.factor ?? 1;
  const decimals = Math.min(sourceDecimals - Math.log10(factor), Math.log10(200 / (rangeLength * factor)));
  return clamp(Math.ceil(decimals), 0, 7);
}

export function getStateName({ states }: SignalStyle, value: number): string | undefined {
  return states?.find(([state]) => state === value)?.[1];
}

/** Formats `value` as its state name, or else as a number in the display unit, without that unit. */
export function formatValue(trace: Pick<Trace, 'series' | 'style'>, value: number): string {
  // A "not available" code is stored as NaN.
  if (Number.isNaN(value) && trace.style.states) return 'N/A';
  if (trace.style.isLapTime && value >= 60 && Number.isFinite(value))
    return formatElapsed(value * SECOND_US, getDecimals(trace));
  return getStateName(trace.style, value) ?? formatNumber(toDisplayValue(trace.style, value), getDecimals(trace));
}

export function formatReading(
  trace: Pick<Trace, 'series' | 'style'>,
  { state, value, isEstimate }: SignalReading,
): string {
  return state === 'missing' ? DASH : `${isEstimate ? '≈' : ''}${formatValue(trace, value)}`;
}

/** Rounds down to whole seconds from 1 s up, so a displayed age changes once per second. */
export function roundAgeUs(ageUs: number): number {
  return ageUs < SECOND_US ? ageUs : Math.floor(ageUs / SECOND_US) * SECOND_US;
}

/** Formats an age for a table column. Ages below 1 s are constant text, so they do not flicker. */
export function formatAgeColumn(ageUs: number): string {
  return ageUs < SECOND_US ? '< 1 s' : formatDuration(roundAgeUs(ageUs));
}

export function formatAge(ageUs: number): string {
  return `${formatDuration(roundAgeUs(ageUs))} old`;
}
