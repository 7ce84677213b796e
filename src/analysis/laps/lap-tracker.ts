import { getValueAt } from '../../series/sample-interval';
import type { Series } from '../../series/series';
import { countIndexesWhile, countWhile } from '../../time/binary-search';
import { findLastEndUs, type Span } from '../../time/span';
import { SECOND_US } from '../../time/units';
import { isEqual } from '../../util/equality';
import type { ChannelGraph } from '../channels/channel-graph';
import type { LapMark, LapSettings, LapStatistic } from '../definitions';
import { EMPTY_SERIES, isStale } from '../incremental/derived-series';
import { MAX_TIME_US, MIN_TIME_US } from '../incremental/spans';
import type { Stage, StageContext } from '../incremental/stage';
import type { BudgetStatus, Lap, LapTrace } from '../results';
import type { LapCrossing, LapsSnapshot } from '../snapshot';
import { computeLapSourceKey } from '../stored/definition-keys';
import { accumulateLap, computeStatistic, isIncomplete } from './accumulator';
import { computeLapBoundaries, isExactCrossing, isSameLapStart, MAX_LAPS } from './boundaries';
import { computeBudget } from './budget';
import { LapChannels } from './channels';
import { CounterLapDetector, type LapDetector, LineLapDetector } from './detectors';
import { LapStatisticsStage } from './lap-statistics';
import {
  getDistanceSource,
  getLapSourceSignals,
  getLapStatistics,
  getLimitStatistics,
  getSummaryStatistics,
} from './settings';
import { computeLapTrace, getMissingS } from './trace';

const MAX_PINNED_LAPS = 4;
const DEFAULT_MINIMUM_LAP_S = { line: 10, counter: 1, marks: 0.5 };
const MARKS_DEFINITION_KEY = 'marks';

interface LapBounds extends Span {
  number: number;
  /** The lap time, or NaN if it is unknown. */
  timeUs: number;
  /** Whether a crossing fell in a gap, or the counter skipped a lap. */
  isUncertain: boolean;
  /** For each of its crossings that fell in a gap, that gap. */
  crossingGaps: Span[];
}

/** Maintains one vehicle's laps: their boundaries, statistics and traces. */
export class LapTracker {
  pinnedUs: number[];
  readonly channels = new LapChannels((startUs) => this.getTrace(startUs, []));
  private changeCount = 0;
  private settings: LapSettings | undefined;
  private getSeries: (name: string) => Series = () => EMPTY_SERIES;
  private detector: LapDetector | undefined;
  private marks: readonly LapMark[] = [];
  readonly statisticsStage: LapStatisticsStage;
  /** Crossings from evicted samples, from a snapshot or from an earlier detector. */
  private retainedCrossings: LapCrossing[];
  private boundaries: LapCrossing[];
  private bounds: LapBounds[] = [];
  /** Identifies the inputs from which `bounds` was computed. */
  private boundsCacheKey = '';
  private originUs: number;
  private finalizedUs = MIN_TIME_US;
  private traces: LapTrace[];
  private finishedLapsCache = { cacheKey: '', laps: [] as readonly Lap[] };

  constructor(
    private readonly context: StageContext,
    restored: LapsSnapshot | undefined,
  ) {
    this.statisticsStage = new LapStatisticsStage(context, restored);
    this.retainedCrossings = this.boundaries = restored?.crossings ?? [];
    this.originUs = restored?.originUs ?? MAX_TIME_US;
    this.pinnedUs = restored?.pinnedUs ?? [];
    this.traces = restored?.traces ?? [];
  }

  get revision(): number {
    return this.changeCount + this.statisticsStage.revision;
  }

  /** Whether the detector has samples left to process. Laps computed from only some of the crossings would be wrong. */
  get isDetecting(): boolean {
    return this.detector?.hasWorkBefore(MAX_TIME_US) ?? false;
  }

  get stages(): Stage[] {
    return this.detector ? [this.detector, this.statisticsStage] : [this.statisticsStage];
  }

  /** Whether `updateBounds` must be called before `stage` runs. */
  needsBounds(stage: Stage): boolean {
    return stage === this.statisticsStage || this.channels.stages.some((channelStage) => channelStage === stage);
  }

  /** Returns `stages` with the detector, and the `channelStages` that it may read, moved before the lap channels. */
  orderStages(stages: readonly Stage[], channelStages: readonly Stage[]): Stage[] {
    const isLapChannel = (stage: Stage) => stage !== this.statisticsStage && this.needsBounds(stage);
    const firstIndex = stages.findIndex(isLapChannel);
    if (firstIndex < 0 || !this.detector) return [...stages];
    const inputStages = channelStages.slice(0, channelStages.findIndex(isLapChannel));
    return stages.toSpliced(firstIndex, 0, ...inputStages, this.detector);
  }

  configure(settings: LapSettings | undefined, graph: ChannelGraph): void {
    this.settings = settings;
    this.channels.attachGraph(graph);
    this.getSeries = (name) => graph.getNode(name).series;
    const source = settings?.source;
    const definitionKey = source && computeLapSourceKey(source);
    if (definitionKey !== this.detector?.definitionKey) {
      this.detector?.setInputs([]);
      this.retainedCrossings = this.boundaries;
      this.detector =
        source?.kind === 'line'
          ? new LineLapDetector(definitionKey!, source)
          : source?.kind === 'counter'
            ? new CounterLapDetector(definitionKey!)
            : undefined;
    }
    const sourceSignals = settings ? getLapSourceSignals(settings) : [];
    this.detector?.setInputs(sourceSignals.map(this.getSeries));
    const names = settings ? [...sourceSignals, ...getLapStatistics(settings).map(({ signal }) => signal)] : [];
    this.statisticsStage.setSignals(new Map(names.map((name) => [name, this.getSeries(name)])));
    this.changeCount++;
    this.boundsCacheKey = '';
    this.updateBounds();
  }

  setMarks(marks: readonly LapMark[]): void {
    this.marks = marks.filter(({ atUs }) => Number.isFinite(atUs)).sort((a, b) => a.atUs - b.atUs);
    this.boundsCacheKey = '';
    this.updateBounds();
  }

  /** Recomputes `bounds` if the crossings have changed. */
  updateBounds(): void {
    const { settings, detector } = this;
    if (!settings) return;
    for (const input of this.statisticsStage.inputs)
      if (input.length > 0) this.originUs = Math.min(this.originUs, input.timeUs[0]!);
    const definitionKey = detector?.definitionKey ?? MARKS_DEFINITION_KEY;
    // A log's marks are all known before playback, so use only those up to `nowUs`.
    const passedMarkCount = countIndexesWhile(
      this.marks.length,
      (index) => this.marks[index]!.atUs <= this.context.nowUs,
    );
    const marks = detector ? [] : this.marks.slice(0, passedMarkCount);
    // Crossings from another detector are retained only before the first sample that this one can process.
    const input = detector?.inputs[0] ?? EMPTY_SERIES;
    const detectorFromUs =
      marks.length > 0 ? MIN_TIME_US : input.length > 0 ? Math.max(input.timeUs[0]!, this.finalizedUs) : MAX_TIME_US;
    const earlierCount = countWhile(this.retainedCrossings, ({ atUs }) => atUs < detectorFromUs);
    const cacheKey = `${detector?.revision} ${marks.length} ${earlierCount}`;
    if (cacheKey === this.boundsCacheKey) return;
    this.boundsCacheKey = cacheKey;

    const detected =
      detector?.detections.map(({ crossing }) => crossing) ??
      marks.map(({ atUs, startedLap = 0 }) => ({
        atUs,
        earliestUs: atUs,
        counter: startedLap,
        step: 1,
        number: 0,
        definitionKey,
      }));
    const retained = this.retainedCrossings.filter(
      (crossing, index) => index < earlierCount || crossing.definitionKey === definitionKey,
    );
    const minimumLapS = settings.minimumLapS ?? DEFAULT_MINIMUM_LAP_S[settings.source.kind];
    const loggedTimesUs = new Map(marks.map(({ atUs, endedLapUs }) => [atUs, endedLapUs]));
    this.boundaries = computeLapBoundaries(retained, detected, minimumLapS * SECOND_US);
    this.bounds = [undefined, ...this.boundaries].slice(-MAX_LAPS).map((start, index, starts) => {
      const end = starts[index + 1];
      const crossingGaps = [start, end].flatMap((crossing) =>
        crossing && !isExactCrossing(crossing) ? { fromUs: crossing.earliestUs, toUs: crossing.atUs } : [],
      );
      const isUncertain = crossingGaps.length > 0 || (!!start && !!end && end.step > 1);
      const timeUs =
        start && end && !isUncertain && start.definitionKey === end.definitionKey
          ? (loggedTimesUs.get(end.atUs) ?? end.atUs - start.atUs)
          : Number.NaN;
      return {
        fromUs: start?.atUs ?? MIN_TIME_US,
        toUs: end?.atUs ?? MAX_TIME_US,
        number: start?.number ?? 0,
        timeUs,
        isUncertain,
        crossingGaps,
      };
    });
    this.statisticsStage.setLaps(this.bounds);
    this.channels.setBounds(this.bounds);
    this.changeCount++;
  }

  /**
   * Stores the results of the laps before `beforeUs`. Call it after the detector is finalized and before
   * `statisticsStage` is.
   */
  finalizeBefore(beforeUs: number): void {
    this.updateBounds();
    this.storeTraces();
    this.finalizedUs = Math.max(this.finalizedUs, beforeUs);
    if (!this.settings) return;
    this.statisticsStage.summarizeOldLaps(
      getSummaryStatistics(this.settings),
      (index) => this.buildLap(index).hasLostData,
    );
    const finalized =
      this.detector?.detections.splice(
        0,
        countWhile(this.detector.detections, ({ atUs }) => atUs < beforeUs),
      ) ?? [];
    const finalUs = Math.max(
      finalized.at(-1)?.crossing.atUs ?? MIN_TIME_US,
      this.retainedCrossings.at(-1)?.atUs ?? MIN_TIME_US,
    );
    this.retainedCrossings = this.boundaries.filter(({ atUs }) => atUs <= finalUs);
  }

  /** Returns the finished laps, oldest first. The same array is returned until a lap changes. */
  getFinishedLaps(): readonly Lap[] {
    const cacheKey = `${this.revision} ${this.originUs}`;
    if (cacheKey === this.finishedLapsCache.cacheKey) return this.finishedLapsCache.laps;
    const laps = this.settings ? this.bounds.slice(0, -1).map((_, index) => this.buildLap(index)) : [];
    const bestUs = this.getBestLapTimeUs();
    for (const lap of laps) lap.deltaToBestUs = lap.timeUs - bestUs;
    const best = laps.find((lap) => lap.timeUs === bestUs);
    if (best) best.isBest = true;
    // Reuse unchanged lap objects, so that the earlier arrays that views retain take little memory.
    const previousLaps = new Map(this.finishedLapsCache.laps.map((lap) => [lap.startUs, lap]));
    const reusedLaps = laps.map((lap) => {
      const previous = previousLaps.get(lap.startUs);
      return previous && isEqual(lap, previous) ? previous : lap;
    });
    this.finishedLapsCache = { cacheKey, laps: reusedLaps };
    return reusedLaps;
  }

  getCurrentLap(): Lap | undefined {
    return this.settings && (this.originUs < MAX_TIME_US || this.bounds.length > 1)
      ? this.buildLap(this.bounds.length - 1)
      : undefined;
  }

  /** Returns the budget as it was at `atUs`, by default now. */
  getBudget(atUs = MAX_TIME_US): BudgetStatus | undefined {
    const settings = this.settings?.budget;
    if (!settings) return undefined;
    const current = this.getCurrentLap();
    const remainingSeries =
      settings.remainingSignal === undefined ? EMPTY_SERIES : this.getSeries(settings.remainingSignal);
    if (current && atUs < this.context.nowUs) {
      const laps = [...this.getFinishedLaps(), current].filter(({ startUs }) => startUs <= atUs);
      const lap = laps.pop();
      if (!lap) return computeBudget(settings, [], Number.NaN);
      const span = { fromUs: lap.startUs, toUs: atUs };
      const accumulator = accumulateLap(this.getSeries(settings.signal), span, this.context.missingSpans);
      const used = computeStatistic(accumulator, settings.statistic) * (settings.scale ?? 1);
      const hasLostData = lap.hasLostData || isIncomplete(accumulator, atUs);
      return computeBudget(
        settings,
        [...laps, { ...lap, endUs: undefined, used, hasLostData }],
        getValueAt(remainingSeries, atUs),
      );
    }
    const remainingValue = isStale(remainingSeries, this.context.nowUs)
      ? Number.NaN
      : remainingSeries.values[remainingSeries.length - 1]!;
    return computeBudget(settings, current ? [...this.getFinishedLaps(), current] : [], remainingValue);
  }

  getTrace(startUs: number, names = this.settings?.traceSignals ?? []): LapTrace | undefined {
    const source = this.settings && getDistanceSource(this.settings);
    const bounds = this.bounds.find((lap) => this.getStartUs(lap) === startUs);
    if (!source || !bounds) return undefined;
    const computedTrace = computeLapTrace(
      { number: bounds.number, startUs, endUs: bounds.toUs < MAX_TIME_US ? bounds.toUs : undefined },
      source,
      names,
      this.getSeries,
      bounds.crossingGaps,
    );
    const storedTrace = this.traces.find((trace) => trace.startUs === startUs);
    if (
      !storedTrace ||
      (computedTrace && getMissingS(computedTrace) <= getMissingS(storedTrace) && startUs >= this.finalizedUs)
    )
      return computedTrace;
    const signals = names.map(
      (name) =>
        storedTrace.signals.find((signal) => signal.name === name) ?? {
          name,
          values: storedTrace.distanceM.map(() => Number.NaN),
        },
    );
    return { ...storedTrace, number: bounds.number, signals };
  }

  setPinnedLaps(startsUs: readonly number[]): void {
    this.pinnedUs = startsUs.slice(-MAX_PINNED_LAPS);
    this.changeCount++;
  }

  createSnapshot(): LapsSnapshot {
    this.storeTraces();
    const { originUs, boundaries: crossings, pinnedUs, traces } = this;
    return { originUs, crossings, ...this.statisticsStage.createSnapshot(), pinnedUs, traces };
  }

  private storeTraces(): void {
    if (!this.settings) return;
    const bestUs = this.getBestLapTimeUs();
    const pinned = this.bounds.filter(
      (lap) => lap.toUs < MAX_TIME_US && this.pinnedUs.some((atUs) => isSameLapStart(atUs, this.getStartUs(lap))),
    );
    const best = this.bounds.find((lap) => lap.timeUs === bestUs);
    this.traces = [...new Set(best ? [best, ...pinned] : pinned)].flatMap((lap) => {
      const storedTrace = this.traces.find((trace) => trace.startUs === this.getStartUs(lap));
      return (
        (lap.fromUs < this.finalizedUs && storedTrace) || (this.getTrace(this.getStartUs(lap)) ?? storedTrace ?? [])
      );
    });
  }

  private getBestLapTimeUs(): number {
    return Math.min(...this.bounds.map(({ timeUs }) => timeUs).filter(Number.isFinite));
  }

  private getStartUs({ fromUs, toUs }: Span): number {
    return fromUs > MIN_TIME_US ? fromUs : Math.min(this.originUs, toUs - 1);
  }

  private buildLap(index: number): Lap {
    const settings = this.settings!;
    const bounds = this.bounds[index]!;
    const accumulators = this.statisticsStage.getAccumulators(index);
    const startUs = this.getStartUs(bounds);
    const endUs = bounds.toUs < MAX_TIME_US ? bounds.toUs : undefined;
    const untilUs = endUs ?? this.context.nowUs - SECOND_US;
    const isAffected = ({ signal, statistic }: LapStatistic) => {
      const accumulator = accumulators.get(signal);
      // An integral remains an estimate permanently, but its change over a later lap is exact.
      return (
        !!accumulator?.last &&
        (isIncomplete(accumulator, untilUs) || (accumulator.isEstimate && statistic !== 'change'))
      );
    };
    const summaryHasLostData = this.statisticsStage.getSummaryLostData(index);
    const sources = summaryHasLostData === undefined ? getLapSourceSignals(settings) : [];
    const checkedStatistics = [
      ...sources.map((signal): LapStatistic => ({ signal, statistic: 'change' })),
      ...getLapStatistics(settings).filter(
        (statistic) => this.statisticsStage.getSummaryValue(index, statistic) === undefined,
      ),
    ];
    const isLost =
      summaryHasLostData ??
      (checkedStatistics.length === 0 && findLastEndUs(this.context.missingSpans, bounds.toUs) > startUs);
    const getStatisticValue = (statistic: LapStatistic) =>
      this.statisticsStage.getSummaryValue(index, statistic) ??
      computeStatistic(accumulators.get(statistic.signal), statistic.statistic);
    const { budget } = settings;
    return {
      number: bounds.number,
      startUs,
      endUs,
      timeUs: bounds.timeUs,
      deltaToBestUs: Number.NaN,
      isBest: false,
      hasLostData: bounds.isUncertain || isLost || checkedStatistics.some(isAffected),
      statistics: (settings.figures ?? []).map(getStatisticValue),
      used: budget ? getStatisticValue(budget) * (budget.scale ?? 1) : Number.NaN,
      ...(budget?.limits && { limitValues: getLimitStatistics(budget).map(getStatisticValue) }),
    };
  }
}
