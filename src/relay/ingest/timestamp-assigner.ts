import { randomBytes } from 'node:crypto';
import { MS_US, SECOND_US } from '../../time/units';
import type { RelayClock } from '../clock';
import type { Tick } from './tick';

/** Timeouts count broker round trips, about 10 a second, so that a stall of the process or the link expires none. */
const TICK_TIMEOUT_ROUND_TRIPS = 10;
const MAX_PROBE_INTERVAL_ROUND_TRIPS = 6_000;
/** How long a replica waits for the one whose timestamps were last used, since alternating clocks would add jitter. */
const TAKEOVER_DELAY_US = 200 * MS_US;
/** A tick whose times are impossible by more than this comes from a replica with a wrong clock, and is ignored. */
const MAX_TICK_SKEW_US = 5 * SECOND_US;
const MAX_TICK_SAMPLES = 5_000;
const MAX_ANCHORS = 4_096;

/** In relay time. */
export interface AssignedTime {
  timeUs: number;
  /** Set if the sample was delayed: it reached the broker between this time and `timeUs`. */
  uncertainFromUs: number | undefined;
}

interface PendingSample<Item> {
  item: Item;
  checksum: number;
  arrival: AssignedTime;
  agreed?: AssignedTime;
}

export interface TimestampAssignerOptions<Item> {
  clock: RelayClock;
  /** Returns a time before which the broker received none of the messages that are still to be ingested. */
  getWatermarkUs(): number;
  publishTick(tick: Tick): void;
  assignTimestamp(item: Item, time: AssignedTime): void;
  /** The broker does not deliver ticks, so this replica uses its own arrival times. */
  onTickTimeout(): void;
}

/**
 * Assigns each sample that has no timestamp its arrival time, consistently across replicas. A replica publishes the
 * arrival times of its pending samples as a tick. The broker delivers samples and ticks in the same order to all
 * replicas, and each sample takes its time from the first tick that lists it, so they agree without an election.
 */
export class TimestampAssigner<Item> {
  readonly #senderId = randomBytes(6).toString('hex');
  /** For each recent tick's id, the value of `#sampleCount` when it arrived. */
  readonly #anchors = new Map<string, number>();
  #pending: PendingSample<Item>[] = [];
  #sampleCount = 0;
  #tickCount = 0;
  #lastAnchorId: string | undefined;
  #tickInFlight: { id: string; remainingRoundTrips: number } | undefined;
  #timeoutRoundTrips = TICK_TIMEOUT_ROUND_TRIPS;
  #publishImmediate: NodeJS.Immediate | undefined;
  #isFollower = false;
  #usesArrivalTimes = false;

  constructor(private readonly options: TimestampAssignerOptions<Item>) {}

  add(item: Item, checksum: number, arrival: AssignedTime): void {
    this.#sampleCount++;
    if (this.#usesArrivalTimes) this.options.assignTimestamp(item, arrival);
    else this.#pending.push({ item, checksum, arrival });
    this.#scheduleTick();
  }

  handleTick(tick: Tick): void {
    const isOwnTick = tick.id.startsWith(this.#senderId);
    if (tick.id === this.#tickInFlight?.id || this.#usesArrivalTimes) this.#tickInFlight = undefined;
    this.#usesArrivalTimes = false;
    this.#timeoutRoundTrips = TICK_TIMEOUT_ROUND_TRIPS;
    if (this.#hasPossibleTimes(tick) && this.#applyTick(tick)) this.#isFollower = !isOwnTick;
    this.#anchors.set(tick.id, this.#sampleCount);
    this.#lastAnchorId = tick.id;
    if (this.#anchors.size > MAX_ANCHORS) this.#anchors.delete(this.#anchors.keys().next().value!);
    const firstOpenIndex = this.#pending.findIndex(({ agreed }) => !agreed);
    this.#releaseSamples(firstOpenIndex < 0 ? this.#pending.length : firstOpenIndex);
    if (this.#pending.length > 0) this.#scheduleTick();
  }

  handleRoundTrip(): void {
    if (this.#tickInFlight && --this.#tickInFlight.remainingRoundTrips === 0) {
      if (!this.#usesArrivalTimes) this.options.onTickTimeout();
      this.#usesArrivalTimes = true;
      this.#tickInFlight = undefined;
      this.#timeoutRoundTrips = Math.min(4 * this.#timeoutRoundTrips, MAX_PROBE_INTERVAL_ROUND_TRIPS);
      this.#releaseSamples(this.#pending.length);
    }
    if (this.#pending.length > 0) this.#scheduleTick();
  }

  /**
   * If ticks are in use, discards the pending samples, which lie in the outage's gap. Another replica may give them
   * timestamps that this one will never receive, and a client would then get them twice.
   */
  handleDisconnected(): void {
    if (this.#lastAnchorId === undefined) this.#releaseSamples(this.#pending.length);
    this.#pending = [];
    this.#anchors.clear();
    this.#lastAnchorId = undefined;
    this.#tickInFlight = undefined;
  }

  close(): void {
    clearImmediate(this.#publishImmediate);
  }

  /** Waits until the broker's current delivery ends, or other subscribers would receive the tick before the sample. */
  #scheduleTick(): void {
    if (this.#tickInFlight) return;
    this.#publishImmediate ??= setImmediate(() => {
      this.#publishImmediate = undefined;
      if (this.#isTickDue()) this.#publishTick();
    });
  }

  /** While ticks are not delivered, an empty one tests whether that has changed. */
  #isTickDue(): boolean {
    const [oldest] = this.#pending;
    if (!oldest) return this.#usesArrivalTimes;
    return !this.#isFollower || this.options.clock() - oldest.arrival.timeUs >= TAKEOVER_DELAY_US;
  }

  #publishTick(): void {
    const { clock, publishTick } = this.options;
    const id = `${this.#senderId}-${this.#tickCount++}`;
    const uncertainFromUs = this.#pending[0]?.arrival.uncertainFromUs;
    const candidates = this.#pending.slice(0, MAX_TICK_SAMPLES);
    const endIndex = candidates.findIndex(({ arrival }) => arrival.uncertainFromUs !== uncertainFromUs);
    const samples = endIndex < 0 ? candidates : candidates.slice(0, endIndex);
    this.#tickInFlight = { id, remainingRoundTrips: this.#timeoutRoundTrips };
    publishTick({
      id,
      anchorId: this.#lastAnchorId,
      startIndex: this.#sampleCount - this.#pending.length - (this.#anchors.get(this.#lastAnchorId ?? '') ?? 0),
      checksums: samples.map(({ checksum }) => checksum),
      timesUs: samples.map(({ arrival }) => arrival.timeUs + clock.stepUs),
      uncertainFromUs: uncertainFromUs && uncertainFromUs + clock.stepUs,
    });
  }

  #hasPossibleTimes({ timesUs }: Tick): boolean {
    const { clock, getWatermarkUs } = this.options;
    const maxUs = clock() + clock.stepUs + MAX_TICK_SKEW_US;
    const minUs =
      Math.min(getWatermarkUs(), this.#pending[0]?.arrival.timeUs ?? maxUs) + clock.stepUs - MAX_TICK_SKEW_US;
    return timesUs.every((timeUs) => timeUs >= minUs && timeUs <= maxUs);
  }

  /** Returns whether `tick` gave any sample its time. */
  #applyTick(tick: Tick): boolean {
    const { stepUs } = this.options.clock;
    const startIndex = this.#findPendingIndex(tick);
    const uncertainFromUs = tick.uncertainFromUs && tick.uncertainFromUs - stepUs;
    let isUsed = false;
    for (const [index, timeUs] of tick.timesUs.entries()) {
      const sample = this.#pending[startIndex + index];
      if (!sample || sample.agreed) continue;
      sample.agreed = { timeUs: timeUs - stepUs, uncertainFromUs };
      isUsed = true;
    }
    return isUsed;
  }

  /**
   * Returns the index in `#pending` of the first sample of `tick`, which is negative if that sample is not pending. If
   * either replica has just subscribed or has missed messages, the longest run of equal checksums determines it.
   */
  #findPendingIndex({ anchorId, startIndex, checksums }: Tick): number {
    const pending = this.#pending;
    const isMatch = (pendingIndex: number): boolean =>
      pendingIndex + checksums.length <= pending.length &&
      checksums.every((checksum, index) => (pending[pendingIndex + index]?.checksum ?? checksum) === checksum);
    const anchorCount = this.#anchors.get(anchorId ?? '');
    const anchoredIndex = (anchorCount ?? Number.NaN) + startIndex - (this.#sampleCount - pending.length);
    if (isMatch(anchoredIndex)) return anchoredIndex;
    for (let index = 0; index + checksums.length <= pending.length; index++) if (isMatch(index)) return index;
    let pendingIndex = 0;
    while (!isMatch(pendingIndex) && pendingIndex > -checksums.length) pendingIndex--;
    return pendingIndex;
  }

  #releaseSamples(count: number): void {
    for (const { item, agreed, arrival } of this.#pending.splice(0, count))
      this.options.assignTimestamp(item, agreed ?? arrival);
  }
}
