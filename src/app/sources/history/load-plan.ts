/** Decides which raw samples of a range to hold in memory, and which to fetch next. It does no I/O. */
import { subtractSpans } from '../../../time/interval-set';
import { intersectSpans, type Span } from '../../../time/span';
import { MINUTE_US, SECOND_US } from '../../../time/units';
import type { SignalQuery } from './archive';
import type { RangeSignal } from './range-signal';

/** A request is limited to about this many samples, which bounds its memory and the time to react to the view. */
export const CHUNK_SAMPLES = 600_000;
/** Keeps a request's URL short. */
export const MAX_QUERY_NAMES = 64;
const MIN_CHUNK_US = SECOND_US;
/** The least that is loaded on each side of the view. After the view, it includes samples that were uploaded late. */
const MIN_MARGIN_US = MINUTE_US;

/** The span to load of each signal. */
export type LoadPlan = Map<RangeSignal, Span>;

export interface LoadDemand {
  range: Span;
  visibleSpan: Span;
  /** The time whose values are displayed. */
  readoutUs: number;
  /** The signals that panels or analysis use. */
  signals: readonly RangeSignal[];
  /** The inputs of analysis, among `signals`. Their whole range is loaded if it fits in half of `sampleBudget`. */
  analysisSignals: readonly RangeSignal[];
  /** If true, only the span around the view is loaded, even if more would fit. */
  isViewOnly: boolean;
  sampleBudget: number;
}

const sumSamples = (signals: readonly RangeSignal[], span: Span): number =>
  signals.reduce((count, signal) => count + signal.estimateSampleCount(span), 0);

/** Returns the visible span with margins if that fits `sampleBudget`, and otherwise a span around the readout. */
function selectWindow(demand: LoadDemand, signals: readonly RangeSignal[], sampleBudget: number): Span | undefined {
  const { range, visibleSpan, readoutUs } = demand;
  const widen = ({ fromUs, toUs }: Span, marginUs: number) =>
    intersectSpans(range, { fromUs: Math.floor(fromUs - marginUs), toUs: Math.ceil(toUs + marginUs) });
  const readoutSpan = { fromUs: readoutUs, toUs: readoutUs };
  return [
    widen(visibleSpan, Math.max(MIN_MARGIN_US, (visibleSpan.toUs - visibleSpan.fromUs) / 2)),
    widen(visibleSpan, SECOND_US),
    widen(readoutSpan, MIN_MARGIN_US),
    widen(readoutSpan, SECOND_US),
  ].find((span) => span && sumSamples(signals, span) <= sampleBudget);
}

export function planLoads(demand: LoadDemand): LoadPlan {
  const { range, signals, analysisSignals, isViewOnly, sampleBudget } = demand;
  const selectWholeSignals = () => {
    if (isViewOnly) return [];
    if (sumSamples(signals, range) <= sampleBudget) return signals;
    return sumSamples(analysisSignals, range) <= sampleBudget / 2 ? analysisSignals : [];
  };
  const wholeSignals = selectWholeSignals();
  const plan: LoadPlan = new Map(wholeSignals.map((signal) => [signal, range]));
  const windowedSignals = signals.filter((signal) => !plan.has(signal));
  const window = selectWindow(demand, windowedSignals, sampleBudget - sumSamples(wholeSignals, range));
  if (window) for (const signal of windowedSignals) plan.set(signal, window);
  return plan;
}

export function estimateTotalCount(plan: LoadPlan): number {
  return [...plan].reduce((count, [signal, span]) => count + signal.estimateSampleCount(span), 0);
}

export function estimateUnloadedCount(plan: LoadPlan): number {
  return [...plan].reduce((count, [signal, span]) => count + signal.estimateUnloadedCount(span), 0);
}

/** Returns the signals to unload so that `plan` fits `sampleBudget`: those outside the plan, and then its windowed ones. */
export function selectSignalsToUnload(
  signals: readonly RangeSignal[],
  plan: LoadPlan,
  sampleBudget: number,
): RangeSignal[] {
  const unloadedCount = estimateUnloadedCount(plan);
  if (unloadedCount === 0) return [];
  let excessCount = signals.reduce((count, { series }) => count + series.length, unloadedCount) - sampleBudget;
  const candidates = signals
    .map((signal) => {
      const span = plan.get(signal);
      const outsideSpans = signal.loadedSpans.spans.flatMap((loaded) =>
        span ? subtractSpans(loaded, [span]) : loaded,
      );
      return { signal, freedCount: outsideSpans.reduce((count, part) => count + signal.estimateSampleCount(part), 0) };
    })
    .filter(({ freedCount }) => freedCount > 0)
    .sort((a, b) => Number(plan.has(a.signal)) - Number(plan.has(b.signal)));
  const selected: RangeSignal[] = [];
  for (const { signal, freedCount } of candidates) {
    if (excessCount <= 0) break;
    selected.push(signal);
    excessCount -= freedCount;
  }
  return selected;
}

export interface ChunkRequest {
  query: SignalQuery;
  signals: RangeSignal[];
}

/** Returns the earliest chunk of `plan` within `limitSpan` that is not loaded, for all signals that lack it alike. */
export function findNextChunk(plan: LoadPlan, limitSpan: Span): ChunkRequest | undefined {
  const needs = [...plan].flatMap(([signal, plannedSpan]) => {
    const part = intersectSpans(plannedSpan, limitSpan);
    const span = part && signal.getUnloadedSpans(part)[0];
    return span ? [{ signal, span }] : [];
  });
  if (needs.length === 0) return undefined;
  const first = needs.reduce((earliest, need) => (need.span.fromUs < earliest.span.fromUs ? need : earliest));
  const { vehicle } = first.signal;
  const { fromUs } = first.span;
  const group = needs
    .filter(({ signal, span }) => signal.vehicle === vehicle && span.fromUs === fromUs)
    .slice(0, MAX_QUERY_NAMES);
  const signals = group.map(({ signal }) => signal);
  const endUs = Math.min(...group.map(({ span }) => span.toUs));
  let toUs = endUs;
  while (toUs - fromUs > MIN_CHUNK_US && sumSamples(signals, { fromUs, toUs }) > CHUNK_SAMPLES)
    toUs = fromUs + Math.ceil((toUs - fromUs) * 0.9);
  // A relay decodes each minute of the clock as a whole.
  const minuteStartUs = Math.floor(toUs / MINUTE_US) * MINUTE_US;
  if (toUs < endUs && minuteStartUs > fromUs) toUs = minuteStartUs;
  return { query: { vehicle, names: signals.map(({ name }) => name), span: { fromUs, toUs } }, signals };
}
