import type { Endpoint } from 'comlink';
import type { WorkerLaunch } from './launch';
import type { LiveWorkerMessage, LiveWorkerOptions } from './live-worker';
import type { WorkerInitMessage } from './worker';

const RETRY_DELAY_MS = { min: 500, max: 5_000 };

interface WorkerListener {
  onMessage(message: LiveWorkerMessage): void;
  onLaunchFailure(): void;
}

/**
 * The comlink endpoint of the live worker. A worker that fails before its first message is launched again, and gets all
 * earlier calls in order. Calls do not wait for the worker to start, which would delay the first samples.
 */
export class WorkerEndpoint extends EventTarget implements Endpoint {
  private port: MessagePort;
  /** The calls so far. Undefined once a worker has posted a message. */
  private replayQueue: unknown[] | undefined = [];

  constructor(
    firstLaunch: WorkerLaunch,
    private readonly options: LiveWorkerOptions,
    private readonly listener: WorkerListener,
  ) {
    super();
    this.port = this.connectWorker(firstLaunch, RETRY_DELAY_MS.min);
  }

  /** `message` must not need a transfer list, since it may be posted again. */
  postMessage(message: unknown): void {
    this.replayQueue?.push(message);
    this.port.postMessage(message);
  }

  private connectWorker({ worker, failure, relaunchWorker }: WorkerLaunch, retryDelayMs: number): MessagePort {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => this.dispatchEvent(new MessageEvent('message', { data }));
    worker.onmessage = ({ data }: MessageEvent<LiveWorkerMessage>) => {
      this.replayQueue = undefined;
      this.listener.onMessage(data);
    };
    worker.postMessage({ options: this.options, port: port2 } satisfies WorkerInitMessage, [port2]);
    for (const message of this.replayQueue ?? []) port1.postMessage(message);
    void failure.then(() => {
      if (!this.replayQueue) return;
      worker.terminate();
      port1.close();
      this.listener.onLaunchFailure();
      setTimeout(() => {
        this.port = this.connectWorker(relaunchWorker(), Math.min(2 * retryDelayMs, RETRY_DELAY_MS.max));
      }, retryDelayMs);
    });
    return port1;
  }
}
