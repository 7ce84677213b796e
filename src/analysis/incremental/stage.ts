import { INTERVAL_WINDOW_SAMPLES } from '../../series/sample-interval';
import type { Series } from '../../series/series';
import { countWhile } from '../../time/binary-search';
import { IntervalSet } from '../../time/interval-set';
import { ALL_TIME, type Span, widenToGrid } from '../../time/span';
import type { SetupConstant, SetupTimeline } from '../setup/setup-timeline';
import { DerivedSeries, findIndexNearEnd } from './derived-series';
import { MAX_TIME_US, MIN_TIME_US } from './spans';

/** The state that all of a vehicle's stages share. */
export interface StageContext {
  nowUs: number;
  /** When monitoring started. An alarm that was raised earlier is never marked late. */
  watchedSinceUs: number;
  /** Sorted, disjoint spans in which samples are lost or pending. */
  missingSpans: Span[];
  setup: SetupTimeline;
}

/**
 * An incremental computation over input series, one span at a time. It tracks the spans in which its result is invalid.
 * The result for a span depends only on the inputs and on the result just before that span, and a span whose final
 * state changes invalidates the next. The result is therefore independent of the order in which samples arrive.
 */
export abstract class Stage {
  inputs: readonly Series[] = [];
  /** The set-up constants that the result depends on, directly or through its inputs. */
  constants: readonly SetupConstant[] = [];
  /** Results before this time are final, because their input samples have been evicted. */
  protected finalizedUs = MIN_TIME_US;
  /**
   * How far before and after an input sample the result depends on it, in addition to its effect on the next samples'
   * hold times.
   */
  readonly support = { beforeUs: 0, afterUs: 0 };
  /** Computed spans start and end on multiples of this. */
  protected gridUs = 1;
  /** About one millisecond of work. */
  protected samplesPerStep = 1_024;
  /** Whether a result depends on all earlier samples, so that it is wrong until those have been computed. */
  protected dependsOnHistory = false;
  private inputVersions: number[] = [];
  private readonly invalidSpans = new IntervalSet();
  /**
   * False until all invalid spans have been computed once. Until then, live samples have no earlier state to continue
   * from.
   */
  private hasCaughtUp = false;

  /** Recomputes `span`, and returns whether the results after it may now be invalid. */
  protected abstract compute(span: Span): boolean;

  /** Called with each span that is added to or removed from `StageContext.missingSpans`. */
  handleMissingSpanChange?(span: Span): void;

  /** Called when one of `constants` has another value from `fromUs`. `isEdit` is false when the set-up first loads. */
  handleSetupChange(fromUs: number, _isEdit: boolean): void {
    this.invalidate({ fromUs, toUs: MAX_TIME_US });
  }

  hasWorkBefore(timeUs: number): boolean {
    return (this.invalidSpans.spans[0]?.fromUs ?? MAX_TIME_US) < timeUs;
  }

  hasWorkAfter(timeUs: number): boolean {
    return (this.invalidSpans.spans.at(-1)?.toUs ?? MIN_TIME_US) > timeUs;
  }

  /** Whether the newest samples cannot be computed before the older ones. */
  get isWaitingForHistory(): boolean {
    return this.dependsOnHistory && !this.hasCaughtUp;
  }

  /** Replaces the input series. Pass an empty array to detach the stage. */
  setInputs(inputs: readonly Series[]): this {
    if (inputs.length === this.inputs.length && inputs.every((input, inputIndex) => input === this.inputs[inputIndex]))
      return this;
    this.pollInputs();
    for (const input of this.inputs) if (input instanceof DerivedSeries) input.listeners.delete(this);
    for (const input of inputs) if (input instanceof DerivedSeries) input.listeners.add(this);
    const previousInputs = this.inputs;
    this.inputs = inputs;
    this.markInputsSeen();
    this.handleInputsReplaced(previousInputs);
    return this;
  }

  /** Checks the vehicle signals among the inputs for changes. Derived inputs report theirs through `listeners`. */
  pollInputs(): void {
    for (let inputIndex = 0; inputIndex < this.inputs.length; inputIndex++) {
      const input = this.inputs[inputIndex]!;
      if (input.version === this.inputVersions[inputIndex] || input instanceof DerivedSeries) continue;
      // One span that bounds a backfill and the newest samples would invalidate everything between them.
      for (const span of input.getChangesSince(this.inputVersions[inputIndex]!)) this.handleInputChange(input, span);
      this.inputVersions[inputIndex] = input.version;
    }
  }

  markInputsSeen(): void {
    this.inputVersions = this.inputs.map((input) => input.version);
  }

  handleInputChange(input: Series, { fromUs, toUs }: Span): void {
    const firstUnaffectedIndex = findIndexNearEnd(input, toUs) + INTERVAL_WINDOW_SAMPLES + 2;
    const endUs =
      firstUnaffectedIndex < input.length
        ? input.timeUs[firstUnaffectedIndex]! + 1 + this.support.afterUs
        : MAX_TIME_US;
    this.invalidate({ fromUs: fromUs - this.support.beforeUs, toUs: endUs });
  }

  /** Computes the time after `liveFromUs` before any backlog, so that a backfill never delays live values. */
  runLiveStep(liveFromUs: number): void {
    if (!this.hasCaughtUp || !this.hasWorkAfter(liveFromUs)) return;
    this.runStepFrom(Math.max(this.invalidSpans.spans.at(-1)!.fromUs, liveFromUs));
  }

  /** Computes about `samplesPerStep` invalid samples from `startUs` onwards. `hasWorkAfter(startUs)` must be true. */
  runStepFrom(startUs: number): void {
    const { spans } = this.invalidSpans;
    const { fromUs, toUs } = spans[countWhile(spans, (span) => span.toUs <= startUs)]!;
    this.processSpan({ fromUs: Math.max(fromUs, Math.floor(startUs / this.gridUs) * this.gridUs), toUs });
  }

  /** Computes about `samplesPerStep` samples of the oldest invalid span. */
  runStep(): void {
    this.processSpan(this.invalidSpans.spans[0]!);
  }

  /** Computes `span`, and discards all other pending work. */
  computeOnly(span: Span): void {
    this.invalidSpans.clear();
    this.compute(span);
  }

  /** Completes the work before `beforeUs` and makes its results final. Call it before the input samples are evicted. */
  finalizeBefore(beforeUs: number): void {
    const finalUs = Math.ceil(beforeUs / this.gridUs) * this.gridUs;
    while (this.hasWorkBefore(finalUs)) this.runStep();
    this.finalizedUs = Math.max(this.finalizedUs, finalUs);
  }

  protected handleInputsReplaced(_previousInputs: readonly Series[]): void {
    this.invalidate(ALL_TIME);
  }

  protected invalidate(span: Span): void {
    const { fromUs, toUs } = widenToGrid(span, this.gridUs);
    this.invalidSpans.add({ fromUs: Math.max(fromUs, this.finalizedUs), toUs });
  }

  private processSpan({ fromUs, toUs }: Span): void {
    this.invalidSpans.delete({ fromUs, toUs });
    const endUs = Math.min(toUs, this.getStepEndUs(fromUs));
    if (endUs < toUs) this.invalidate({ fromUs: endUs, toUs });
    if (this.compute({ fromUs, toUs: endUs }) && endUs < MAX_TIME_US)
      this.invalidate({ fromUs: endUs, toUs: this.getStepEndUs(endUs) });
    this.hasCaughtUp ||= this.invalidSpans.spans.length === 0;
  }

  private getStepEndUs(fromUs: number): number {
    const samplesPerInput = Math.max(8, Math.floor(this.samplesPerStep / this.inputs.length));
    let toUs = MAX_TIME_US;
    for (const input of this.inputs) {
      if (input.length <= samplesPerInput || input.timeUs[input.length - samplesPerInput - 1]! < fromUs) continue;
      toUs = Math.min(toUs, input.timeUs[input.findIndexAtOrAfter(fromUs) + samplesPerInput]!);
    }
    // More than `samplesPerInput` samples may share the time `fromUs`.
    return Math.ceil(Math.max(toUs, fromUs + 1) / this.gridUs) * this.gridUs;
  }
}
