import type { SamplesMessage } from '../../../protocol/messages';
import { formatTimeUs } from '../../../protocol/signal';
import { IntervalSet } from '../../../time/interval-set';
import type { Span } from '../../../time/span';
import { MINUTE_US } from '../../../time/units';
import {
  ESTIMATE_MARGIN_US,
  type HistorySource,
  type RangeListener,
  type RangeQuery,
  type RangeRequest,
} from '../../backfill/history-source';
import type { ClientContext } from '../../context';
import { type ClockGrouping, groupSignalsByClock } from './clock-groups';
import { QueryError, type TaskHandle } from './query-runner';
import { type QueryService, STORAGE_DELAY_US } from './query-service';
import { type Slice, SliceReader } from './slice-reader';

const MAX_BATCH_ROWS = 10_000;
const UNUSABLE_CLOCK_REASONS = {
  'uptime-clock': 'has uptime timestamps, which repeat in every boot',
  'clock-step': 'has a clock that stepped during the gap',
};

/**
 * Mapache's database, through its query service. Its rows have only car times, so their ingest times are estimated from
 * the samples that the client has received. One request fetches one slice of the span, and defers the remainder.
 */
export class QueryHistorySource implements HistorySource {
  readonly kind = 'mapache-query';
  /** Longer than the timeout of a query, which ends the request first. */
  readonly idleTimeoutUs = MINUTE_US;
  private readonly readersByVehicle = new Map<string, SliceReader>();
  /** The gaps that have had a warning, which their retries do not repeat. */
  private readonly reportedSpans = new IntervalSet();

  constructor(
    private readonly context: ClientContext,
    private readonly service: QueryService,
  ) {}

  getAvailableRange(): Span | undefined {
    return this.service.isAvailable ? { fromUs: 0, toUs: Number.POSITIVE_INFINITY } : undefined;
  }

  fetchRange(query: RangeQuery, listener: RangeListener): RangeRequest {
    const { clock, timers } = this.context;
    let task: TaskHandle | undefined;
    const cancelStart = timers.schedule(Math.max(0, query.span.toUs + STORAGE_DELAY_US - clock.getNowUs()), () => {
      task = this.startSlice(query, listener);
    });
    return {
      get idleUs() {
        return task?.idleUs ?? 0;
      },
      close() {
        cancelStart();
        task?.close();
      },
    };
  }

  private startSlice(query: RangeQuery, listener: RangeListener): TaskHandle | undefined {
    const { vehicle, patterns } = query.subscription;
    const span = { fromUs: Math.floor(query.span.fromUs), toUs: Math.ceil(query.span.toUs) };
    const delays = query.estimateDelays();
    const { groups, excludedSignal } = groupSignalsByClock(delays, patterns);
    this.reportExcludedSignal(vehicle, span, excludedSignal);
    if (groups.length === 0) {
      // An apparent step may be a late upload that is still arriving, and a retry of this costs no request.
      listener.onEnd(excludedSignal?.reason === 'clock-step' ? {} : { evictedBeforeUs: Number.POSITIVE_INFINITY });
      return undefined;
    }
    const reader = this.readersByVehicle.get(vehicle) ?? new SliceReader();
    this.readersByVehicle.set(vehicle, reader);
    const sliceQuery = { vehicle, span, groups, marginUs: ESTIMATE_MARGIN_US, isNewestFirst: this.context.newestFirst };
    return this.service.runTask(reader.readSlice(sliceQuery), (slice) => {
      if (slice instanceof QueryError) {
        // Not `refused`, which means that the live server has rejected the client.
        listener.onEnd({ failure: { outcome: 'failed', detail: slice.message } });
        return;
      }
      listener.onResponse();
      for (const message of createMessages(vehicle, slice, this.context.includeRecords)) listener.onSamples(message);
      // With an unknown delay, an empty response may only mean that the car's clock is wrong.
      const isComplete = !excludedSignal && (delays.size > 0 || slice.signals.length > 0);
      if (isComplete) listener.onConfirmed(slice.span);
      listener.onEnd({ servedSpan: slice.span, evictedBeforeUs: Number.POSITIVE_INFINITY });
    });
  }

  private reportExcludedSignal(vehicle: string, span: Span, signal: ClockGrouping['excludedSignal']): void {
    if (!signal || this.reportedSpans.has(span.toUs - 1)) return;
    this.reportedSpans.add(span);
    const text = `Mapache's database cannot fill a gap of ${vehicle}: ${signal.name} ${UNUSABLE_CLOCK_REASONS[signal.reason]}.`;
    this.context.warnings.set(`query clock ${vehicle}`, text);
  }
}

/** Yields the rows of `slice` in ingest order. */
function* createMessages(vehicle: string, { signals }: Slice, includeRecords: boolean): Generator<SamplesMessage> {
  const rows = signals
    .flatMap(({ name, carUs, values, group }) =>
      carUs.map((timeUs, index) => ({ name, carUs: timeUs, ingestUs: timeUs + group.delayUs, value: values[index]! })),
    )
    .sort((a, b) => a.ingestUs - b.ingestUs);
  for (let index = 0; index < rows.length; index += MAX_BATCH_ROWS) {
    const batch = rows.slice(index, index + MAX_BATCH_ROWS);
    yield {
      type: 'samples',
      vehicle,
      lane: 'replay',
      names: batch.map(({ name }) => name),
      carUs: batch.map(({ carUs }) => carUs),
      ingestUs: batch.map(({ ingestUs }) => ingestUs),
      values: batch.map(({ value }) => value),
      ...(includeRecords && {
        records: batch.map(({ name, carUs, value }) => ({
          timestamp: carUs,
          vehicle_id: vehicle,
          name,
          value,
          produced_at: formatTimeUs(carUs),
        })),
      }),
    };
  }
}
