import { isComplete, isPending } from '../../../coverage/coverage-state';
import type { CoverageTracker } from '../../../coverage/coverage-tracker';
import { IntervalSet } from '../../../time/interval-set';
import { intersectSpans, type Span, shiftSpan } from '../../../time/span';
import { MS_US, SECOND_US } from '../../../time/units';
import { clamp } from '../../../util/clamp';
import type { ClientContext } from '../../context';
import type { VehicleSubscription } from '../../vehicle-subscription';
import { groupSignalsByClock } from './clock-groups';
import { listSignals } from './queries';
import { QueryError, type QueryTask, type TaskHandle } from './query-runner';
import { type QueryService, STORAGE_DELAY_US } from './query-service';
import type { ClockGroup } from './slice-reader';

const POLL_INTERVAL_US = 500 * MS_US;
const RETRY_DELAY_US = 10 * SECOND_US;
/** A silence that continues is checked again after a quarter of its length, within these limits. */
const RECHECK_INTERVAL_US = { min: 2 * SECOND_US, max: 30 * SECOND_US };
/** Excludes the samples that bound a silence, whose car times are known only to within the jitter of their delay. */
const EDGE_MARGIN_US = 150 * MS_US;

/** The part of a silence beside a fetched range may be too short to list, so its listing extends this far into that. */
const NEIGHBOUR_MARGIN_US = 3 * SECOND_US;

interface Listing {
  group: ClockGroup;
  carSpan: Span;
}

interface SilenceCheck {
  span: Span;
  /** The silence of the live service that contains `span`. */
  silence: Span;
  /** Whether the car is still silent. */
  isOpen: boolean;
}

/**
 * Checks one vehicle's silences against the query service. When Mapache's live service loses its broker it reports
 * nothing, but the database still receives samples. A silence that has stored samples becomes pending.
 */
export class SilenceChecker {
  private task: TaskHandle | undefined;
  private nextPollActiveUs = 0;
  private hasFailed = false;
  /** A silence is checked as it grows, and once more when it has ended, since the car may have uploaded late. */
  private openCheckedUntilUs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly context: ClientContext,
    private readonly vehicle: VehicleSubscription,
    private readonly service: QueryService,
  ) {}

  private get isEnabled(): boolean {
    const { clock, isReplayEnabled } = this.context;
    return this.service.isAvailable && isReplayEnabled && !clock.isUnreliable;
  }

  /** Whether a silence before `ingestUs` is still to be checked. */
  hasUncheckedSilenceBefore(ingestUs: number): boolean {
    if (!this.isEnabled || this.hasFailed) return false;
    return this.listChecks().some(
      ({ span, isOpen }) => span.fromUs < ingestUs && !(isOpen && this.openCheckedUntilUs >= ingestUs),
    );
  }

  update(): void {
    const { activeUs, clock } = this.context;
    if (this.task || activeUs < this.nextPollActiveUs || !this.isEnabled) return;
    this.nextPollActiveUs = activeUs + POLL_INTERVAL_US;
    // A pending range may fill part of a silence.
    if (this.vehicle.trackers.some((tracker) => !tracker.hasActiveStream || tracker.findRanges(isPending).length > 0))
      return;
    const [check] = this.listChecks();
    if (!check) return;
    const { span, isOpen } = check;
    const storedUntilUs = clock.getNowUs() - STORAGE_DELAY_US;
    const toUs = Math.min(span.toUs, storedUntilUs);
    const { min, max } = RECHECK_INTERVAL_US;
    const intervalUs = clamp((toUs - span.fromUs) / 4, min, max);
    const isDue = isOpen ? toUs - Math.max(span.fromUs, this.openCheckedUntilUs) >= intervalUs : toUs === span.toUs;
    if (isDue) this.startCheck({ ...check, span: { fromUs: span.fromUs, toUs } });
  }

  close(): void {
    this.task?.close();
    this.task = undefined;
  }

  /** The silences that coverage reports as complete and that have had no final check, oldest first. */
  private listChecks(): SilenceCheck[] {
    const { trackers, silenceTracker } = this.vehicle;
    const nowUs = this.context.clock.getNowUs();
    const uncheckedSpans = new IntervalSet(trackers.flatMap((tracker) => this.getUnchecked(tracker).spans));
    return silenceTracker.getSilences(nowUs).flatMap(({ fromUs, toUs }) =>
      uncheckedSpans.slice(fromUs, toUs).map((span, index, spans) => ({
        span,
        silence: { fromUs, toUs },
        isOpen: toUs >= nowUs && index === spans.length - 1,
      })),
    );
  }

  private getUnchecked(tracker: CoverageTracker): IntervalSet {
    const uncheckedSpans = new IntervalSet(tracker.findRanges(isComplete));
    for (const span of this.vehicle.queryRanges.getChecked(tracker).spans) uncheckedSpans.delete(span);
    return uncheckedSpans;
  }

  private startCheck({ span, silence, isOpen }: SilenceCheck): void {
    const { vehicle, context } = this;
    const widenedSpan = { fromUs: span.fromUs - NEIGHBOUR_MARGIN_US, toUs: span.toUs + NEIGHBOUR_MARGIN_US };
    const listedSpan = isOpen ? span : intersectSpans(widenedSpan, silence)!;
    const trackers = [...vehicle.trackers];
    const patterns = trackers.flatMap((tracker) => tracker.patterns);
    const { groups } = groupSignalsByClock(vehicle.estimateDelays(span), patterns);
    const listings = groups.flatMap((group) => planListings(group, listedSpan, isOpen));
    const handleResult = (result: boolean | QueryError): void => {
      this.task = undefined;
      this.hasFailed = result instanceof QueryError;
      if (result instanceof QueryError) {
        this.nextPollActiveUs = context.activeUs + RETRY_DELAY_US;
        return;
      }
      if (result) this.handleStoredSamples(span, isOpen);
      if (isOpen) this.openCheckedUntilUs = span.toUs;
      else for (const tracker of trackers) vehicle.queryRanges.getChecked(tracker).add(span);
      context.update();
    };
    if (listings.length === 0) handleResult(false);
    else this.task = this.service.runTask(hasStoredSamples(vehicle.id, listings), handleResult);
  }

  private handleStoredSamples(span: Span, isOpen: boolean): void {
    const { vehicle, context } = this;
    vehicle.queryRanges.unpublished.add(span);
    for (const tracker of vehicle.trackers)
      for (const part of this.getUnchecked(tracker).slice(span.fromUs, span.toUs)) tracker.reopen(part, isComplete);
    if (isOpen) {
      const text = `Mapache's live service is not receiving ${vehicle.id}, but its database is. Samples arrive several seconds late.`;
      context.warnings.set(`unpublished ${vehicle.id}`, text);
    }
  }
}

/**
 * Returns the listings that test the inside of `silence` for samples. The service lists only whole seconds, which may
 * include the samples that bound the silence. It is therefore split at a whole second, and each part is tested by the
 * stored sample nearest to that second. The end of an open silence is left to the next check.
 */
function planListings(group: ClockGroup, silence: Span, isOpen: boolean): Listing[] {
  const { fromUs, toUs } = shiftSpan(silence, -group.delayUs);
  const splitUs = Math.floor((toUs - EDGE_MARGIN_US) / SECOND_US) * SECOND_US;
  const carSpans = [
    { fromUs: fromUs + EDGE_MARGIN_US, toUs: splitUs },
    { fromUs: splitUs, toUs: toUs - EDGE_MARGIN_US },
  ];
  if (splitUs <= fromUs + EDGE_MARGIN_US) return [];
  return carSpans
    .filter((span, index) => span.fromUs < span.toUs && !(isOpen && index > 0))
    .map((carSpan) => ({ group, carSpan }));
}

function* hasStoredSamples(vehicle: string, listings: readonly Listing[]): QueryTask<boolean> {
  for (const { group, carSpan } of listings) {
    for (const { name, firstUs, lastUs } of yield* listSignals(vehicle, carSpan))
      if (group.includesSignal(name) && lastUs >= carSpan.fromUs && firstUs < carSpan.toUs) return true;
  }
  return false;
}
