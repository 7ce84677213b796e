import { type Remote, wrap } from 'comlink';

/** Runs `job` against the API of `worker`, and terminates the worker when `job` settles or `signal` is aborted. */
export function runInWorker<Api, Result>(
  worker: Worker,
  signal: AbortSignal,
  job: (api: Remote<Api>) => Promise<Result>,
): Promise<Result> {
  return new Promise<Result>((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(signal.reason));
    worker.onerror = () =>
      reject(new Error('Part of Pitwall could not be loaded. Check that the server hosting this page is reachable.'));
    job(wrap<Api>(worker)).then(resolve, reject);
  }).finally(() => worker.terminate());
}
