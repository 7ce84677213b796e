import { IntervalSet } from '../time/interval-set';
import { type Span, widenToGrid } from '../time/span';
import { MS_US, SECOND_US } from '../time/units';
import { AlarmScheduler } from './alarms/alarm-scheduler';
import type { RuleStage } from './alarms/rule-stage';
import type { SeriesStage } from './channels/stages';
import { DerivedSeries } from './incremental/derived-series';
import { MAX_TIME_US } from './incremental/spans';
import type { Stage, StageContext } from './incremental/stage';
import type { LapTracker } from './laps/lap-tracker';
import type { AlarmProgress } from './results';
import type { SetupTimeline } from './setup/setup-timeline';

/** Changes within this interval of the newest sample are computed before any backlog. */
const LIVE_WINDOW_US = 250 * MS_US;
/** Alarm rules evaluate the samples within this interval of the newest before any backlog. */
const RECENT_WINDOW_US = 5 * SECOND_US;
/** Those samples get this multiple of the time budget, so that on a busy CPU alarms take time from rendering. */
const RECENT_BUDGET_FACTOR = 4;
/** Results up to this long after an evicted span depend on its samples, so they are finalized with it. */
const FINALIZE_MARGIN_US = 5 * SECOND_US;
/**
 * Missing spans are rounded outwards to multiples of this, so that jitter in the clock offset does not recompute
 * integrals.
 */
const MISSING_GRID_US = 100 * MS_US;

/** A stage with more inputs than this, such as an aggregate of a battery's cells, has a long backlog. */
const MAX_NARROW_INPUT_COUNT = 16;

/** Moves the wide stages and all that read them to the end, so that other channels do not wait for their backlog. */
function deferWideStages(stages: readonly SeriesStage[]): SeriesStage[] {
  const deferredOutputs = new Set<unknown>();
  for (const { inputs, output } of stages)
    if (inputs.length > MAX_NARROW_INPUT_COUNT || inputs.some((input) => deferredOutputs.has(input)))
      deferredOutputs.add(output);
  return stages.toSorted((a, b) => Number(deferredOutputs.has(a.output)) - Number(deferredOutputs.has(b.output)));
}

/** Decides which of a vehicle's stages runs next, and invalidates them when their shared context changes. */
export class StageScheduler {
  /** In topological order. */
  stages: readonly Stage[] = [];
  private alarmScheduler = new AlarmScheduler([], []);

  constructor(
    private readonly context: StageContext,
    private readonly lapTracker: LapTracker,
    private readonly clockMs: () => number,
  ) {}

  setStages(ruleStages: RuleStage[], channelStages: SeriesStage[]): void {
    const lapStages = this.lapTracker.stages;
    this.alarmScheduler = new AlarmScheduler(ruleStages, channelStages);
    // Alarms run first. Laps wait for the backlog of the remaining channels only if they read a channel.
    const doLapsReadChannel = lapStages.some(({ inputs }) => inputs.some((input) => input instanceof DerivedSeries));
    const otherStages = doLapsReadChannel
      ? [...channelStages, ...lapStages]
      : [...lapStages, ...deferWideStages(channelStages)];
    this.stages = [
      ...new Set(this.lapTracker.orderStages([...this.alarmScheduler.stages, ...otherStages], channelStages)),
    ];
  }

  setMissingSpans(spans: readonly Span[]): void {
    const nonEmptySpans = spans.filter(({ fromUs, toUs }) => fromUs < toUs);
    const missing = new IntervalSet(nonEmptySpans.map((span) => widenToGrid(span, MISSING_GRID_US))).slice();
    // With the endpoints of both lists sorted together, every second interval is in exactly one of the lists.
    const endpointsUs = [...this.context.missingSpans, ...missing]
      .flatMap(({ fromUs, toUs }) => [fromUs, toUs])
      .sort((a, b) => a - b || 0);
    this.context.missingSpans = missing;
    for (let index = 0; index < endpointsUs.length; index += 2) {
      const changed = { fromUs: endpointsUs[index]!, toUs: endpointsUs[index + 1]! };
      if (changed.fromUs < changed.toUs) for (const stage of this.stages) stage.handleMissingSpanChange?.(changed);
    }
  }

  setSetup(setup: SetupTimeline): void {
    const previous = this.context.setup;
    this.context.setup = setup;
    for (const stage of this.stages) {
      const fromUs = stage.constants.length > 0 ? setup.findChangeUs(previous, stage.constants) : undefined;
      if (fromUs !== undefined) stage.handleSetupChange(fromUs, previous.periods !== undefined);
    }
  }

  /** Computes the samples near `newestUs`, then any backlog for about `budgetMs`. */
  runSlice(newestUs: number, budgetMs: number): { isDone: boolean; alarmProgress: AlarmProgress } {
    const recentFromUs = newestUs - RECENT_WINDOW_US;
    const recentDeadlineMs = this.clockMs() + RECENT_BUDGET_FACTOR * budgetMs;
    this.alarmScheduler.runFrom(recentFromUs, () => this.clockMs() < recentDeadlineMs);
    for (const stage of this.stages) stage.runLiveStep(newestUs - LIVE_WINDOW_US);
    const isAlarmBehind = this.alarmScheduler.hasWorkAfter(recentFromUs);
    const deadlineMs = this.clockMs() + budgetMs;
    let hasWorked = false;
    const isDone = this.stages.every((stage) => {
      if (this.lapTracker.needsBounds(stage)) this.lapTracker.updateBounds();
      for (; stage.hasWorkBefore(MAX_TIME_US); hasWorked = true) {
        if (hasWorked && this.clockMs() >= deadlineMs) return false;
        stage.runStep();
      }
      return true;
    });
    if (!isDone && !this.lapTracker.isDetecting) this.lapTracker.updateBounds();
    if (isDone || !this.alarmScheduler.hasWork()) return { isDone, alarmProgress: 'complete' };
    return { isDone, alarmProgress: isAlarmBehind ? 'behind' : 'recent' };
  }

  /** Makes final every result that depends on the samples of `span`. */
  finalizeSpan(span: Span): void {
    const getFinalizedUs = ({ support }: Stage) =>
      Math.max(
        span.toUs,
        Math.min(span.toUs + support.afterUs + FINALIZE_MARGIN_US, this.context.nowUs - FINALIZE_MARGIN_US),
      );
    // A stage rounds its finalized time up to its grid, and its inputs must be up to date as far as that.
    const neededUs = Math.max(...this.stages.map(getFinalizedUs)) + SECOND_US;
    for (const stage of this.stages) {
      if (this.lapTracker.needsBounds(stage)) this.lapTracker.updateBounds();
      while (stage.hasWorkBefore(neededUs)) stage.runStep();
      if (stage === this.lapTracker.statisticsStage) this.lapTracker.finalizeBefore(getFinalizedUs(stage));
      stage.finalizeBefore(getFinalizedUs(stage));
    }
  }
}
