import type { Series } from '../../series/series';
import { countWhile } from '../../time/binary-search';
import { ALL_TIME, type Span } from '../../time/span';
import type { LapStatistic } from '../definitions';
import { MAX_TIME_US, MIN_TIME_US } from '../incremental/spans';
import { Stage, type StageContext } from '../incremental/stage';
import type { LapAccumulator, LapsSnapshot } from '../snapshot';
import { accumulateLap, computeStatistic, isIncomplete } from './accumulator';

/**
 * This many recent laps retain their accumulators, which can give any statistic. Older laps retain only the statistics
 * in use.
 */
const MAX_LAPS_WITH_ACCUMULATORS = 100;
const NO_ACCUMULATORS: ReadonlyMap<string, LapAccumulator> = new Map();

const getColumnKey = ({ statistic, signal }: LapStatistic) => `${statistic} ${signal}`;

interface LapRow extends Span {
  /** By signal: the accumulator of the samples that have been evicted. */
  finalized: ReadonlyMap<string, LapAccumulator>;
  /** By signal: the accumulator of the entire lap, as last computed. */
  accumulators: ReadonlyMap<string, LapAccumulator>;
  /** Empty until the lap is summarized. Then 1 if it lost data or else 0, followed by a value for each of `columns`. */
  summary: number[];
}

/**
 * Accumulates statistics of signals over each lap. Finished laps are computed as queued work, and the current lap on
 * each read.
 */
export class LapStatisticsStage extends Stage {
  revision = 0;
  /** Sorted by time. The out lap starts at `MIN_TIME_US`, and the current lap ends at `MAX_TIME_US`. */
  private rows: LapRow[];
  /** The keys of the statistics in each row's `summary`, in order. */
  private readonly columns: string[];
  private signals = new Map<string, Series>();
  private readonly invalidRows = new Set<LapRow>();

  constructor(
    private readonly context: StageContext,
    restored: LapsSnapshot | undefined,
  ) {
    super();
    this.columns = restored?.columns ?? [];
    this.rows = (restored?.laps ?? []).map((lap) => {
      const accumulators = new Map(lap.accumulators);
      return { ...lap, finalized: accumulators, accumulators };
    });
  }

  setSignals(signals: Map<string, Series>): void {
    const hasNewSignal = [...signals.keys()].some((name) => !this.signals.has(name));
    this.signals = signals;
    this.setInputs([...signals.values()]);
    if (hasNewSignal) this.invalidate(ALL_TIME);
  }

  setLaps(laps: readonly Span[]): void {
    const previousRows = new Map(this.rows.map((row) => [row.fromUs, row]));
    this.rows = laps.map(({ fromUs, toUs }) => {
      const row = previousRows.get(fromUs);
      if (row?.toUs === toUs) return row;
      const overlapEndUs = Math.min(toUs, row?.toUs ?? MIN_TIME_US);
      const finalized = new Map([...(row?.finalized ?? [])].filter(([, { last }]) => last && last.atUs < overlapEndUs));
      const newRow = { fromUs, toUs, finalized, accumulators: NO_ACCUMULATORS, summary: [] };
      if (toUs < MAX_TIME_US) this.invalidRows.add(newRow);
      return newRow;
    });
    const current = new Set(this.rows);
    for (const row of this.invalidRows) if (!current.has(row)) this.invalidRows.delete(row);
  }

  getAccumulators(lapIndex: number): ReadonlyMap<string, LapAccumulator> {
    const row = this.rows[lapIndex]!;
    return row.toUs < MAX_TIME_US ? row.accumulators : this.accumulateRow(row, MAX_TIME_US);
  }

  /** Returns whether a summarized lap lost data, or undefined if the lap is not summarized. */
  getSummaryLostData(lapIndex: number): boolean | undefined {
    const { summary } = this.rows[lapIndex]!;
    return summary.length > 0 ? summary[0] === 1 : undefined;
  }

  getSummaryValue(lapIndex: number, statistic: LapStatistic): number | undefined {
    const { summary } = this.rows[lapIndex]!;
    const column = summary.length > 0 ? this.columns.indexOf(getColumnKey(statistic)) : -1;
    return column < 0 || Number.isNaN(summary[column + 1]) ? undefined : summary[column + 1];
  }

  /**
   * Replaces the accumulators of old, finalized laps with the values of `statistics`, to bound the memory of a day of
   * laps.
   */
  summarizeOldLaps(statistics: readonly LapStatistic[], hasLostData: (lapIndex: number) => boolean): void {
    const oldRows = this.rows.slice(0, -MAX_LAPS_WITH_ACCUMULATORS - 1);
    for (const [lapIndex, row] of oldRows.entries()) {
      if (row.toUs >= this.finalizedUs || row.accumulators === NO_ACCUMULATORS || this.invalidRows.has(row)) continue;
      if (row.summary.length === 0) {
        const values = new Map(
          statistics.map((entry) => [
            getColumnKey(entry),
            computeStatistic(row.accumulators.get(entry.signal), entry.statistic),
          ]),
        );
        for (const column of values.keys()) if (!this.columns.includes(column)) this.columns.push(column);
        row.summary = [Number(hasLostData(lapIndex))].concat(
          this.columns.map((column) => values.get(column) ?? Number.NaN),
        );
      }
      row.finalized = row.accumulators = NO_ACCUMULATORS;
    }
  }

  /** Extends the change back to the previous finite sample, because a sample also affects the interval before it. */
  override handleInputChange(input: Series, { fromUs, toUs }: Span): void {
    let previousIndex = input.findIndexAtOrAfter(fromUs) - 1;
    const lastIndex = input.findIndexAtOrAfter(toUs) - 1;
    const isNonFiniteTail =
      lastIndex === input.length - 1 && !input.values.subarray(previousIndex + 1, lastIndex + 1).some(Number.isFinite);
    while (!isNonFiniteTail && previousIndex >= 0 && !Number.isFinite(input.values[previousIndex])) previousIndex--;
    super.handleInputChange(input, { fromUs: input.timeUs[previousIndex] ?? MIN_TIME_US, toUs });
  }

  override handleMissingSpanChange(span: Span): void {
    this.invalidate(span);
  }

  override hasWorkBefore(timeUs: number): boolean {
    return super.hasWorkBefore(timeUs) || this.invalidRows.size > 0;
  }

  override runStep(): void {
    const [row] = this.invalidRows;
    if (super.hasWorkBefore(MAX_TIME_US) || !row) {
      super.runStep();
      return;
    }
    this.invalidRows.delete(row);
    row.accumulators = new Map([...row.accumulators, ...this.accumulateRow(row, MAX_TIME_US)]);
    this.revision++;
  }

  override finalizeBefore(beforeUs: number): void {
    while (this.hasWorkBefore(MAX_TIME_US)) this.runStep();
    for (const row of this.rows) {
      if (row.fromUs >= beforeUs || row.toUs < this.finalizedUs) continue;
      row.finalized = row.toUs < beforeUs ? row.accumulators : this.accumulateRow(row, beforeUs);
    }
    super.finalizeBefore(beforeUs);
  }

  createSnapshot(): Pick<LapsSnapshot, 'laps' | 'columns'> {
    const laps = this.rows.map(({ fromUs, toUs, summary }, lapIndex) => {
      return { fromUs, toUs, summary, accumulators: summary.length > 0 ? [] : [...this.getAccumulators(lapIndex)] };
    });
    return { laps, columns: this.columns };
  }

  protected compute({ fromUs, toUs }: Span): boolean {
    const firstIndex = countWhile(this.rows, (row) => row.toUs < fromUs);
    for (const row of this.rows.slice(
      firstIndex,
      countWhile(this.rows, (row) => row.fromUs < toUs),
    )) {
      if (row.toUs < MAX_TIME_US) this.invalidRows.add(row);
    }
    return false;
  }

  private accumulateRow(row: LapRow, untilUs: number): Map<string, LapAccumulator> {
    const { missingSpans } = this.context;
    const accumulators = new Map<string, LapAccumulator>();
    for (const [name, series] of this.signals) {
      const finalized = row.finalized.get(name);
      const recomputed =
        !finalized?.last || row.fromUs >= this.finalizedUs
          ? accumulateLap(series, row, missingSpans, undefined, untilUs)
          : undefined;
      // After a reload, the entire lap may be loaded again, including samples that were missing from the snapshot.
      const isMoreComplete =
        recomputed &&
        finalized?.last &&
        recomputed.count >= finalized.count &&
        !isIncomplete(recomputed, finalized.last.atUs);
      accumulators.set(
        name,
        recomputed && (isMoreComplete || !finalized?.last)
          ? recomputed
          : accumulateLap(series, row, missingSpans, finalized, untilUs),
      );
    }
    return accumulators;
  }
}
