/**
 * Replaces `comlink` and `Worker` under happy-dom, which has no workers. A test file imports one worker module, and the
 * page then calls that module's API directly.
 */
type WorkerApi = (...args: unknown[]) => unknown;

let exposedApi: WorkerApi;

globalThis.Worker = class {
  terminate(): void {}
};

export function expose(api: WorkerApi): void {
  exposedApi = api;
}

export function wrap(): WorkerApi {
  return async (...args) => exposedApi(...args);
}

export function proxy<Value>(value: Value): Value {
  return value;
}

export function transfer<Value>(value: Value): Value {
  return value;
}
