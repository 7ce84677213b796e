import type { FrameSample } from '../../protocol/columns';

/** A sample that the relay has ingested. All streams share the same object. */
export interface IngestedSample extends FrameSample {
  vehicle: string;
  /**
   * `created_at` in µs, which Mapache's clients use as their cursor. It is on the publisher's clock, so it may be
   * arbitrarily wrong.
   */
  createdUs: number;
  /** The sample as a single-line Mapache row. It is empty if the other fields determine it: see `getRowJson`. */
  json: string;
}
