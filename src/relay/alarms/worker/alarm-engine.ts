import type { RunSetup } from '../../../analysis/setup/run-setups';
import type { LoggedAlarm } from '../../../protocol/alarms';
import { MINUTE_US, SECOND_US } from '../../../time/units';
import { AlarmTracker } from './alarm-tracker';
import {
  type AlarmConfig,
  type EvaluationRequest,
  type EvaluationResult,
  IDLE_TIMEOUT_US,
  type InitialState,
  RETENTION_US,
  type VehicleTotals,
} from './messages';
import { VehicleEvaluator } from './vehicle-evaluator';

/** About 100 MB, with spare capacity. */
const MAX_SAMPLE_COUNT = 4_000_000;
const MIN_RETENTION_US = SECOND_US;
const TOTALS_INTERVAL_US = 5 * SECOND_US;

/** Evaluates the team's rules on every vehicle, in bounded memory. It has no clock and does no I/O. */
export class AlarmEngine {
  readonly #vehicles = new Map<string, { evaluator: VehicleEvaluator; tracker: AlarmTracker }>();
  /** The open alarms of the vehicles that are not in `#vehicles`. */
  readonly #openAlarms: Map<string, LoggedAlarm[]>;
  /** The stored totals of the same vehicles. */
  readonly #storedTotals: Map<string, VehicleTotals>;
  #totalsCollectedUs = 0;
  #config: AlarmConfig = { alarms: [], channels: [] };
  #setups: readonly RunSetup[] | undefined;
  #evictedUs = 0;

  constructor(
    { openAlarms, totals }: InitialState,
    private readonly maxSampleCount = MAX_SAMPLE_COUNT,
  ) {
    this.#openAlarms = Map.groupBy(openAlarms, ({ vehicle }) => vehicle);
    this.#storedTotals = new Map(totals.map((entry) => [entry.vehicle, entry]));
  }

  get sampleCount(): number {
    return this.#vehicles.values().reduce((sum, { evaluator }) => sum + evaluator.sampleCount, 0);
  }

  evaluate({ nowUs, stepUs, config, setups, rowsByVehicle, missingSpans }: EvaluationRequest): EvaluationResult {
    this.#setups = setups ?? this.#setups;
    if (config) {
      this.#config = config;
      for (const { evaluator } of this.#vehicles.values()) {
        evaluator.analysis.configure(config);
        evaluator.isDue = true;
      }
    }
    for (const vehicle of rowsByVehicle.keys()) if (!this.#vehicles.has(vehicle)) this.#addVehicle(vehicle, nowUs);
    const rules = new Map(this.#config.alarms.map((rule) => [rule.id, rule]));
    const alarms: LoggedAlarm[] = [];
    const ruleErrors = new Set<string>();
    for (const [vehicle, { evaluator, tracker }] of this.#vehicles) {
      evaluator.update(nowUs, rowsByVehicle.get(vehicle), missingSpans, this.#setups, stepUs);
      alarms.push(...tracker.collectChanges(evaluator, rules, stepUs));
      for (const { id, name } of rules.values()) {
        const { error, setupProblem } = evaluator.analysis.getRuleStatus(id);
        if (error) ruleErrors.add(`The relay is not checking ${name}: ${error.message}`);
        if (setupProblem) ruleErrors.add(`The relay is not checking ${name} for ${vehicle}: ${setupProblem}`);
      }
      if (nowUs - evaluator.lastSampleUs < IDLE_TIMEOUT_US) continue;
      this.#vehicles.delete(vehicle);
      if (tracker.openAlarms.length > 0) this.#openAlarms.set(vehicle, tracker.openAlarms);
    }
    this.#evictSamples(nowUs);
    return { alarms, ruleErrors: [...ruleErrors], totals: this.#collectTotals(nowUs) };
  }

  #collectTotals(nowUs: number): VehicleTotals[] {
    const previousUs = this.#totalsCollectedUs;
    if (nowUs - previousUs < TOTALS_INTERVAL_US) return [];
    this.#totalsCollectedUs = nowUs;
    return [...this.#vehicles].flatMap(([vehicle, { evaluator }]) => {
      const { lastSampleUs } = evaluator;
      const snapshot = lastSampleUs > previousUs ? evaluator.serializeTotals() : undefined;
      return snapshot ? { vehicle, lastSampleUs, snapshot } : [];
    });
  }

  #addVehicle(vehicle: string, nowUs: number): void {
    const totals = this.#storedTotals.get(vehicle);
    this.#storedTotals.delete(vehicle);
    const isRecent = totals && nowUs - totals.lastSampleUs < IDLE_TIMEOUT_US;
    const evaluator = new VehicleEvaluator(vehicle, nowUs, isRecent ? totals.snapshot : undefined);
    evaluator.analysis.configure(this.#config);
    this.#vehicles.set(vehicle, { evaluator, tracker: new AlarmTracker(vehicle, this.#openAlarms.get(vehicle) ?? []) });
    this.#openAlarms.delete(vehicle);
  }

  /** Evicts what is older than the retention, which is shortened for as long as the samples exceed their budget. */
  #evictSamples(nowUs: number): void {
    if (nowUs - this.#evictedUs < MINUTE_US && this.sampleCount <= this.maxSampleCount) return;
    this.#evictedUs = nowUs;
    for (let retentionUs = RETENTION_US; retentionUs >= MIN_RETENTION_US; retentionUs *= 0.75) {
      for (const { evaluator } of this.#vehicles.values()) evaluator.evictBefore(Math.round(nowUs - retentionUs));
      if (this.sampleCount <= 0.8 * this.maxSampleCount) return;
    }
  }
}
