import { findPatternError, isGlob, splitPatterns } from './glob';
import { parseTimeUs } from './signal';

/** The sample encoding in the relay's protocol extension. `rows` preserves all of Mapache's fields. */
export type FrameKind = 'columns' | 'rows';

export interface VehiclePatterns {
  vehicle: string;
  patterns: readonly string[];
}

/**
 * The parameters of `/live/sse` or `/live/ws`. Mapache reads only the first subscription, `backfillSec` and `rateHz`.
 */
export interface StreamRequest {
  subscriptions: readonly VehiclePatterns[];
  /** Enables the protocol extension. A relay then sends `hello` first. */
  frames?: FrameKind;
  /** 0 disables the replay. */
  backfillSec?: number;
  /** The start of the replay, inclusive. It overrides `backfillSec`. */
  sinceUs?: number;
  /** The end of the replay, exclusive. The stream then ends after the replay summary and has no live samples. */
  untilUs?: number | 'now';
  rateHz?: number;
}

export interface DecodedStreamRequest extends StreamRequest {
  /** The `Last-Event-ID` header. It overrides `sinceUs` and `backfillSec`. */
  cursorUs?: number;
}

/** An invalid request, answered with HTTP 400. If Mapache also rejects it, the message is the same as Mapache's. */
export class RequestError extends Error {}

export const MAX_STREAM_VEHICLES = 64;
export const MAX_NAME_LENGTH = 256;
const MAX_PATTERN_COUNT = 5_000;
const MAX_GLOB_CHARACTERS = 8_192;
/** The characters after a `*` are tried at each index of a name, so this limit bounds the cost of matching one name. */
const MAX_CHARACTERS_AFTER_STAR = 1_024;

/** Whether the relay refuses `patterns` because of `MAX_CHARACTERS_AFTER_STAR`. */
export const exceedsStarLimit = (patterns: readonly string[]): boolean =>
  patterns.map((pattern) => pattern.replace(/^[^*]*\*?/, '')).join('').length > MAX_CHARACTERS_AFTER_STAR;

/**
 * Prepares a server's `path` for appending `/live/`. The lookbehind avoids quadratic time on a long sequence of
 * slashes.
 */
export function trimTrailingSlashes(path: string): string {
  return path.replace(/(?<!\/)\/+$/, '');
}

/**
 * Returns the query string, without its `?`. It is also valid for Mapache, which uses the first value of a repeated
 * key.
 */
export function encodeRequest(request: StreamRequest): string {
  const query = new URLSearchParams();
  for (const { vehicle, patterns } of request.subscriptions) {
    query.append('vehicle_id', vehicle);
    query.append('signals', patterns.join(','));
  }
  const { frames, backfillSec: backfill, sinceUs: since, untilUs: until, rateHz: rate } = request;
  for (const [key, value] of Object.entries({ frames, backfill, since, until, rate })) {
    if (value !== undefined) query.set(key, String(value));
  }
  return query.toString();
}

/** Parses a non-negative integer with the syntax of Go's `Atoi`. Returns undefined for any other `text`. */
function parseNonNegativeInteger(text: string | null | undefined): number | undefined {
  return text && /^\+?\d+$/.test(text) ? Number(text) : undefined;
}

export function parseTimeParameterUs(key: string, text: string | null): number | undefined {
  if (!text) return undefined;
  // An unescaped + in a query string is decoded as a space.
  const timeUs = parseNonNegativeInteger(text) ?? parseTimeUs(text.replace(/ (?=\d\d:\d\d$)/, '+'));
  if (!Number.isSafeInteger(timeUs)) throw new RequestError(`${key} must be integer µs since 1970 or an RFC 3339 time`);
  return timeUs;
}

/** Parses the value of a `signals` parameter. Throws a {@link RequestError}. */
export function parsePatternList(list: string): string[] {
  const patterns = splitPatterns(list);
  if (patterns.length === 0) throw new RequestError('signals is required');
  if (patterns.length > MAX_PATTERN_COUNT) throw new RequestError(`at most ${MAX_PATTERN_COUNT} entries in signals`);
  if (patterns.filter(isGlob).join('').length > MAX_GLOB_CHARACTERS) {
    throw new RequestError(`at most ${MAX_GLOB_CHARACTERS} characters of patterns in signals`);
  }
  if (exceedsStarLimit(patterns)) {
    throw new RequestError(`at most ${MAX_CHARACTERS_AFTER_STAR} characters in signals may follow a pattern's first *`);
  }
  const patternError = findPatternError(patterns);
  if (patternError)
    throw new RequestError(`invalid pattern ${JSON.stringify(patternError.pattern)}: syntax error in pattern`);
  return patterns;
}

function parseSubscriptions(query: URLSearchParams, allowMultipleVehicles: boolean): VehiclePatterns[] {
  const vehicles = allowMultipleVehicles ? query.getAll('vehicle_id') : [];
  if (vehicles.length === 0) vehicles.push(query.get('vehicle_id') ?? '');
  if (vehicles.length > MAX_STREAM_VEHICLES)
    throw new RequestError(`at most ${MAX_STREAM_VEHICLES} vehicles per stream`);
  if (new Set(vehicles).size < vehicles.length) throw new RequestError('a vehicle_id is given twice');
  const signalLists = query.getAll('signals');
  return vehicles.map((vehicle, index) => {
    if (!vehicle) throw new RequestError('vehicle_id is required');
    return { vehicle, patterns: parsePatternList(signalLists[index] ?? '') };
  });
}

/**
 * Parses a request's `query`, with `lastEventId` (the `Last-Event-ID` header) as `cursorUs`. Throws a {@link
 * RequestError}.
 */
export function decodeRequest(query: URLSearchParams, lastEventId?: string): DecodedStreamRequest {
  const frames = query.get('frames') ?? undefined;
  if (frames !== undefined && frames !== 'columns' && frames !== 'rows') {
    throw new RequestError('frames must be columns or rows');
  }
  const subscriptions = parseSubscriptions(query, frames !== undefined);
  const sinceUs = parseTimeParameterUs('since', query.get('since'));
  const untilUs = query.get('until') === 'now' ? 'now' : parseTimeParameterUs('until', query.get('until'));
  if (sinceUs !== undefined && typeof untilUs === 'number' && untilUs < sinceUs) {
    throw new RequestError('until is before since');
  }
  return {
    subscriptions,
    frames,
    backfillSec: parseNonNegativeInteger(query.get('backfill')),
    sinceUs,
    untilUs,
    rateHz: parseNonNegativeInteger(query.get('rate')) || undefined,
    cursorUs: parseNonNegativeInteger(lastEventId) || undefined,
  };
}
