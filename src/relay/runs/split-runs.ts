import type { Run, RunTextField } from '../../protocol/history';
import { RUN_TEXT_LIMITS } from '../../protocol/history';
import type { Span } from '../../time/span';
import { SECOND_US } from '../../time/units';

/** How far apart two replicas' ingest times of one sample may be. */
export const MAX_REPLICA_SKEW_US = SECOND_US;

export const RUN_TEXT_FIELDS = Object.keys(RUN_TEXT_LIMITS) as RunTextField[];

export type RunDetails = Pick<Run, RunTextField | 'bestLapUs' | 'lastEdit'>;

/** What is stored of a run that a user has started, edited or merged. Other runs are derived from the samples alone. */
export interface RunAnnotation {
  vehicle: string;
  /** The whole second that the run's id encodes. The run has every sample in [`startUs`, `endUs`). */
  startUs: number;
  /**
   * A whole second, so that no two runs start in the same second. It equals `startUs` if the run had no samples yet, in
   * which case its first sample may come after any silence.
   */
  endUs: number;
  /** If false, the run also continues after `endUs`, up to the next long silence. */
  isFinal: boolean;
  details: RunDetails;
}

/** The span is from the run's first sample to just after its last. Without samples, it is that of the annotation. */
export interface VehicleRun extends Span {
  startUs: number;
  hasSamples: boolean;
  annotation?: RunAnnotation;
}

export const floorToSecond = (timeUs: number): number => Math.floor(timeUs / SECOND_US) * SECOND_US;

/** Returns the time before which a sample would belong to `run`, unless another annotated run has started. */
export function getRunLimitUs({ toUs, hasSamples, annotation }: VehicleRun, gapUs: number): number {
  if (annotation?.isFinal) return annotation.endUs;
  if (!hasSamples && annotation?.endUs === annotation?.startUs) return Number.POSITIVE_INFINITY;
  return Math.max(toUs, annotation?.endUs ?? toUs) + gapUs;
}

/**
 * Splits one vehicle's `activeSpans` into runs, at each silence of `gapUs` or more and where `annotations` require it.
 * Both lists must be sorted. The result is sorted, contains each active time once, and has a run for each annotation.
 */
export function splitRuns(
  activeSpans: readonly Span[],
  annotations: readonly RunAnnotation[],
  gapUs: number,
): VehicleRun[] {
  const runs: VehicleRun[] = [];
  let annotationIndex = 0;
  const getNextStartUs = (): number => annotations[annotationIndex]?.startUs ?? Number.POSITIVE_INFINITY;
  const addAnnotatedRuns = (untilUs: number): void => {
    while (annotationIndex < annotations.length && getNextStartUs() <= untilUs) {
      const annotation = annotations[annotationIndex++]!;
      const { startUs, endUs } = annotation;
      runs.push({ startUs, fromUs: startUs, toUs: endUs, hasSamples: false, annotation });
    }
  };
  for (const span of activeSpans) {
    for (let { fromUs } = span; fromUs < span.toUs;) {
      addAnnotatedRuns(fromUs);
      const previous = runs.at(-1);
      // The replica that stored the next annotation may have received this first sample in the following second.
      if (!previous || fromUs >= getRunLimitUs(previous, gapUs)) addAnnotatedRuns(fromUs + MAX_REPLICA_SKEW_US);
      let run = runs.at(-1);
      if (!run || fromUs >= getRunLimitUs(run, gapUs)) {
        run = { startUs: floorToSecond(fromUs), fromUs, toUs: fromUs, hasSamples: false };
        runs.push(run);
      }
      if (!run.hasSamples) Object.assign(run, { fromUs, hasSamples: true });
      const finalEndUs = run.annotation?.isFinal ? run.annotation.endUs : Number.POSITIVE_INFINITY;
      run.toUs = Math.min(span.toUs, getNextStartUs(), finalEndUs);
      fromUs = run.toUs;
    }
  }
  addAnnotatedRuns(Number.POSITIVE_INFINITY);
  return runs;
}
