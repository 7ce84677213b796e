import type { AnalysisConfig } from '../../analysis/definitions';
import type { LapReference } from '../../analysis/laps/channels';
import { getRequiredPatterns } from '../../analysis/patterns';
import { compilePatterns } from '../../protocol/glob';
import type { Span } from '../../time/span';
import { MINUTE_US, SECOND_US } from '../../time/units';
import { isEqual } from '../../util/equality';
import type { AnalysisRunner } from '../session/analysis';
import { getLapMarks } from '../session/lap-marks';
import type { Session } from '../session/session';
import { ANALYSIS_OWNER_ID } from '../session/subscription-registry';
import type { TelemetryState, VehicleData } from '../session/telemetry';
import { createEntryStore } from '../storage/entries';
import { type AnalysisEdit, AnalysisEdits } from './analysis-edits';
import { isSameVehicleTime, parseSnapshots, SNAPSHOT_PARTS, serializeSnapshots } from './persistence';
import type { VehicleAnalysisSnapshot } from './vehicle-snapshot';
import { type AnalysisPlan, VehicleAnalysisTask } from './vehicle-task';

const PUBLISH_INTERVAL_MS = 150;
/** Results are published at this interval even if no time slice completes, so that their `alarmLag` increases. */
const WATCHDOG_INTERVAL_MS = 1_000;
const BACKLOG_DELAY_MS = 8;
/** How much history is requested to find laps that were driven before the page opened. */
const LAP_HISTORY_US = 10 * MINUTE_US;

const RESTORE_ERROR_TEXT =
  "The recorded alarms, laps and totals can't be read, so they are calculated again from the loaded data.";

/** Whether all `patterns` are subscribed to, and no backfill is pending. */
function hasFirstWindow({ connection, coverage }: TelemetryState, patterns: readonly string[]): boolean {
  const subscribedPatterns = coverage.map(({ pattern }) => pattern);
  const isSubscribed = compilePatterns(subscribedPatterns);
  return (
    patterns.every((pattern) => subscribedPatterns.includes(pattern) || isSubscribed(pattern)) &&
    coverage.every(({ spans }) => spans.length > 0 && spans.every(({ kind }) => kind !== 'pending')) &&
    !connection.vehicles.some(({ isBackfilling }) => isBackfilling)
  );
}

/** Runs one analysis task for each vehicle of a session, round-robin and in short time slices. */
export class IncrementalAnalysisRunner implements AnalysisRunner {
  private readonly tasks = new Map<string, VehicleAnalysisTask>();
  /** Restored state of the vehicles that have no task yet. */
  private readonly pendingSnapshots = new Map<string, VehicleAnalysisSnapshot>();
  /** Schedules time slices. A browser throttles a hidden page's timers, but not its messages. */
  private readonly sliceChannel = new MessageChannel();
  private readonly edits: AnalysisEdits;
  private plan: AnalysisPlan = { config: {}, isNeeded: () => false };
  private inputPatterns: string[] = [];
  private isScheduled = false;
  private publishedAtMs = 0;
  private hasRequestedLapHistory = false;

  /** `reportError` receives text for the user. */
  constructor(
    private readonly session: Session,
    private readonly reportError: (text: string) => void,
    editStore = createEntryStore<AnalysisEdit>(),
  ) {
    this.edits = new AnalysisEdits(editStore);
    this.sliceChannel.port1.onmessage = () => {
      try {
        this.runSlice();
      } catch (error) {
        reportError(
          `Math channels, alarms and laps may be out of date, because calculating them failed: ${error}. Pitwall is trying again.`,
        );
        throw error;
      }
    };
    session.persistedState.register('analysis', {
      save: () => serializeSnapshots(this.tasks.values(), this.pendingSnapshots.values(), this.getEndUs()),
      parts: SNAPSHOT_PARTS,
      restore: (stored) => this.restore(stored),
    });
    session.batches.subscribe(({ vehicle }) => this.markDue(vehicle));
    session.ticks.subscribe(() => this.markDue());
    session.analysis.subscribe(({ setup }, previous) => setup?.runs === previous.setup?.runs || this.markDue());
    const watchdogTimer = setInterval(() => {
      if (session.source.isLive && performance.now() - this.publishedAtMs >= WATCHDOG_INTERVAL_MS)
        this.publishResults();
    }, WATCHDOG_INTERVAL_MS);
    session.closeSignal.addEventListener('abort', () => {
      clearInterval(watchdogTimer);
      this.sliceChannel.port1.close();
    });
    this.schedule();
  }

  configure(config: AnalysisConfig): void {
    if (isEqual(config, this.plan.config)) return;
    const patterns = getRequiredPatterns(config);
    this.plan = { config, isNeeded: compilePatterns(patterns) };
    this.hasRequestedLapHistory &&= isEqual(patterns, this.inputPatterns);
    this.inputPatterns = patterns;
    this.session.subscriptions.declare(ANALYSIS_OWNER_ID, { patterns });
    this.markDue();
  }

  acknowledge({ id }: VehicleData, eventIds: readonly string[]): void {
    const task = this.tasks.get(id);
    if (task) this.edits.acknowledge(task, eventIds);
  }

  setLapPinned({ id }: VehicleData, startUs: number, isPinned: boolean): void {
    const task = this.tasks.get(id);
    if (task) this.edits.setLapPinned(task, startUs, isPinned);
  }

  setLapReference(vehicleId: string | undefined, reference: LapReference): void {
    for (const [id, task] of this.tasks) if (id === (vehicleId ?? id)) task.analysis.setLapReference(reference);
    this.markDue(vehicleId);
  }

  publishResults(): void {
    const { telemetry, analysis } = this.session;
    const previousResults = analysis.getState().results;
    const results = new Map(Array.from(this.tasks, ([id, task]) => [id, task.getResults(telemetry.getState())]));
    this.publishedAtMs = performance.now();
    if ([...results].some(([id, result]) => result !== previousResults.get(id))) analysis.setState({ results });
  }

  isBusy({ id }: VehicleData): boolean {
    return this.tasks.get(id)?.isBehind ?? false;
  }

  beforeEviction({ id }: VehicleData, span: Span): void {
    this.tasks.get(id)?.analysis.beginEviction(span);
  }

  afterEviction({ id }: VehicleData): void {
    this.tasks.get(id)?.analysis.endEviction();
  }

  /** The time up to which results are computed, on the shared axis: the live edge, or the end of a log. */
  private getEndUs(): number {
    return this.session.source.getAvailableRange().toUs;
  }

  /** Schedules the task of `vehicleId`, or all tasks if it is undefined. */
  private markDue(vehicleId?: string): void {
    for (const [id, task] of this.tasks) task.isDue ||= id === (vehicleId ?? id);
    this.schedule();
  }

  private schedule(): void {
    if (!this.isScheduled) this.sliceChannel.port2.postMessage(0);
    this.isScheduled = true;
  }

  /** Runs one time slice of the first task that is due, and moves that task to the end of the queue. */
  private runSlice(): void {
    this.isScheduled = false;
    const { telemetry, source } = this.session;
    const state = telemetry.getState();
    const endUs = this.getEndUs();
    if (endUs === 0) return;
    for (const vehicle of state.vehicles.values()) {
      if (!this.tasks.has(vehicle.id)) this.tasks.set(vehicle.id, this.createTask(vehicle, endUs));
    }
    const task = this.tasks.values().find(({ isDue }) => isDue);
    if (!task) return;
    this.tasks.delete(task.vehicle.id);
    this.tasks.set(task.vehicle.id, task);
    this.edits.applyEdits(task, endUs);
    task.setSetups(this.session.analysis.getState().setup?.runs);
    task.runSlice(this.plan, state, endUs, getLapMarks(this.session, task.vehicle));
    task.publishChannels(telemetry);
    const isIdle = this.tasks.values().every(({ isDue }) => !isDue);
    // Only a backlog of old samples remains once the alarms are current, so an overloaded page spaces its slices.
    const canWait = state.isOverloaded && task.isDue && task.analysis.alarmProgress !== 'behind';
    if (canWait) setTimeout(() => this.schedule(), BACKLOG_DELAY_MS);
    else if (!isIdle) this.schedule();
    // Only a live source ticks again, so any other publishes as soon as it is idle.
    if ((isIdle && !source.isLive) || performance.now() - this.publishedAtMs >= PUBLISH_INTERVAL_MS) {
      this.publishResults();
      this.requestLapHistory();
    }
  }

  private createTask(vehicle: VehicleData, endUs: number): VehicleAnalysisTask {
    const snapshot = this.pendingSnapshots.get(vehicle.id);
    const vehicleEndUs = endUs - vehicle.clock.offsetUs;
    this.pendingSnapshots.delete(vehicle.id);
    try {
      if (snapshot && isSameVehicleTime(vehicle, snapshot))
        return new VehicleAnalysisTask(
          vehicle,
          this.session.source.isLive ? snapshot.watchedSinceUs : vehicleEndUs,
          this.session.source,
          snapshot.serializedAnalysis,
        );
    } catch {
      this.reportError(RESTORE_ERROR_TEXT);
    }
    return new VehicleAnalysisTask(vehicle, vehicleEndUs, this.session.source);
  }

  /** Recreates each vehicle's task from `stored`. Samples processed so far are still in the store and are processed again. */
  private restore(stored: unknown): void {
    const snapshots = parseSnapshots(stored);
    if (!snapshots) this.reportError(RESTORE_ERROR_TEXT);
    for (const snapshot of snapshots ?? []) {
      this.pendingSnapshots.set(snapshot.vehicle, snapshot);
      this.tasks.delete(snapshot.vehicle);
    }
    this.markDue();
  }

  /** The request waits until the first window is complete, so that it doesn't delay the charts. */
  private requestLapHistory(): void {
    const { telemetry, source, subscriptions } = this.session;
    if (this.hasRequestedLapHistory || !this.plan.config.laps) return;
    if (!hasFirstWindow(telemetry.getState(), this.inputPatterns)) return;
    this.hasRequestedLapHistory = true;
    const { fromUs, toUs } = source.getAvailableRange();
    subscriptions.requestRange({ fromUs: Math.max(fromUs, toUs - LAP_HISTORY_US), toUs: toUs - SECOND_US });
  }
}
