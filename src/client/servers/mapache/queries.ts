/** The routes of Mapache's query service. Every time is on the car's clock, and every span is half-open. */
import * as v from 'valibot';
import { createTimestampParser } from '../../../protocol/rows';
import { formatTimeUs, parseTimeUs } from '../../../protocol/signal';
import { type Span, widenToGrid } from '../../../time/span';
import { SECOND_US } from '../../../time/units';
import { QueryError, type QueryTask, sendQuery } from './query-runner';

/** The name of the time column of `/query/pairs`, which therefore cannot return a signal of that name. */
export const TIME_COLUMN = 'produced_at';

export const TimeSchema = v.pipe(v.string(), v.transform(parseTimeUs), v.number());
const SignalListSchema = v.object({
  data: v.array(v.object({ name: v.string(), count: v.number(), first_seen: TimeSchema, last_seen: TimeSchema })),
});
const CountsSchema = v.object({ metadata: v.object({ end: TimeSchema }) });
const PairsSchema = v.object({
  columns: v.array(v.string()),
  rows: v.custom<(Record<string, unknown> | null)[]>(Array.isArray),
});

export interface StoredSignal {
  name: string;
  /** The number of stored rows. It includes NaN values and rewritten rows, which a fetch does not return. */
  count: number;
  firstUs: number;
  lastUs: number;
}

/** The samples of one signal, in time order. */
export interface SignalRows {
  name: string;
  carUs: number[];
  values: number[];
}

/** Lists the signals that have rows in `span`, which is widened to whole seconds because the service truncates bounds. */
export function* listSignals(vehicle: string, span: Span): QueryTask<StoredSignal[]> {
  const { fromUs, toUs } = widenToGrid(span, SECOND_US);
  const query = new URLSearchParams({ vehicle_id: vehicle, start: formatTimeUs(fromUs), end: formatTimeUs(toUs) });
  const { data } = yield* sendQuery({ path: `/query/signals?${query}` }, SignalListSchema);
  return data.map(({ name, count, first_seen, last_seen }) => ({
    name,
    count,
    firstUs: first_seen,
    lastUs: last_seen,
  }));
}

/** Fetches raw samples. The service thins them if a request has `max_points` or a second signal. */
export function* fetchSignalRows(vehicle: string, name: string, span: Span): QueryTask<SignalRows> {
  const { fromUs, toUs } = widenToGrid(span, SECOND_US);
  // `start` is exclusive, so a sample at `fromUs` requires the second before it.
  const start = formatTimeUs(fromUs - SECOND_US);
  const body = { vehicle_id: vehicle, signals: [name], start, end: formatTimeUs(toUs) };
  const { rows } = yield* sendQuery({ path: '/query/pairs', body }, PairsSchema);
  const parseTimestamp = createTimestampParser();
  const result: SignalRows = { name, carUs: [], values: [] };
  for (const row of rows) {
    const carUs = parseTimestamp(row?.[TIME_COLUMN]);
    // `null` is an infinity whose sign the service has dropped.
    const value = row?.[name] === null ? Number.NaN : row?.[name];
    if (Number.isNaN(carUs) || typeof value !== 'number')
      throw new QueryError({ outcome: 'failed', detail: 'a row of /query/pairs has no valid time or value' }, 200);
    if (carUs < span.fromUs || carUs >= span.toUs) continue;
    result.carUs.push(carUs);
    result.values.push(value);
  }
  return result;
}

/** Fetches the service's own time, which is the default end of a count. No vehicle has this id, so it reads no rows. */
export function* fetchServiceTimeUs(): QueryTask<number> {
  const query = { path: '/query/signals/counts?vehicle_id=pitwall-clock&interval=1d' };
  return (yield* sendQuery(query, CountsSchema)).metadata.end;
}
