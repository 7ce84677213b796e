import type { Worker } from 'node:worker_threads';
import type { RunSetup } from '../../analysis/setup/run-setups';
import { IntervalSet } from '../../time/interval-set';
import { ALL_TIME, type Span } from '../../time/span';
import { SECOND_US } from '../../time/units';
import type { IngestPipeline } from '../ingest/pipeline';
import type { Logger } from '../logger';
import { startWorker } from '../start-worker';
import { SampleCollector } from './sample-collector';
import {
  type AlarmConfig,
  type EvaluationRequest,
  type EvaluationResult,
  type InitialState,
  RETENTION_US,
} from './worker/messages';

const EVALUATION_INTERVAL_MS = 200;
const RESTART_DELAY_US = 5 * SECOND_US;
const REPLY_TIMEOUT_US = 60 * SECOND_US;
const MAX_HEAP_MIB = 512;

interface AlarmThreadListener {
  getInitialState(): InitialState;
  /** The result keeps its identity until it changes. */
  getSetups(): readonly RunSetup[] | undefined;
  onResult(result: EvaluationResult): void;
}

/** Passes live samples to the worker thread that evaluates the rules, one request at a time, and restarts it if it fails. */
export class AlarmThread {
  readonly #collector = new SampleCollector((vehicle) => this.pipeline.getCurrentDescription(vehicle));
  /** The spans whose samples were ingested and not evaluated. */
  readonly #droppedSpans = new IntervalSet();
  readonly #timer = setInterval(() => this.#sendRequest(), EVALUATION_INTERVAL_MS);
  readonly #unsubscribe: () => void;
  #worker: Worker | undefined;
  #config!: AlarmConfig;
  #sentConfig: AlarmConfig | undefined;
  #sentSetups: readonly RunSetup[] | undefined;
  /** When the request that has no reply yet was sent. */
  #requestUs: number | undefined;
  #failedUs: number | undefined;
  #ruleErrors: string[] = [];

  constructor(
    config: AlarmConfig,
    private readonly pipeline: IngestPipeline,
    private readonly listener: AlarmThreadListener,
    private readonly logger: Logger,
  ) {
    this.configure(config);
    this.#unsubscribe = pipeline.hub.subscribeToAll((samples) => this.#collector.addSamples(samples));
  }

  get warnings(): string[] {
    const warnings = [...this.#ruleErrors];
    if (this.#failedUs !== undefined)
      warnings.push('The relay has stopped checking alarms, and is restarting the checks.');
    if (this.#droppedSpans.spans.length > 0)
      warnings.push('The relay was overloaded in the last 10 minutes, and did not check some samples for alarms.');
    return warnings;
  }

  configure(config: AlarmConfig): void {
    this.#config = config;
    this.#collector.configure(config);
  }

  close(): void {
    clearInterval(this.#timer);
    this.#unsubscribe();
    this.#stopWorker();
  }

  #startWorker(): Worker {
    const worker = startWorker('alarm', {
      workerData: this.listener.getInitialState(),
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MIB },
    });
    worker.on('error', (error) => worker === this.#worker && this.#handleFailure(error));
    return worker.on('message', (result: EvaluationResult) => {
      if (worker !== this.#worker) return;
      this.#requestUs = this.#failedUs = undefined;
      this.#ruleErrors = result.ruleErrors;
      this.listener.onResult(result);
    });
  }

  #stopWorker(): void {
    void this.#worker?.terminate();
    this.#worker = this.#sentConfig = this.#sentSetups = this.#requestUs = undefined;
  }

  #handleFailure(err: unknown): void {
    this.logger.error({ err }, 'the alarm thread failed, and is restarted');
    this.#failedUs = this.pipeline.clock();
    this.#stopWorker();
  }

  #sendRequest(): void {
    const { clock } = this.pipeline;
    const nowUs = clock();
    if (this.#requestUs !== undefined) {
      if (nowUs - this.#requestUs > REPLY_TIMEOUT_US)
        this.#handleFailure(new Error(`no reply within ${REPLY_TIMEOUT_US / SECOND_US} s`));
      return;
    }
    if (this.#failedUs !== undefined && nowUs - this.#failedUs < RESTART_DELAY_US) return;
    const { rowsByVehicle, droppedFromUs } = this.#collector.takeRows();
    if (droppedFromUs !== undefined) {
      this.#droppedSpans.add({ fromUs: droppedFromUs, toUs: nowUs });
      this.logger.warnThrottled('alarm backlog', {}, 'the alarm thread is behind, so some samples were not checked');
    }
    if (!this.#worker && rowsByVehicle.size === 0) return;
    const setups = this.listener.getSetups();
    const request: EvaluationRequest = {
      nowUs,
      stepUs: clock.stepUs,
      config: this.#config === this.#sentConfig ? undefined : this.#config,
      setups: setups === this.#sentSetups ? undefined : setups,
      rowsByVehicle,
      missingSpans: this.#listMissingSpans(nowUs),
    };
    this.#worker ??= this.#startWorker();
    this.#worker.postMessage(request);
    this.#sentConfig = this.#config;
    this.#sentSetups = setups;
    this.#requestUs = nowUs;
  }

  #listMissingSpans(nowUs: number): Span[] {
    const { history, watermark } = this.pipeline;
    const fromUs = nowUs - RETENTION_US;
    this.#droppedSpans.delete({ ...ALL_TIME, toUs: fromUs });
    const { missing = [] } = history.confirmRange(fromUs, Math.max(fromUs, watermark.getWatermarkUs(nowUs)));
    // A start that moved with `fromUs` would invalidate the results in every request.
    const gaps = missing.map((span) => (span.fromUs <= fromUs ? { ...span, fromUs: 0 } : span));
    return [...gaps, ...this.#droppedSpans.slice()];
  }
}
