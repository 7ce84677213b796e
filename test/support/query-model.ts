/** A model, without I/O, of Mapache's query service and of the session list of its vehicle service. */
import { formatTimeUs, parseTimeUs } from '../../src/protocol/signal';
import { lowerBound } from '../../src/series/columns';
import { SECOND_US } from '../../src/time/units';

const DAY_US = 86_400 * SECOND_US;
const PAIR_TOLERANCE_US = 50_000;
const INTERVALS_US = { '500ms': 500_000, '1s': SECOND_US, '1m': 60 * SECOND_US, '1h': DAY_US / 24, '1d': DAY_US };

/** The service prints no decimals on a whole second. */
const formatTime = (timeUs) => formatTimeUs(timeUs).replace('.000000', '');
const truncateToSecond = (timeUs) => Math.floor(timeUs / SECOND_US) * SECOND_US;

class HttpError extends Error {
  constructor(
    readonly status,
    readonly body,
  ) {
    super();
  }
}

export class QueryModel {
  /** If set, every route but `/query/ping`, `/vehicles` and `/sessions` requires it. */
  token: string | undefined;
  /** Sessions in the vehicle service's format, newest first. */
  sessions = [];
  /** The ids that are registered with the vehicle service. */
  vehicleIds: string[] = [];
  /** The number of rows in each response of `/query/pairs`. */
  readonly rowCounts: number[] = [];
  private readonly tables = new Map<string, Map<string, { timesUs: number[]; values: number[] }>>();

  constructor(private readonly nowUs: () => number) {}

  /** Stores a row. One that repeats a timestamp is counted, but a read returns only the first. */
  insert({ vehicle, name, carUs, value }) {
    const { timesUs, values } = this.tables
      .getOrInsertComputed(vehicle, () => new Map())
      .getOrInsertComputed(name, () => ({ timesUs: [], values: [] }));
    const index = lowerBound(timesUs, carUs + 1);
    timesUs.splice(index, 0, carUs);
    values.splice(index, 0, value);
  }

  /** Returns `{ status, body }`, or undefined if neither service has the path. */
  handleRequest({ path, query, authorization, body }) {
    if (path === '/sessions') return { status: 200, body: this.listSessions(query) };
    if (path === '/vehicles') return { status: 200, body: this.vehicleIds.map((id) => ({ id, upload_key: 1234 })) };
    if (path === '/query/ping') return { status: 200, body: { message: 'Query v3.9.0 is online!' } };
    const route = {
      '/query/signals': () => this.listSignals(query),
      '/query/signals/counts': () => this.countRows(query),
      '/query/pairs': () => this.readPairs(JSON.parse(body)),
    }[path];
    if (!route) return undefined;
    if (this.token && authorization !== `Bearer ${this.token}`) {
      const reason = authorization?.split('.').length === 3 ? 'Signature verification failed' : 'Not enough segments';
      const detail = authorization ? `Invalid token: ${reason}` : 'you are not authorized to access this resource';
      return { status: 401, body: { detail } };
    }
    try {
      return { status: 200, body: route() };
    } catch (error) {
      if (error instanceof HttpError) return { status: error.status, body: error.body };
      throw error;
    }
  }

  private listSessions(query) {
    const offset = Number(query.get('offset'));
    const vehicle = query.get('vehicle_id');
    return this.sessions
      .filter((session) => !vehicle || session.vehicle_id === vehicle)
      .slice(offset, offset + Math.min(200, Number(query.get('limit') ?? 200)))
      .map((session) => (vehicle ? session : { ...session, lap_summary: null }));
  }

  private parseBounds(start, end) {
    const parseBound = (label, text) => {
      const timeUs = parseTimeUs(text);
      if (!Number.isNaN(timeUs)) return timeUs;
      throw new HttpError(400, { detail: `invalid ${label} timestamp: Invalid isoformat string: '${text}'` });
    };
    const endUs = end ? parseBound('end', end) : this.nowUs();
    const startUs = start ? parseBound('start', start) : endUs - 7 * DAY_US;
    if (startUs >= endUs) throw new HttpError(400, { detail: 'start must be before end' });
    return { startUs, endUs, fromUs: truncateToSecond(startUs), toUs: truncateToSecond(endUs) };
  }

  private selectRows(vehicle, name, fromUs, toUs) {
    const { timesUs = [], values = [] } = this.tables.get(vehicle)?.get(name) ?? {};
    const range = [lowerBound(timesUs, fromUs), lowerBound(timesUs, toUs)];
    return { timesUs: timesUs.slice(...range), values: values.slice(...range) };
  }

  private listNames(vehicle) {
    return [...(this.tables.get(vehicle)?.keys() ?? [])].sort();
  }

  private listSignals(query) {
    const vehicle = query.get('vehicle_id');
    const { fromUs, toUs } = this.parseBounds(query.get('start') ?? formatTimeUs(0), query.get('end'));
    const data = this.listNames(vehicle).flatMap((name) => {
      const { timesUs } = this.selectRows(vehicle, name, fromUs, toUs);
      if (timesUs.length === 0) return [];
      return { name, count: timesUs.length, first_seen: formatTime(timesUs[0]), last_seen: formatTime(timesUs.at(-1)) };
    });
    return { data };
  }

  private countRows(query) {
    const vehicle = query.get('vehicle_id');
    const interval = query.get('interval') ?? '1h';
    const { startUs, endUs, fromUs, toUs } = this.parseBounds(query.get('start'), query.get('end'));
    const names = query.has('name') ? [query.get('name')] : this.listNames(vehicle);
    const data = [];
    for (let bucketUs = fromUs; bucketUs < toUs; bucketUs += INTERVALS_US[interval]) {
      const rows = names.map((name) => this.selectRows(vehicle, name, bucketUs, bucketUs + INTERVALS_US[interval]));
      data.push({ bucket: formatTime(bucketUs), count: rows.reduce((sum, { timesUs }) => sum + timesUs.length, 0) });
    }
    return { data, metadata: { start: formatTime(startUs), end: formatTime(endUs), interval } };
  }

  private readPairs(request) {
    if (!request.signals) {
      const issue = { type: 'missing', loc: ['body', 'signals'], msg: 'Field required', input: request };
      throw new HttpError(422, { detail: [issue] });
    }
    const { fromUs, toUs } = this.parseBounds(request.start, request.end);
    const signals = request.signals
      .toSorted()
      .map((name) => {
        const { timesUs, values } = this.selectRows(request.vehicle_id, name, fromUs + 1, toUs);
        const samples = timesUs
          .map((timeUs, index) => ({ timeUs, value: values[index] }))
          .filter(({ timeUs, value }, index) => timeUs !== timesUs[index - 1] && !Number.isNaN(value));
        return { name, samples };
      })
      .filter(({ samples }) => samples.length > 0);
    // Several signals are snapped to the times of the sparsest.
    const [sparsest] = signals.toSorted((a, b) => a.samples.length - b.samples.length);
    const rows = (sparsest?.samples ?? []).map(({ timeUs, value }) => {
      const row = { produced_at: formatTime(timeUs) };
      for (const { name, samples } of signals) {
        const getDistanceUs = (sample) => Math.abs(sample.timeUs - timeUs);
        const nearest =
          name === sparsest.name
            ? { timeUs, value }
            : samples.reduce((best, sample) => (getDistanceUs(sample) < getDistanceUs(best) ? sample : best));
        row[name] =
          getDistanceUs(nearest) <= PAIR_TOLERANCE_US && Number.isFinite(nearest.value) ? nearest.value : null;
      }
      return row;
    });
    this.rowCounts.push(rows.length);
    return { columns: ['produced_at', ...signals.map(({ name }) => name)], rows };
  }
}
