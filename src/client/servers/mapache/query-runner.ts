import * as v from 'valibot';
import { SECOND_US } from '../../../time/units';
import { computeBackoffUs } from '../../context';
import { JsonRequest, type JsonRequestContext, type JsonResult } from '../../transport/json-request';
import { createAuthorizationHeaders } from '../../transport/streaming-request';
import type { RequestFailure } from '../../types';

/** Mapache's gateway gives a service this long to respond. */
const DEFAULT_TIMEOUT_US = 30 * SECOND_US;

interface Query {
  /** The path and query string, after the base URL. */
  path: string;
  /** With a body, the method is POST. */
  body?: object;
}

/** A sequence of queries. Each `yield` sends one, and evaluates to the body of its response. */
export type QueryTask<Result> = Generator<Query, Result, unknown>;

/** A failed query. `status` is undefined if no response arrived, and 200 if the response has the wrong form. */
export class QueryError extends Error {
  constructor(
    readonly failure: RequestFailure,
    readonly status?: number,
  ) {
    super(failure.detail);
  }

  /** Whether the token is missing or was rejected. */
  get isUnauthorized(): boolean {
    return this.status === 401 || this.status === 403;
  }

  /** Whether something other than the expected service answered. */
  get isServiceAbsent(): boolean {
    return this.status === 404 || this.status === 405 || this.status === 200;
  }
}

/** Sends `query` and validates its response. */
export function* sendQuery<Output>(query: Query, schema: v.GenericSchema<unknown, Output>): QueryTask<Output> {
  const result = v.safeParse(schema, yield query, { abortEarly: true });
  if (result.success) return result.output;
  throw new QueryError({ outcome: 'failed', detail: `the response of ${query.path.split('?')[0]} is not valid` }, 200);
}

export interface TaskOptions<Result> {
  /** How often a query is repeated after a network or server error. A timeout is never repeated. Default: 0. */
  maxRetries?: number;
  timeoutUs?: number;
  /** Called once, and never synchronously, unless the task is closed first. */
  onEnd(result: Result | QueryError): void;
}

export interface TaskHandle {
  /** The time for which the query in flight, of any task, has received nothing. */
  readonly idleUs: number;
  close(): void;
}

interface TaskEntry extends TaskOptions<unknown> {
  task: QueryTask<unknown>;
  query: Query;
  failureCount: number;
}

/**
 * Runs tasks against one of Mapache's services, in turn and with one request in flight: the query service has one event
 * loop, which each request blocks for all its users.
 */
export class QueryRunner {
  /** The first entry owns the request or the backoff timer. */
  private readonly queue: TaskEntry[] = [];
  private request: JsonRequest | undefined;
  private cancelBackoff: (() => void) | undefined;

  constructor(
    private readonly context: JsonRequestContext,
    private readonly baseUrl: string,
    /** Sent only to `baseUrl`. */
    public token?: string | undefined,
    private readonly onBytes?: (bytes: number) => void,
  ) {}

  /** `task` must send at least one query. */
  runTask<Result>(task: QueryTask<Result>, options: TaskOptions<Result>): TaskHandle {
    const entry: TaskEntry = { ...options, task, query: task.next().value as Query, failureCount: 0 };
    const getIdleUs = (): number => this.request?.idleUs ?? 0;
    this.queue.push(entry);
    this.sendNextQuery();
    return {
      get idleUs() {
        return getIdleUs();
      },
      close: () => {
        if (entry === this.queue[0]) this.cancelQuery();
        if (this.queue.includes(entry)) this.queue.splice(this.queue.indexOf(entry), 1);
        this.sendNextQuery();
      },
    };
  }

  /** Ends every task without a result. */
  close(): void {
    this.cancelQuery();
    this.queue.length = 0;
  }

  private cancelQuery(): void {
    this.request?.close();
    this.cancelBackoff?.();
    this.request = this.cancelBackoff = undefined;
  }

  private sendNextQuery(): void {
    const [entry] = this.queue;
    if (!entry || this.request || this.cancelBackoff) return;
    const { query, timeoutUs = DEFAULT_TIMEOUT_US } = entry;
    const { token } = this;
    const request = {
      url: `${this.baseUrl}${query.path}`,
      headers: { ...createAuthorizationHeaders({ token }), ...(query.body && { 'Content-Type': 'application/json' }) },
      body: query.body && JSON.stringify(query.body),
    };
    this.request = new JsonRequest(this.context, request, timeoutUs, (result) => {
      this.request = undefined;
      this.onBytes?.(result.bytes);
      this.handleResult(entry, result, token);
      this.sendNextQuery();
    });
  }

  private handleResult(entry: TaskEntry, { body, status, failure, hasTimedOut }: JsonResult, token = ''): void {
    const isTransient = failure && !hasTimedOut && (status === undefined || status === 429 || status >= 500);
    if (isTransient && entry.failureCount++ < (entry.maxRetries ?? 0)) {
      const backoffUs = computeBackoffUs(entry.failureCount, () => 1);
      this.cancelBackoff = this.context.timers.schedule(backoffUs, () => {
        this.cancelBackoff = undefined;
        this.sendNextQuery();
      });
      return;
    }
    this.queue.shift();
    if (failure) {
      // A server may quote the token in its message, which is shown and logged.
      const detail = token ? failure.detail.replaceAll(token, '[token]') : failure.detail;
      entry.onEnd(new QueryError({ ...failure, detail }, status));
      return;
    }
    const step = advanceTask(entry.task, body);
    if (step.done) entry.onEnd(step.value);
    else this.queue.push(Object.assign(entry, { query: step.value, failureCount: 0 }));
  }
}

function advanceTask(task: QueryTask<unknown>, body: unknown): IteratorResult<Query, unknown> {
  try {
    return task.next(body);
  } catch (error) {
    if (error instanceof QueryError) return { done: true, value: error };
    throw error;
  }
}
