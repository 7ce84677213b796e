import * as v from 'valibot';
import type { Catalogue, CatalogueSignal } from '../protocol/catalogue';
import { SECOND_US } from '../time/units';
import type { ClientContext } from './context';
import { fitSubscription } from './patterns';
import { JsonRequest, type JsonResult } from './transport/json-request';
import { createAuthorizationHeaders, StreamingRequest } from './transport/streaming-request';

const TIMEOUT_US = 10 * SECOND_US;
/** An overloaded Mapache may take this long to report its window. */
const WINDOW_TIMEOUT_US = 30 * SECOND_US;
/** After this long, backfills start with the default window while the response is awaited. */
const WINDOW_WAIT_US = 2 * SECOND_US;
const WINDOW_RETRY_DELAY_US = 10 * SECOND_US;
const MAX_DISCOVERY_WINDOW_SEC = 600;
const DISCOVERY_WINDOW_SEC = 3;
const MAX_DISCOVERY_SAMPLES = 200_000;
/** `*` does not match `/`, so each depth needs its own pattern. */
const ALL_SIGNALS_PATTERNS = ['*', '*/*', '*/*/*', '*/*/*/*'];

const StatsSchema = v.object({ cache: v.object({ window_sec: v.pipe(v.number(), v.finite(), v.minValue(0)) }) });
const VehicleListSchema = v.array(v.object({ id: v.string() }));
const CatalogueSchema = v.object({
  vehicles: v.array(
    v.looseObject({
      id: v.string(),
      signals: v.array(
        v.object({
          name: v.string(),
          value: v.fallback(v.number(), Number.NaN),
          rateHz: v.number(),
          ageUs: v.number(),
        }),
      ),
    }),
  ),
});

/** Short requests for the server's history window, catalogue, and vehicle and signal names. */
export class MetadataClient {
  private readonly cancelCallbacks = new Set<() => void>();

  private isClosed = false;
  private isFetchingWindow = false;
  private hasWindowRequestEnded = false;
  private cancelWindowTimer: (() => void) | undefined;

  /** `historyUrl` is the gateway of Mapache's query service, which may also have its vehicle service. */
  constructor(
    private readonly context: ClientContext,
    private readonly historyUrl = context.baseUrl,
  ) {}

  /** Whether the first request for Mapache's window is in flight. */
  get isAwaitingWindow(): boolean {
    return this.isFetchingWindow && !this.hasWindowRequestEnded;
  }

  /**
   * Fetches the duration of Mapache's history into `server.windowUs`. The previous value remains until then, and a
   * network or server error is retried.
   */
  refreshServerWindow(): void {
    const { server, timers } = this.context;
    if (this.isFetchingWindow || server.isRelay) return;
    this.isFetchingWindow = true;
    const resolveWindow = (): void => {
      server.isWindowResolved = true;
      this.context.update();
    };
    this.cancelWindowTimer?.();
    this.cancelWindowTimer = timers.schedule(WINDOW_WAIT_US, resolveWindow);
    this.fetchJson('/live/stats', WINDOW_TIMEOUT_US, ({ body, status = 500 }) => {
      this.isFetchingWindow = false;
      this.hasWindowRequestEnded = true;
      this.cancelWindowTimer?.();
      if (status >= 500)
        this.cancelWindowTimer = timers.schedule(WINDOW_RETRY_DELAY_US, () => this.refreshServerWindow());
      if (v.is(StatsSchema, body) && !server.isRelay) server.windowUs = Math.round(body.cache.window_sec * SECOND_US);
      resolveWindow();
    });
  }

  fetchCatalogue(): Promise<Catalogue | undefined> {
    return new Promise((resolve, reject) => {
      this.fetchJson('/live/catalogue', TIMEOUT_US, ({ body, status, failure }) => {
        if (failure && status !== 404) {
          const name = failure.outcome === 'refused' ? 'RefusedError' : 'Error';
          return reject(Object.assign(new Error(failure.detail), { name }));
        }
        const parsed = v.safeParse(CatalogueSchema, body);
        resolve(parsed.success ? parsed.output : undefined);
      });
    });
  }

  /** Lists the vehicles that are registered with Mapache's vehicle service. Empty if that does not respond. */
  async fetchRegisteredVehicleIds(): Promise<string[]> {
    for (const baseUrl of new Set([this.context.baseUrl, this.historyUrl])) {
      if (this.isClosed) break;
      const { body } = await new Promise<JsonResult>((resolve) =>
        this.fetchJson('/vehicles', TIMEOUT_US, resolve, baseUrl),
      );
      if (v.is(VehicleListSchema, body)) return body.map(({ id }) => id);
    }
    return [];
  }

  /** If the car sent nothing in the last few seconds, searches further back in the server's window. */
  async discoverSignals(vehicle: string): Promise<CatalogueSignal[]> {
    const recentSignals = await this.discoverRecentSignals(vehicle);
    return recentSignals.length > 0
      ? recentSignals
      : this.sampleSignals(
          vehicle,
          Math.min(MAX_DISCOVERY_WINDOW_SEC, Math.ceil(this.context.server.windowUs / SECOND_US)),
        );
  }

  /** Lists the signals that `vehicle` sent in the last few seconds. */
  discoverRecentSignals(vehicle: string): Promise<CatalogueSignal[]> {
    return this.sampleSignals(vehicle, DISCOVERY_WINDOW_SEC);
  }

  /** Lists the signals that match `patterns` in the server's entire window. */
  findSignals(vehicle: string, patterns: readonly string[]): Promise<CatalogueSignal[]> {
    return this.sampleSignals(vehicle, Math.ceil(this.context.server.windowUs / SECOND_US), patterns);
  }

  close(): void {
    this.isClosed = true;
    for (const cancel of this.cancelCallbacks) cancel();
    this.cancelWindowTimer?.();
  }

  /** Returns a function that calls `onFinish` at most once. A timeout and `close` also call it. */
  private registerRequest(timeoutUs: number, onFinish: () => void): () => void {
    const finishRequest = (): void => {
      if (!this.cancelCallbacks.delete(finishRequest)) return;
      cancelTimeout();
      onFinish();
    };
    const cancelTimeout = this.context.timers.schedule(timeoutUs, finishRequest);
    this.cancelCallbacks.add(finishRequest);
    return finishRequest;
  }

  private fetchJson(
    path: string,
    timeoutUs: number,
    callback: (result: JsonResult) => void,
    baseUrl = this.context.baseUrl,
  ): void {
    const { context } = this;
    const cancel = (): void => request.fail('the client was closed');
    const headers = baseUrl === context.baseUrl ? createAuthorizationHeaders(context) : {};
    const transportRequest = { url: `${baseUrl}${path}`, headers };
    const request = new JsonRequest(context, transportRequest, timeoutUs, (result) => {
      this.cancelCallbacks.delete(cancel);
      callback(result);
    });
    this.cancelCallbacks.add(cancel);
  }

  private sampleSignals(
    vehicle: string,
    backfillSec: number,
    patterns: readonly string[] = ALL_SIGNALS_PATTERNS,
  ): Promise<CatalogueSignal[]> {
    const { clock } = this.context;
    const signals = new Map<string, { value: number; count: number; firstUs: number; lastUs: number }>();
    let totalCount = 0;
    let newestUs = 0;
    let error: Error | undefined;
    return new Promise((resolve, reject) => {
      const finishRequest = this.registerRequest(TIMEOUT_US, () => {
        request.close();
        if (totalCount === 0 && (error || !request.hasResponded))
          return reject(error ?? new Error('the server did not respond'));
        const nowUs = clock.getSmoothedNowUs() ?? newestUs;
        const catalogueSignals = [...signals].map(([name, { value, count, firstUs, lastUs }]) => {
          const rateHz = lastUs > firstUs ? ((count - 1) * SECOND_US) / (lastUs - firstUs) : count / backfillSec;
          return { name, value, rateHz, ageUs: Math.max(0, nowUs - lastUs) };
        });
        resolve(catalogueSignals);
      });
      const request: StreamingRequest = new StreamingRequest(
        this.context,
        {
          origin: 'backfill',
          subscriptions: [fitSubscription({ vehicle, patterns })],
          backfillSec,
          untilUs: 'now',
        },
        {
          onEvents: (events) => {
            for (const event of events) {
              if (event.type === 'array-end' || event.type === 'account' || totalCount > MAX_DISCOVERY_SAMPLES)
                return finishRequest();
              if (event.type !== 'samples') continue;
              for (const [index, name] of event.names.entries()) {
                const lastUs = event.ingestUs[index]! || newestUs;
                const previous = signals.get(name) ?? { count: 0, firstUs: lastUs };
                signals.set(name, {
                  value: event.values[index]!,
                  count: previous.count + 1,
                  firstUs: previous.firstUs,
                  lastUs,
                });
                newestUs = Math.max(newestUs, lastUs);
                totalCount++;
              }
            }
          },
          onEnd: ({ detail }) => {
            error = new Error(detail);
            finishRequest();
          },
        },
      );
    });
  }
}
