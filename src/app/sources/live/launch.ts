/** One attempt to start the worker of the live source. */
export interface WorkerLaunch {
  worker: Worker;
  /** Resolves on the worker's first `error` event, such as when its script fails to load. */
  failure: Promise<unknown>;
  relaunchWorker(): WorkerLaunch;
}

function launchWorker(): WorkerLaunch {
  const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
  const failure = new Promise((resolve) => worker.addEventListener('error', resolve));
  return { worker, failure, relaunchWorker: launchWorker };
}

/**
 * A browser starts a worker only while the page's thread is idle, so the build runs this module before the main bundle,
 * and the worker starts while that loads.
 */
export const firstWorkerLaunch = launchWorker();
