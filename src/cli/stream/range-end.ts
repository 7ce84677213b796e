import type { Timers } from '../../client/timers';
import type { Client, SampleBatch } from '../../client/types';

/** The value of `--since` or `--until`. An age counts back from the start of the command, on the server's clock. */
export type TimeOption = { ageUs: number; timeUs?: undefined } | { timeUs: number; ageUs?: undefined };

/** Applies `--until`: it removes later rows, and determines when the range before it is complete. */
export class RangeEnd {
  private readonly startMonotonicUs: number;
  private untilUs: number | undefined;

  constructor(
    private readonly until: TimeOption,
    private readonly client: Pick<Client, 'getIngestNowUs' | 'getClockStepUs' | 'isResolvedBefore'>,
    private readonly timers: Timers,
  ) {
    this.startMonotonicUs = timers.getMonotonicUs();
  }

  /**
   * Returns the end of the range, on the server's clock. An age is resolved once, when that clock is first known, from
   * the client or from `fallbackNowUs`.
   */
  getUntilUs(fallbackNowUs?: number): number | undefined {
    const { timeUs, ageUs } = this.until;
    if (timeUs !== undefined) return timeUs;
    const nowUs = this.client.getIngestNowUs() ?? fallbackNowUs;
    if (nowUs !== undefined)
      this.untilUs ??= Math.round(nowUs - (this.timers.getMonotonicUs() - this.startMonotonicUs) - ageUs);
    return this.untilUs;
  }

  /** Whether every row of the range has been delivered or is lost. Call it only after the first replay has ended. */
  isReached(): boolean {
    if (this.client.getIngestNowUs() !== undefined) return this.client.isResolvedBefore(this.getUntilUs()!);
    // Mapache reveals its clock only through samples, and it has none.
    return (this.until.timeUs ?? 0) <= this.timers.getWallClockUs();
  }

  /** Returns the rows of `batch` that are before the end of the range. */
  clipBatch(batch: SampleBatch): SampleBatch {
    const untilUs = this.getUntilUs(batch.ingestUs.at(-1))! - this.client.getClockStepUs();
    const clipColumn = <Item>(column: Item[]): Item[] => column.filter((_, index) => batch.ingestUs[index]! < untilUs);
    return {
      ...batch,
      names: clipColumn(batch.names),
      carUs: clipColumn(batch.carUs),
      ingestUs: clipColumn(batch.ingestUs),
      values: clipColumn(batch.values),
      records: clipColumn(batch.records ?? []),
    };
  }
}
