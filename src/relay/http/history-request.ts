/** Parses the parameters of the history API. An invalid one throws an error that the router answers with 400. */
import type { HistoryQuery } from '../../protocol/history';
import { parsePatternList, parseTimeParameterUs, RequestError } from '../../protocol/request';
import { formatTimeUs } from '../../protocol/signal';
import { parseDurationUs } from '../../time/duration';
import type { Span } from '../../time/span';
import { MINUTE_US } from '../../time/units';
import type { HistoryArchive } from '../history/history-archive';
import { HttpError } from './http-error';

export const createDisabledError = (): HttpError =>
  new HttpError(409, 'this relay keeps no history on disk. Start it without --window 0 or --max-disk 0');

/** `since` and `until` are each a time, `now`, or an age such as `30m`. */
export function parseSpanParameters(query: URLSearchParams, nowUs: number): Partial<Span> {
  const [fromUs, toUs] = ['since', 'until'].map((key) => {
    const text = query.get(key);
    const ageUs = text === 'now' ? 0 : parseDurationUs(text ?? '');
    return ageUs === undefined ? parseTimeParameterUs(key, text) : Math.max(0, nowUs - ageUs);
  });
  if (fromUs !== undefined && toUs !== undefined && toUs < fromUs) throw new RequestError('until is before since');
  return { fromUs, toUs };
}

export function parseCountParameter(query: URLSearchParams, key: string, maxCount: number): number | undefined {
  const text = query.get(key);
  if (text === null) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= maxCount) return Number(text);
  throw new RequestError(`${key} must be an integer from 1 to ${maxCount}`);
}

/** Without `signals`, every signal is selected. */
export function parsePatternsParameter(query: URLSearchParams): string[] | undefined {
  const signalLists = query.getAll('signals');
  return signalLists.length > 0 ? parsePatternList(signalLists.join(',')) : undefined;
}

/** The range ends no later than `nowUs`. Without `since`, it starts at the vehicle's oldest sample. */
export function parseHistoryQuery(
  query: URLSearchParams,
  nowUs: number,
  archive: Pick<HistoryArchive, 'getStatus'>,
): HistoryQuery {
  const [vehicle, ...otherVehicles] = query.getAll('vehicle_id');
  if (!vehicle) throw new RequestError('vehicle_id is required');
  if (otherVehicles.length > 0) throw new RequestError('give only one vehicle_id');
  const span = parseSpanParameters(query, nowUs);
  const endUs = Math.min(span.toUs ?? nowUs, nowUs);
  // The archive's status may not yet list a vehicle whose first sample has just arrived.
  const oldestUs = archive.getStatus().vehicles.find(({ id }) => id === vehicle)?.fromUs ?? nowUs - MINUTE_US;
  const fromUs = span.fromUs ?? Math.min(oldestUs, endUs);
  if (fromUs > nowUs + MINUTE_US)
    throw new RequestError(`since is ahead of the relay's clock, which reads ${formatTimeUs(nowUs)}`);
  return { vehicle, patterns: parsePatternsParameter(query), fromUs, toUs: Math.max(fromUs, endUs) };
}
