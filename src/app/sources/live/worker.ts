import { expose } from 'comlink';
import { getErrorMessage } from '../../../util/errors';
import { LiveWorker, type LiveWorkerMessage, type LiveWorkerOptions } from './live-worker';

export interface WorkerInitMessage {
  options: LiveWorkerOptions;
  /** The port for calls from the page to `LiveWorker`. Samples go back through the worker's own `postMessage`. */
  port: MessagePort;
}

self.addEventListener('unhandledrejection', ({ reason }) =>
  self.postMessage({ packets: [], errorMessage: getErrorMessage(reason) } satisfies LiveWorkerMessage),
);

self.onmessage = ({ data }: MessageEvent<WorkerInitMessage>) => {
  expose(new LiveWorker(data.options, (message, transfer) => self.postMessage(message, { transfer })), data.port);
};
