import type { ClockState } from './car-clock';

/** Returns `clock` as it reads after the ingest clock has stepped by `deltaUs`. Vehicle time is unaffected. */
export function shiftClockState(clock: ClockState, deltaUs: number): ClockState {
  if (deltaUs === 0) return clock;
  return {
    ...clock,
    offsetUs: clock.offsetUs + deltaUs,
    segments: clock.segments.map((segment) => ({
      ...segment,
      delayUs: segment.delayUs + deltaUs,
      firstIngestUs: segment.firstIngestUs + deltaUs,
      lastIngestUs: segment.lastIngestUs + deltaUs,
    })),
  };
}
