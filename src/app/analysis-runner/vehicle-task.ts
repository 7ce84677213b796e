import { VehicleAnalysis } from '../../analysis';
import type { AnalysisConfig, LapMark } from '../../analysis/definitions';
import { type RunSetup, SetupTracker } from '../../analysis/setup/run-setups';
import type { ConnectionStatus, VehicleStatus } from '../../client/types';
import type { CoverageSpan, PatternCoverage } from '../../coverage/types';
import { isConfirmed } from '../../coverage/types';
import type { NameMatcher } from '../../protocol/glob';
import { findUnmatchedPatterns } from '../../protocol/unknown-names';
import { SECOND_US } from '../../time/units';
import type { AlarmLag, AnalysisResults } from '../session/analysis';
import type { DataSource } from '../session/data-source';
import {
  setDerivedSeries,
  type TelemetryState,
  type TelemetryStore,
  toVehicleTime,
  type VehicleData,
} from '../session/telemetry';
import { getTraceCoverage } from '../session/trace-coverage';
import { AlarmLagMeter } from './alarm-lag';
import { formatNameList } from './format-names';

/**
 * An alarm stays on the banner this long after it ends, so that a short one can be read and an intermittent one does
 * not flicker.
 */
const MIN_BANNER_DURATION_US = 8 * SECOND_US;
const TIME_SLICE_MS = 12;

/** The configuration that all tasks of a session share. It is replaced, not mutated, when it changes. */
export interface AnalysisPlan {
  config: AnalysisConfig;
  isNeeded: NameMatcher;
}

/** Samples with uncertain times cannot give an exact integral, lap statistic or duration of silence either. */
const isMissing = (span: CoverageSpan) => !isConfirmed(span) || span.kind === 'uncertain';

/** Connects one vehicle's `VehicleAnalysis` to the store: it passes inputs in, and derived channels and results out. */
export class VehicleAnalysisTask {
  readonly analysis: VehicleAnalysis;
  /** Whether it may have work to do. */
  isDue = true;
  /** Whether the last time slice left work unfinished. */
  isBehind = false;
  private readonly lagMeter = new AlarmLagMeter();
  private readonly setupTracker: SetupTracker;
  private plan: AnalysisPlan | undefined;
  private lastInputs: { coverage?: readonly PatternCoverage[]; missingKey?: string; marksKey?: string } = {};
  private lastPublished: { vehicles?: TelemetryState['vehicles']; revision?: number } = {};
  private lastReport: { results: AnalysisResults; fingerprint: string } | undefined;

  /** Throws if `saved` cannot be parsed. */
  constructor(
    readonly vehicle: VehicleData,
    readonly watchedSinceUs: number,
    private readonly source: DataSource,
    saved?: string,
  ) {
    this.analysis = new VehicleAnalysis(vehicle.signals, { saved, watchedSinceUs });
    this.setupTracker = new SetupTracker(vehicle.id, source.isLive);
  }

  /** `setups` are those of all vehicles, on the shared axis. */
  setSetups(setups: readonly RunSetup[] | undefined): void {
    this.analysis.setSetup(this.setupTracker.getTimeline(setups, this.vehicle.clock.offsetUs));
  }

  /** Runs one time slice. `nowUs` is on the shared time axis, and `marks` is in vehicle time. */
  runSlice(
    plan: AnalysisPlan,
    { coverage, connection }: TelemetryState,
    nowUs: number,
    marks: readonly LapMark[],
  ): void {
    if (plan !== this.plan) {
      this.analysis.configure(plan.config);
      this.plan = plan;
      this.lastInputs = {};
      this.lastPublished = {};
      return;
    }
    this.updateMissingSpans(coverage, plan);
    const marksKey = marks.map(({ atUs }) => atUs).join();
    if (marksKey !== this.lastInputs.marksKey) this.analysis.setLapMarks(marks);
    this.lastInputs.marksKey = marksKey;
    this.isDue = this.isBehind = this.analysis.update(nowUs - this.vehicle.clock.offsetUs, TIME_SLICE_MS);
    const status = this.findStatus(connection);
    this.lagMeter.recordProgress(this.analysis.alarmProgress, nowUs, {
      delayUs: (status?.state === 'lagging' ? status.lagUs : 0) + (this.source.getQueueDelayUs?.() ?? 0),
      isLoadingHistory: Boolean(this.source.isRestoring || status?.isBackfilling),
    });
  }

  /** Writes the math channels to the telemetry store, if they or the store's set of signals have changed. */
  publishChannels(telemetry: TelemetryStore): void {
    const { analysis, vehicle, lastPublished } = this;
    const { vehicles } = telemetry.getState();
    const revision = analysis.revisions.channels;
    // `vehicles` changes when a signal is added, which may be a new input of a channel that uses a glob.
    if (revision === lastPublished.revision && vehicles === lastPublished.vehicles) return;
    this.lastPublished = { revision, vehicles };
    const derived = Array.from(
      analysis.channels,
      ([name, series]) => [name, { series, inputNames: analysis.getChannelDependencies(name) }] as const,
    );
    setDerivedSeries(telemetry, vehicle, new Map(derived));
  }

  /** Returns the current results. The object is the same as last time if nothing in it has changed. */
  getResults({ connection, catalogues }: TelemetryState): AnalysisResults {
    const { analysis, vehicle } = this;
    const status = this.findStatus(connection);
    const uncheckedRules = (this.plan?.config.alarms ?? []).flatMap(({ id, name, kind }) => {
      const { error, setupProblem, missingSignals: staleSignals } = analysis.getRuleStatus(id);
      // A signal that ends before its log does has been checked.
      const missingSignals = this.source.isLive
        ? staleSignals
        : staleSignals.filter((signal) => !vehicle.signals.has(signal));
      if (error) return { name, reason: error.message };
      if (setupProblem)
        return { name, reason: this.source.isLive ? `for ${vehicle.id}, ${setupProblem}` : setupProblem };
      if (kind === 'no-data' || missingSignals.length === 0) return [];
      const listedNames =
        (this.source.isLive && catalogues.get(vehicle.id)?.signals.map((signal) => signal.name)) || [];
      const unknownNames = findUnmatchedPatterns(missingSignals, [...listedNames, ...vehicle.signals.keys()]);
      if (listedNames.length > 0 && unknownNames.length > 0)
        return { name, reason: `${vehicle.id} has no signal ${formatNameList(unknownNames)}` };
      return { name, reason: `no data for ${formatNameList(missingSignals)}` };
    });
    const fields = {
      alarmSummaries: analysis.getAlarmSummaries(MIN_BANNER_DURATION_US),
      alarmLag: this.getAlarmLag(),
      silentSinceUs: status?.state === 'car-silent' ? analysis.getSilentSinceUs() : undefined,
      uncheckedRules,
      setupProblems: (this.plan?.config.channels ?? []).flatMap(({ name }) => {
        const reason = analysis.getChannelSetupProblem(name);
        return reason ? { name, reason } : [];
      }),
      revisions: analysis.revisions,
    };
    // There may be thousands of alarm events, so only their count is compared. `revisions` reflects changes to their
    // contents.
    const fingerprint = JSON.stringify(fields, (key, value) => (key === 'events' ? value.length : value));
    if (fingerprint !== this.lastReport?.fingerprint)
      this.lastReport = { fingerprint, results: { vehicle, analysis, ...fields } };
    return this.lastReport.results;
  }

  private findStatus({ vehicles }: ConnectionStatus): VehicleStatus | undefined {
    return vehicles.find(({ vehicle }) => vehicle === this.vehicle.id);
  }

  private getAlarmLag(): AlarmLag {
    const { source } = this;
    const isCheckingHistory = this.analysis.alarmProgress !== 'complete' || source.analysisInputState === 'loading';
    if (!source.isLive) return { lagS: 0, isCheckingHistory };
    return this.lagMeter.getLag(source.nowUs());
  }

  private updateMissingSpans(coverage: readonly PatternCoverage[], { isNeeded }: AnalysisPlan): void {
    if (coverage === this.lastInputs.coverage) return;
    const { vehicle } = this;
    const vehicleCoverage = coverage.filter((entry) => entry.vehicle === vehicle.id);
    const missingSpans = vehicleCoverage.map(({ spans }) => spans.filter(isMissing));
    const missingKey = JSON.stringify([missingSpans, vehicle.signals.size]);
    this.lastInputs.coverage = coverage;
    if (missingKey === this.lastInputs.missingKey) return;
    this.lastInputs.missingKey = missingKey;
    const inputs = [...vehicle.signals.keys()].filter(isNeeded).map((name) => ({ vehicle, name }));
    const spans = getTraceCoverage(inputs, vehicleCoverage).filter(isMissing);
    this.analysis.setMissingSpans(spans.map((span) => toVehicleTime(vehicle, span)));
  }
}
