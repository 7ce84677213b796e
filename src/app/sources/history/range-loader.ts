import { createStore } from 'zustand/vanilla';
import { compilePatterns } from '../../../protocol/glob';
import { getUnavailableCodes } from '../../../protocol/named-values';
import { createEmptySummary } from '../../../series/summary';
import { intersectSpans, type Span } from '../../../time/span';
import { isEqual } from '../../../util/equality';
import { getErrorMessage } from '../../../util/errors';
import { SampleBudgetError } from '../../session/retention';
import type { Session } from '../../session/session';
import { ANALYSIS_OWNER_ID } from '../../session/subscription-registry';
import { maskSummary } from '../../session/unavailable-codes';
import type { JobControl } from '../../ui/job';
import { sleep } from '../../ui/sleep';
import { type Packet, unpackPacket } from '../shared/packet-builder';
import type { Archive, SignalQuery } from './archive';
import {
  type ChunkRequest,
  estimateTotalCount,
  estimateUnloadedCount,
  findNextChunk,
  type LoadPlan,
  planLoads,
  selectSignalsToUnload,
} from './load-plan';
import { RangeCoverage } from './range-coverage';
import type { RangeSignal } from './range-signal';
import type { SampleChunk } from './sample-reader';
import { findNextDetail, findNextOverview, type SummaryRequest } from './summary-plan';

/** The view is read at most this often while it moves or plays. */
const VIEW_INTERVAL_MS = 150;
const RETRY_DELAY_MS = { min: 500, max: 8_000 };

/** A `SampleReader`, which may be in a worker. */
export interface ChunkReader {
  /** `nextQuery` is the query that will probably follow. */
  readChunk(query: SignalQuery, nextQuery?: SignalQuery): Promise<SampleChunk>;
  flush(): Promise<Packet[]> | Packet[];
}

export interface RangeLoaderOptions {
  range: Span;
  signals: readonly RangeSignal[];
  archive: Archive;
  reader: ChunkReader;
  /** If true, only the span around the view is loaded, even if more would fit. */
  isViewOnly: boolean;
  sampleBudget: number;
}

export interface LoadState {
  /** The fraction of the planned raw samples that is loaded, or undefined once all are. */
  progress: number | undefined;
  /** How much of the signals in use fits in memory: their whole range, the visible span, or less. */
  extent: 'range' | 'view' | 'cursor';
  analysisInputState: 'loading' | 'partial' | 'complete';
  /** Why the last request failed. It is being retried. */
  error: string | undefined;
}

const containsSpan = (outer: Span | undefined, inner: Span | undefined): boolean =>
  !inner || (outer !== undefined && outer.fromUs <= inner.fromUs && outer.toUs >= inner.toUs);

/**
 * Fills a session with the signals that its subscriptions declare, one request at a time: first their summaries, then
 * the raw samples in view, and then the others that fit the sample budget.
 */
export class RangeLoader {
  readonly state = createStore<LoadState>(() => ({
    progress: 0,
    extent: 'range',
    analysisInputState: 'loading',
    error: undefined,
  }));
  private readonly vehicles: Map<string, { signals: RangeSignal[]; coverage: RangeCoverage }>;
  private usedSignals: RangeSignal[] = [];
  private analysisSignals: RangeSignal[] = [];
  /** Replaces the plan for the view while an export needs it. */
  private pinnedPlan: LoadPlan | undefined;
  /** The last raw request, while the reader may have buffered some of its samples. */
  private unflushedQuery: SignalQuery | undefined;
  private isRunning = false;
  private viewTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly session: Session,
    private readonly options: RangeLoaderOptions,
  ) {
    const groups = Map.groupBy(options.signals, ({ vehicle }) => vehicle);
    this.vehicles = new Map(
      Array.from(groups, ([id, signals]) => [id, { signals, coverage: new RangeCoverage(options.range) }]),
    );
  }

  start(): void {
    this.session.subscriptions.changes.subscribe(() => this.handleSubscriptions());
    this.session.view.subscribe(() => this.handleViewChange());
    this.publishSamples();
    this.handleSubscriptions();
  }

  /** If more than `sampleCount` samples are loaded, all are unloaded, and what fits is loaded again. */
  setSampleBudget(sampleCount: number): void {
    const { options } = this;
    if (sampleCount === options.sampleBudget) return;
    options.sampleBudget = sampleCount;
    if (options.signals.reduce((count, { series }) => count + series.length, 0) > sampleCount) {
      for (const signal of options.signals) signal.unload();
      this.publishSamples();
    }
    this.update();
  }

  /** See `DataSource.loadSamples`. */
  async loadSamples(
    isSelected: (name: string) => boolean,
    span: Span,
    { signal, onProgress }: JobControl,
  ): Promise<void> {
    const { range, signals, sampleBudget } = this.options;
    const { telemetry } = this.session;
    const vehicles = [...telemetry.getState().vehicles.values()];
    const inputNames = new Set(
      vehicles.flatMap(({ channels }) => [...channels].flatMap(([name, inputs]) => (isSelected(name) ? inputs : []))),
    );
    const part = intersectSpans(span, range);
    const selectedSignals = part ? signals.filter(({ name }) => isSelected(name) || inputNames.has(name)) : [];
    const plan: LoadPlan = new Map(selectedSignals.map((selected) => [selected, part!]));
    this.pinnedPlan = plan;
    const unpin = () => {
      if (this.pinnedPlan === plan) this.pinnedPlan = undefined;
      this.update();
    };
    signal.addEventListener('abort', unpin);
    try {
      this.update();
      for (let isLoaded = false; !isLoaded;) {
        await sleep(VIEW_INTERVAL_MS);
        signal.throwIfAborted();
        const { error, progress = 1 } = this.state.getState();
        if (error) throw new Error(`The samples could not be loaded: ${error}.`);
        if (!this.findSummaryRequest() && estimateTotalCount(plan) > sampleBudget) throw new SampleBudgetError();
        onProgress(progress);
        isLoaded = !this.isRunning && !vehicles.some((vehicle) => this.session.analysisRunner?.isBusy(vehicle));
      }
    } catch (error) {
      unpin();
      throw error;
    }
  }

  private handleSubscriptions(): void {
    const { subscriptions } = this.session;
    const selectSignals = (patterns: readonly string[]) => {
      const isMatch = compilePatterns(patterns);
      return this.options.signals.filter(({ name }) => isMatch(name));
    };
    this.analysisSignals = selectSignals(subscriptions.getDeclaredPatterns(ANALYSIS_OWNER_ID));
    this.usedSignals = [...new Set([...selectSignals(subscriptions.getPatterns()), ...this.analysisSignals])];
    this.update();
  }

  private handleViewChange(): void {
    this.viewTimer ??= setTimeout(() => {
      this.viewTimer = undefined;
      if (this.session.closeSignal.aborted) return;
      this.update();
      if (!this.session.view.getState().pausedSpan) this.handleViewChange();
    }, VIEW_INTERVAL_MS);
  }

  private getPlan(): LoadPlan {
    const { view } = this.session;
    const visibleSpan = view.getSpan();
    const readoutUs = view.getState().cursorUs ?? visibleSpan.toUs;
    const { usedSignals: signals, analysisSignals } = this;
    return this.pinnedPlan ?? planLoads({ ...this.options, visibleSpan, readoutUs, signals, analysisSignals });
  }

  private update(): void {
    this.publishState();
    if (!this.isRunning) void this.run();
  }

  private async run(): Promise<void> {
    const { closeSignal } = this.session;
    this.isRunning = true;
    // Declarations that are made in the same task share their requests.
    await Promise.resolve();
    for (let delayMs = RETRY_DELAY_MS.min; !closeSignal.aborted;) {
      try {
        const request = this.startNextRequest();
        if (!request) break;
        await request;
        delayMs = RETRY_DELAY_MS.min;
        this.state.setState({ error: undefined });
        this.publishSamples();
        this.publishState();
      } catch (error) {
        this.state.setState({ error: getErrorMessage(error) });
        await sleep(delayMs);
        delayMs = Math.min(2 * delayMs, RETRY_DELAY_MS.max);
      }
    }
    this.isRunning = false;
    this.state.setState({ error: undefined });
  }

  private findSummaryRequest(): SummaryRequest | undefined {
    const { archive, range } = this.options;
    if (!archive.fetchSummaries) return undefined;
    if (this.pinnedPlan) return findNextOverview([...this.pinnedPlan.keys()], range);
    return (
      findNextOverview(this.usedSignals, range) ?? findNextDetail(this.usedSignals, range, this.session.view.getSpan())
    );
  }

  /** Returns undefined if everything that is needed is loaded. */
  private startNextRequest(): Promise<void> | undefined {
    const summaryRequest = this.findSummaryRequest();
    if (summaryRequest) return this.loadSummaries(summaryRequest);
    const { range, signals, sampleBudget } = this.options;
    const plan = this.getPlan();
    const chunk =
      this.pinnedPlan && estimateTotalCount(plan) > sampleBudget
        ? undefined
        : (findNextChunk(plan, this.session.view.getSpan()) ?? findNextChunk(plan, range));
    const signalsToUnload = chunk ? selectSignalsToUnload(signals, plan, sampleBudget) : [];
    const { unflushedQuery } = this;
    const isContinuation =
      chunk?.query.span.fromUs === unflushedQuery?.span.toUs && isEqual(chunk?.query.names, unflushedQuery?.names);
    if (unflushedQuery && (!isContinuation || signalsToUnload.length > 0)) return this.flushReader();
    if (signalsToUnload.length === 0) return chunk && this.loadChunk(chunk, plan);
    for (const signal of signalsToUnload) signal.unload();
    return Promise.resolve();
  }

  private async loadSummaries({ level, signals, span, bucketCount }: SummaryRequest): Promise<void> {
    const query = { vehicle: signals[0]!.vehicle, names: signals.map(({ name }) => name), span };
    const { summaries, missingSpans, importedSpans } = await this.options.archive.fetchSummaries!(
      query,
      bucketCount,
      this.session.closeSignal,
    );
    this.vehicles.get(query.vehicle)!.coverage.record({ missingSpans, importedSpans });
    const codesByName = getUnavailableCodes(this.session.telemetry.getState().descriptions.get(query.vehicle));
    for (const signal of signals) {
      signal[level] = summaries.get(signal.name) ?? createEmptySummary(span);
      maskSummary(signal[level], codesByName?.get(signal.name));
      if (level === 'detail') signal.detailSpan = span;
    }
  }

  private async loadChunk({ query, signals }: ChunkRequest, plan: LoadPlan): Promise<void> {
    const laterSpan = { fromUs: query.span.toUs, toUs: this.session.view.getSpan().toUs };
    if (laterSpan.toUs <= laterSpan.fromUs) laterSpan.toUs = this.options.range.toUs;
    const chunk = await this.options.reader.readChunk(query, findNextChunk(plan, laterSpan)?.query);
    // Growing a series with each chunk would copy it several times.
    for (const signal of signals) signal.series.reserve(Math.ceil(signal.estimateUnloadedCount(plan.get(signal)!)));
    this.unflushedQuery = query;
    this.vehicles.get(query.vehicle)!.coverage.record(chunk);
    for (const packet of chunk.packets) this.session.merge(unpackPacket(packet));
    for (const { loadedSpans } of signals) loadedSpans.add(query.span);
  }

  private async flushReader(): Promise<void> {
    for (const packet of await this.options.reader.flush()) this.session.merge(unpackPacket(packet));
    this.unflushedQuery = undefined;
  }

  private publishSamples(): void {
    for (const signal of this.options.signals) signal.updateSeries();
    const coverage = [...this.vehicles.values()].flatMap(({ signals, coverage }) => coverage.getCoverage(signals));
    this.session.telemetry.setState({ coverage });
    this.session.ticks.emit();
  }

  private publishState(): void {
    const { range } = this.options;
    const plan = this.getPlan();
    const isPlanned = (signals: RangeSignal[], span: Span | undefined) =>
      signals.every((signal) => containsSpan(plan.get(signal), span));
    const isLoading = (signals: Iterable<RangeSignal>) =>
      this.unflushedQuery !== undefined ||
      [...signals].some((signal) => plan.has(signal) && signal.getUnloadedSpans(plan.get(signal)!).length > 0);
    const isRangeAvailable = (signals: RangeSignal[]) =>
      isPlanned(signals, range) || signals.every((signal) => signal.getUnloadedSpans(range).length === 0);
    const visibleSpan = intersectSpans(this.session.view.getSpan(), range);
    const previous = this.state.getState();
    const next: LoadState = {
      error: previous.error,
      progress: isLoading(plan.keys())
        ? 1 - estimateUnloadedCount(plan) / Math.max(1, estimateTotalCount(plan))
        : undefined,
      extent: isRangeAvailable(this.usedSignals)
        ? 'range'
        : isPlanned(this.usedSignals, visibleSpan)
          ? 'view'
          : 'cursor',
      analysisInputState: isLoading(this.analysisSignals)
        ? 'loading'
        : isRangeAvailable(this.analysisSignals)
          ? 'complete'
          : 'partial',
    };
    if (isEqual(next, previous)) return;
    this.state.setState(next);
    this.session.ticks.emit();
  }
}
