import type { Series } from '../series/series';
import { getNewestSampleUs, isNextSampleOverdue } from '../series/silence';
import type { Span } from '../time/span';
import { SECOND_US } from '../time/units';
import { AlarmEvaluator } from './alarms/alarm-evaluator';
import { ChannelGraph } from './channels/channel-graph';
import { type IntegralCheckpoint, IntegralStage } from './channels/integral';
import { checkAlarmRule, getChannelStatus, getDefinitionStatus, previewChannel } from './definition-status';
import type { AlarmRule, AnalysisConfig, ChannelDefinition, LapMark } from './definitions';
import { DerivedSeries, EMPTY_SERIES, isEstimate, LATENCY_ALLOWANCE_US } from './incremental/derived-series';
import { MAX_TIME_US, MIN_TIME_US } from './incremental/spans';
import type { StageContext } from './incremental/stage';
import type { LapReference } from './laps/channels';
import { LapTracker } from './laps/lap-tracker';
import type {
  AlarmAcknowledgement,
  AlarmEvent,
  AlarmProgress,
  AlarmSummary,
  BudgetStatus,
  DefinitionStatus,
  Lap,
  LapTrace,
  RuleLimit,
} from './results';
import { SetupTimeline } from './setup/setup-timeline';
import { StageScheduler } from './stage-scheduler';
import { parseSnapshot, serializeSnapshot } from './stored/serialize';

/** Returns the channel whose name differs between two lists that otherwise have the same names in the same order. */
function findRenamedChannel(before: readonly ChannelDefinition[], after: readonly ChannelDefinition[]) {
  if (before.length !== after.length) return undefined;
  const renames = before
    .map(({ name }, index) => ({ oldName: name, newName: after[index]!.name }))
    .filter(({ oldName, newName }) => oldName !== newName);
  return renames.length === 1 ? renames[0] : undefined;
}

interface VehicleAnalysisOptions {
  /** The output of {@link VehicleAnalysis.serialize}. The constructor throws if it is invalid. */
  saved?: string | undefined;
  /** An alarm that was raised before this time is never marked late. */
  watchedSinceUs?: number;
  /** The clock that measures the `budgetMs` of {@link VehicleAnalysis.update}. */
  clockMs?: () => number;
}

/**
 * Computes one vehicle's math channels, alarms and laps. The results do not depend on the order in which samples
 * arrive. All times are vehicle time.
 */
export class VehicleAnalysis {
  /**
   * The lap channels, and the math channels that have no error. A channel's series is replaced when its expression or one that it depends on
   * changes.
   */
  channels: ReadonlyMap<string, Series> = new Map();

  /** As of the last `update`. */
  alarmProgress: AlarmProgress = 'behind';

  private readonly context: StageContext = {
    nowUs: MIN_TIME_US,
    watchedSinceUs: MIN_TIME_US,
    missingSpans: [],
    setup: new SetupTimeline(),
  };
  private readonly alarms: AlarmEvaluator;
  private readonly lapTracker: LapTracker;
  /** Integral checkpoints, by stage key, that no current stage uses. */
  private readonly unusedCheckpoints: Map<string, IntegralCheckpoint>;
  private config: AnalysisConfig | undefined;
  private graph: ChannelGraph;
  private readonly scheduler: StageScheduler;
  private channelsRevision = 0;

  /** `signals` holds the vehicle's series, and is polled for new names. Derived series in it are ignored. */
  constructor(
    private readonly signals: Iterable<readonly [string, Series]>,
    { saved, watchedSinceUs = MIN_TIME_US, clockMs = () => performance.now() }: VehicleAnalysisOptions = {},
  ) {
    const restored = saved === undefined ? undefined : parseSnapshot(saved);
    this.context.watchedSinceUs = watchedSinceUs;
    this.unusedCheckpoints = new Map(restored?.checkpoints);
    this.alarms = new AlarmEvaluator(this.context, restored?.alarms ?? []);
    this.lapTracker = new LapTracker(this.context, restored?.laps);
    this.scheduler = new StageScheduler(this.context, this.lapTracker, clockMs);
    this.graph = new ChannelGraph(new Map(), [], this.context);
  }

  /** Counters that increase when `channels`, the alarm log or the finished laps change. */
  get revisions(): { channels: number; alarms: number; laps: number } {
    return { channels: this.channelsRevision, alarms: this.alarms.revision, laps: this.lapTracker.revision };
  }

  /** Replaces the definitions. Unchanged definitions keep their results. */
  configure(config: AnalysisConfig): void {
    const isEdit = this.config !== undefined;
    const rename = findRenamedChannel(this.config?.channels ?? [], config.channels ?? []);
    if (rename) this.alarms.renameSignal(rename.oldName, rename.newName, config.alarms ?? []);
    this.config = config;
    this.alarmProgress = 'behind';
    this.rebuild(isEdit);
  }

  /** Replaces the spans in which samples are lost or pending. */
  setMissingSpans(spans: readonly Span[]): void {
    this.scheduler.setMissingSpans(spans);
  }

  get setup(): SetupTimeline {
    return this.context.setup;
  }

  /** Recomputes the results from the first time at which a constant that they use has changed. */
  setSetup(setup: SetupTimeline): void {
    if (setup === this.context.setup) return;
    this.scheduler.setSetup(setup);
    // Limit lines may come from the set-up.
    if (this.alarms.stages.some(({ constants }) => constants.length > 0)) this.rebuild(false);
  }

  /** Sets the lap end times that a log file provides, for the lap source `marks`. */
  setLapMarks(marks: readonly LapMark[]): void {
    this.lapTracker.setMarks(marks);
  }

  /** Sets the lap that the channels `laps_delta` and `laps_predicted` compare with. */
  setLapReference(reference: LapReference): void {
    this.lapTracker.channels.setReference(reference);
  }

  /** Computes the newest samples, then any backlog for about `budgetMs`. Returns whether work remains. */
  update(nowUs: number, budgetMs = 4): boolean {
    this.context.nowUs = nowUs;
    this.pollInputs();
    this.alarms.startNoDataTimers();
    const newestUs = Math.min(nowUs, getNewestSampleUs(this.graph.signals.values()));
    const { isDone, alarmProgress } = this.scheduler.runSlice(newestUs, budgetMs);
    this.alarms.updateLogs();
    this.alarmProgress = alarmProgress;
    return !isDone;
  }

  /**
   * Makes all results up to `span.toUs` final, and removes `span` from the math channels. The caller then removes the
   * vehicle's own samples, of which it may retain an older range, and calls `endEviction`.
   */
  beginEviction(span: Span): void {
    this.pollInputs();
    this.scheduler.finalizeSpan(span);
    this.alarms.updateLogs();
    for (const { output } of this.graph.stages.values()) output.remove(span);
  }

  /** Marks the removal of input samples as processed, so that it changes no result. */
  endEviction(): void {
    for (const stage of this.scheduler.stages) stage.markInputsSeen();
  }

  /** Returns the alarm log, the laps and the integral checkpoints as JSON. */
  serialize(): string {
    const checkpoints = new Map(this.unusedCheckpoints);
    for (const [key, stage] of this.graph.stages) {
      const checkpoint = stage instanceof IntegralStage && stage.createCheckpoint();
      if (checkpoint) checkpoints.set(key, checkpoint);
    }
    return serializeSnapshot({
      checkpoints: [...checkpoints],
      alarms: this.alarms.createSnapshot(),
      laps: this.lapTracker.createSnapshot(),
    });
  }

  getChannelStatus(name: string): DefinitionStatus {
    return getChannelStatus(this.graph, this.context, name);
  }

  /** The `setupProblem` of `getChannelStatus`, without the cost of checking the channel's signals. */
  getChannelSetupProblem(name: string): string | undefined {
    return this.context.setup.findProblem(this.graph.channels.get(name)?.constants ?? []);
  }

  /** Returns the vehicle signals that the channel `name` is computed from. */
  getChannelDependencies(name: string): string[] {
    return this.channels.has(name) ? [...this.graph.getNode(name).dependencies] : [];
  }

  getRuleStatus(ruleId: string): DefinitionStatus {
    return getDefinitionStatus(this.graph, this.context, this.alarms.ruleStatuses.get(ruleId) ?? {});
  }

  /** Returns the signal whose unit the peak of `event` has, or an empty string if its rule compares a computed value. */
  getPeakSignal({ ruleId, signal }: Pick<AlarmEvent, 'ruleId' | 'signal'>): string {
    return signal || (this.alarms.ruleStatuses.get(ruleId)?.peakSignal ?? '');
  }

  /** The limits of the enabled rules, by signal name. It is replaced when a definition or the set of signals changes. */
  get ruleLimits(): ReadonlyMap<string, readonly RuleLimit[]> {
    return this.alarms.limitsBySignal;
  }

  /** Whether a channel's value at a time, by default its newest, is an estimate. */
  isEstimate(name: string, timeUs = MAX_TIME_US): boolean {
    const series = this.channels.get(name) ?? EMPTY_SERIES;
    return isEstimate(series, series.findIndexAtOrBefore(timeUs));
  }

  /**
   * Computes `draft` over a short `span`, with no side effects. `replacedName` is the channel's name before a rename.
   */
  previewChannel(
    draft: ChannelDefinition,
    span: Span,
    replacedName = draft.name,
  ): DefinitionStatus & { series: Series } {
    const others = (this.config?.channels ?? []).filter(({ name }) => name !== replacedName);
    return previewChannel(draft, others, this.graph, this.context, span);
  }

  /** Returns the error or the set-up problem of a draft rule, with no side effects. */
  checkAlarmRule(rule: AlarmRule): DefinitionStatus {
    return checkAlarmRule(rule, this.config?.channels ?? [], this.graph, this.context);
  }

  /** Newest first. */
  getAlarmEvents(): AlarmEvent[] {
    return this.alarms.getEvents();
  }

  /**
   * Returns the rows of the alarm banner, most urgent first. The result also depends on the current time, so poll it.
   * An unacknowledged event is included for `lingerUs` after its end.
   */
  getAlarmSummaries(lingerUs = 0): AlarmSummary[] {
    const { nowUs } = this.context;
    return this.alarms.getSummaries(lingerUs > 0 && nowUs > MIN_TIME_US ? nowUs - lingerUs : MAX_TIME_US);
  }

  /** Acknowledges the events in `eventIds`, or all events. Returns the acknowledgements that are new. */
  acknowledge(eventIds?: readonly string[]): AlarmAcknowledgement[] {
    return this.alarms.acknowledge(eventIds);
  }

  /** Acknowledges the events that match `acknowledgements`, including those that are detected later. */
  setAcknowledgements(acknowledgements: readonly AlarmAcknowledgement[]): void {
    this.alarms.setAcknowledgements(acknowledgements);
  }

  /**
   * Returns the time of the vehicle's last sample if its next is overdue and no recent data is missing. No-data
   * rules do not report that case.
   */
  getSilentSinceUs(): number | undefined {
    const allSeries = [...this.graph.signals.values()];
    const isRecentDataMissing =
      (this.context.missingSpans.at(-1)?.toUs ?? MIN_TIME_US) > this.context.nowUs - SECOND_US;
    return !isRecentDataMissing && isNextSampleOverdue(allSeries, this.context.nowUs - LATENCY_ALLOWANCE_US)
      ? getNewestSampleUs(allSeries)
      : undefined;
  }

  /** Whether some loaded samples have not been searched for laps yet. */
  get isDetectingLaps(): boolean {
    return this.lapTracker.isDetecting;
  }

  /** The finished laps, oldest first. */
  getFinishedLaps(): readonly Lap[] {
    return this.lapTracker.getFinishedLaps();
  }

  /** Computed on each call, like the budget and traces, so call it at most a few times a second. */
  getCurrentLap(): Lap | undefined {
    return this.lapTracker.getCurrentLap();
  }

  /** Returns the budget as it was at `atUs`, by default now. */
  getBudget(atUs?: number): BudgetStatus | undefined {
    return this.lapTracker.getBudget(atUs);
  }

  /**
   * Returns the trace of the lap that starts at `startUs`. Undefined if there is no distance source, or its samples are
   * evicted.
   */
  getLapTrace(startUs: number, signals?: string[]): LapTrace | undefined {
    return this.lapTracker.getTrace(startUs, signals);
  }

  /** The start times of the laps whose traces are retained, in addition to the best lap's. */
  get pinnedLaps(): readonly number[] {
    return this.lapTracker.pinnedUs;
  }

  pinLaps(startsUs: readonly number[]): void {
    this.lapTracker.setPinnedLaps(startsUs);
  }

  private pollInputs(): void {
    let knownCount = 0;
    let isChanged = false;
    for (const [name, series] of this.signals) {
      if (this.graph.signals.get(name) === series) knownCount++;
      else isChanged ||= !(series instanceof DerivedSeries);
    }
    if (isChanged || knownCount < this.graph.signals.size) this.rebuild(false);
    for (const stage of this.scheduler.stages) stage.pollInputs();
  }

  private rebuild(isEdit: boolean): void {
    const { channels = [], alarms = [], laps } = this.config ?? {};
    const signals = new Map([...this.signals].filter(([, series]) => !(series instanceof DerivedSeries)));
    const graph = new ChannelGraph(
      signals,
      channels,
      this.context,
      {
        stages: this.graph.stages,
        checkpoints: this.unusedCheckpoints,
      },
      undefined,
      this.lapTracker.channels.createProvider(laps),
    );
    this.alarms.configure(alarms, graph, isEdit);
    this.lapTracker.configure(laps, graph);
    graph.releaseUnusedStages();
    this.graph = graph;
    this.scheduler.setStages(this.alarms.stages, [...graph.stages.values()]);
    const nodes = [...graph.channels, ...graph.lapChannels];
    if (nodes.length === this.channels.size && nodes.every(([name, { series }]) => this.channels.get(name) === series))
      return;
    this.channels = new Map(nodes.map(([name, { series }]) => [name, series]));
    this.channelsRevision++;
  }
}
