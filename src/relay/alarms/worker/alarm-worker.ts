/** The entry point of the alarm thread. Its `workerData` is an `InitialState`. */
import { parentPort, workerData } from 'node:worker_threads';
import { AlarmEngine } from './alarm-engine';
import type { EvaluationRequest } from './messages';

const engine = new AlarmEngine(workerData);
parentPort!.on('message', (request: EvaluationRequest) => parentPort!.postMessage(engine.evaluate(request)));
