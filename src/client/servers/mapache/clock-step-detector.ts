import type { SamplesMessage } from '../../../protocol/messages';
import { SECOND_US } from '../../../time/units';
import type { ClientContext } from '../../context';
import { MIN_INFERRED_STEP_US } from '../../server-clock-steps';
import type { SignalDelay } from '../../signal-delay';
import type { VehicleSubscription } from '../../vehicle-subscription';

/** A shorter discontinuity is an outlier. */
const CONFIRMATION_DURATION_US = SECOND_US;

/**
 * Converts the `created_at` times of one Mapache live stream to the client's time base. Mapache does not report a step
 * of its clock, so one is inferred from a lasting discontinuity that neither lag nor silence can explain.
 */
export class ClockStepDetector {
  private hasConvertedSamples = false;
  /** When the stream became discontinuous, and the offset that maps its times to the present. */
  private candidate: { startUs: number; offsetUs: number } | undefined;
  /** The delay of each signal, cached for one read. */
  private delays: ReadonlyMap<string, SignalDelay> | undefined;

  constructor(
    private readonly context: ClientContext,
    private readonly vehicle: VehicleSubscription,
    /** The ingest time of the vehicle's latest sample. */
    private previousUs: number | undefined,
  ) {}

  convertSamples(message: SamplesMessage): SamplesMessage {
    const nowUs = this.context.clock.getNowUs();
    this.delays = undefined;
    return { ...message, ingestUs: message.ingestUs.map((_, row) => this.convertTime(message, row, nowUs)) };
  }

  private convertTime(message: SamplesMessage, row: number, nowUs: number): number {
    const createdUs = message.ingestUs[row]!;
    if (Number.isNaN(createdUs)) return createdUs;
    const { clockSteps } = this.context;
    const { previousUs } = this;
    const ingestUs = clockSteps.convertLiveTime(createdUs, nowUs);
    if (previousUs === undefined || !this.isDiscontinuous(ingestUs, previousUs, nowUs)) {
      this.candidate = undefined;
      this.previousUs = ingestUs;
      this.hasConvertedSamples = true;
      return ingestUs;
    }
    if (this.isLateFrame(message.names[row]!, message.carUs[row]!, ingestUs, previousUs)) return ingestUs;
    if (!this.candidate || Math.abs(createdUs - nowUs - this.candidate.offsetUs) > MIN_INFERRED_STEP_US) {
      // The last row of a read has the least latency.
      const lastCreatedUs = message.ingestUs.at(-1)!;
      const newestUs = Math.abs(lastCreatedUs - createdUs) < MIN_INFERRED_STEP_US ? lastCreatedUs : createdUs;
      this.candidate = { startUs: nowUs, offsetUs: newestUs - nowUs };
    }
    const { startUs, offsetUs } = this.candidate;
    if (nowUs - startUs >= CONFIRMATION_DURATION_US) {
      this.candidate = undefined;
      this.previousUs = createdUs - offsetUs;
      clockSteps.applyInferredStep(offsetUs, { fromUs: previousUs, toUs: nowUs });
      this.context.handleClockStep(this.hasConvertedSamples ? undefined : previousUs);
    }
    return Math.min(createdUs - offsetUs, nowUs);
  }

  /** A frame that was published late has its signal's usual delay, which a step would change. With no delay, it is assumed. */
  private isLateFrame(name: string, carUs: number, ingestUs: number, previousUs: number): boolean {
    if (ingestUs > previousUs || ingestUs < previousUs - this.context.server.windowUs) return false;
    this.delays ??= this.vehicle.estimateDelays({ fromUs: previousUs - SECOND_US, toUs: previousUs });
    const delay = this.delays.get(name);
    return typeof delay !== 'number' || Math.abs(ingestUs - carUs - delay) < MIN_INFERRED_STEP_US / 2;
  }

  /** A lagging stream never goes back, and a stream that resumes is never ahead of the clock unless the viewer slept. */
  private isDiscontinuous(ingestUs: number, previousUs: number, nowUs: number): boolean {
    const { clock } = this.context;
    const isBackward = ingestUs < Math.min(previousUs, nowUs) - MIN_INFERRED_STEP_US;
    const isForward = ingestUs > Math.max(previousUs, nowUs + clock.uncertaintyUs) + MIN_INFERRED_STEP_US;
    return (isBackward || isForward) && clock.isSynchronized && !this.context.hasSleptSinceTick();
  }
}
