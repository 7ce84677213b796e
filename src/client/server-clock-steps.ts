import { type ControlMessage, type SamplesMessage, truncateSamples } from '../protocol/messages';
import { shiftControlMessage } from '../protocol/shift-times';
import { formatTimeUs } from '../protocol/signal';
import type { StreamEvent } from '../protocol/stream-reader';
import type { Span } from '../time/span';
import { SECOND_US } from '../time/units';
import type { IngestClock } from './ingest-clock';

type Hello = Extract<ControlMessage, { type: 'hello' }>;

/** A smaller step is applied without a warning. */
const MIN_REPORTED_STEP_US = SECOND_US;
/** If a server cannot report a step, as Mapache or a restarted relay cannot, a smaller difference counts as latency. */
export const MIN_INFERRED_STEP_US = 5 * SECOND_US;
const MAX_INSTANCES = 100;

/**
 * Tracks the steps of the server's clock. The client keeps its state on the time base of its first connection, so a step
 * affects no coverage, cursor or sample. It converts times when they cross the network or its public interface.
 */
export class ServerClockSteps {
  /** The server's current time minus the client's ingest time. */
  totalUs = 0;
  /** For each relay instance, its time minus the client's, without the steps that it reports. */
  private readonly baseOffsetsUs = new Map<string, number>();
  /** The latest step of Mapache's clock, and the span in which it occurred. */
  private inferredStep: (Span & { deltaUs: number }) | undefined;

  constructor(
    private readonly clock: IngestClock,
    private readonly showWarning: (text: string) => void,
  ) {}

  /**
   * Returns the time of the stream that `hello` opens minus the client's. A live stream's offset becomes `totalUs`. Call
   * it when `hello` arrives, for a request that was sent at `sentMonoUs`.
   */
  resolveOffsetUs(hello: Hello, sentMonoUs: number, isLive: boolean): number {
    const { instance, clockStepUs = 0 } = hello;
    const baseOffsetUs = this.baseOffsetsUs.get(instance) ?? this.measureOffsetUs(hello, sentMonoUs) - clockStepUs;
    this.baseOffsetsUs.delete(instance);
    this.baseOffsetsUs.set(instance, baseOffsetUs);
    if (this.baseOffsetsUs.size > MAX_INSTANCES) this.baseOffsetsUs.delete(this.baseOffsetsUs.keys().next().value!);
    const offsetUs = baseOffsetUs + clockStepUs;
    if (isLive) this.setTotal(offsetUs, "The relay's", hello.nowUs);
    return offsetUs;
  }

  /** Records that Mapache's clock stepped within `span`, and is now `offsetUs` ahead of the client's. */
  applyInferredStep(offsetUs: number, span: Span): void {
    this.inferredStep = { ...span, deltaUs: offsetUs - this.totalUs };
    this.setTotal(offsetUs, "Mapache's", span.toUs + offsetUs);
  }

  /** Returns the ingest time of a live sample from Mapache. Samples from before a step may arrive after it. */
  convertLiveTime(createdUs: number, nowUs: number): number {
    const ingestUs = createdUs - this.totalUs;
    const beforeStepUs = this.findTimeBeforeStepUs(ingestUs) ?? ingestUs;
    return Math.abs(beforeStepUs - nowUs) < Math.abs(ingestUs - nowUs) ? beforeStepUs : ingestUs;
  }

  /** If a sample at `ingestUs` may have been stamped before Mapache's latest step, returns its time in that case. */
  findTimeBeforeStepUs(ingestUs: number): number | undefined {
    if (!this.inferredStep) return undefined;
    const beforeStepUs = ingestUs + this.inferredStep.deltaUs;
    return beforeStepUs < this.inferredStep.toUs + SECOND_US ? beforeStepUs : undefined;
  }

  /** Returns Mapache's cursor for `ingestUs`. Mapache does not move its history, so none before a step is requested. */
  convertCursor(ingestUs: number): number {
    return Math.max(ingestUs, this.inferredStep?.fromUs ?? ingestUs) + this.totalUs;
  }

  /** After a backward step, Mapache ends each backfill with its samples from before the step, as if from the future. */
  removeSamplesBeforeStep(message: SamplesMessage): void {
    if (!this.inferredStep) return;
    const fromUs = this.clock.getNowUs() + this.clock.uncertaintyUs + SECOND_US;
    const row = message.ingestUs.findIndex(
      (timeUs) => timeUs > fromUs && this.findTimeBeforeStepUs(timeUs) !== undefined,
    );
    if (row >= 0) truncateSamples(message, row);
  }

  private setTotal(offsetUs: number, owner: string, serverNowUs: number): void {
    if (Math.abs(offsetUs - this.totalUs) >= MIN_REPORTED_STEP_US) {
      const direction = offsetUs > this.totalUs ? 'forward' : 'back';
      const seconds = Math.round(Math.abs(offsetUs - this.totalUs) / SECOND_US);
      this.showWarning(
        `${owner} clock was set ${direction} by ${seconds} s, to ${formatTimeUs(serverNowUs).slice(11, 19)} UTC. Earlier data is kept.`,
      );
    }
    this.totalUs = offsetUs;
  }

  /** A relay that has restarted, or another replica, cannot report how its clock relates to the previous one's. */
  private measureOffsetUs({ nowUs }: Hello, sentMonoUs: number): number {
    const { clock, totalUs } = this;
    if (clock.isUnreliable) return totalUs;
    const lowUs = nowUs - clock.getNowUs();
    const highUs = nowUs - clock.toIngestUs(sentMonoUs);
    const isSameTimeBase = totalUs > lowUs - MIN_INFERRED_STEP_US && totalUs < highUs + MIN_INFERRED_STEP_US;
    return isSameTimeBase ? totalUs : lowUs;
  }
}

/** Returns `event` with `deltaUs` added to each ingest time. */
export function shiftStreamEvent(event: StreamEvent, deltaUs: number): StreamEvent {
  if (deltaUs === 0) return event;
  if (event.type === 'samples') return { ...event, ingestUs: event.ingestUs.map((ingestUs) => ingestUs + deltaUs) };
  return event.type === 'hello' || 'missing' in event ? shiftControlMessage(event, deltaUs) : event;
}
