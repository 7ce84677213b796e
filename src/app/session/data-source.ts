import type { Span } from '../../time/span';
import type { JobControl } from '../ui/job';

export type RunDescription = Partial<
  Record<'driver' | 'vehicle' | 'venue' | 'session' | 'date' | 'setupNotes' | 'comment', string>
>;

/** Supplies a session's samples and clock. It reads what to fetch from the session's `SubscriptionRegistry`. */
export interface DataSource {
  /** True if samples keep arriving and the time axis ends at the present. False for a fixed range. */
  readonly isLive: boolean;
  /** Identifies the source to the user: a server's address or a log's file name. */
  readonly name: string;
  /** The token that requests to a live source's server need. */
  readonly token?: string | undefined;
  /** Identifies a log's data, so that what the user adds to it can be stored and found when it is opened again. */
  readonly storageKey?: string;
  /** What is known about the run, such as its driver. A run on a server has `setupNotes`, and a log may have `date`. */
  readonly details?: RunDescription | undefined;
  /** True while earlier samples are being restored from a recording. */
  readonly isRestoring?: boolean;
  /** What the user calls a source that is not live. Default: `log`. */
  readonly noun?: string;
  /** True if the view scrolled back to this source from the live one, to which `goLive` returns. */
  readonly continuesLive?: boolean;
  /** Whether the inputs of math channels, alarms and laps are still loading, or load only near the view. */
  readonly analysisInputState?: 'loading' | 'partial' | 'complete';
  /** How long the samples that the source has received wait before they reach the store. */
  getQueueDelayUs?(): number;
  /** The live edge, or a log's playback position, on the shared axis. It is 0 while unknown. */
  nowUs(): number;
  /** The range of the shared axis that the source can supply. For a live source, it ends at `nowUs()`. */
  getAvailableRange(): Span;
  /** Where the view and playback end: with the available range, or a longer compared run. Undefined if live. */
  readonly axisEndUs?: number;
  /** Extends the axis to `endUs` if that is after the available range. 0 ends the extension. Undefined if live. */
  setOverlayEnd?(endUs: number): void;
  /**
   * Loads the raw samples of the selected signals in `span`, and retains them until `control.signal` is aborted. It rejects if they
   * exceed the sample budget. Defined only by a source that loads a fixed range on demand.
   */
  loadSamples?(isSelected: (name: string) => boolean, span: Span, control: JobControl): Promise<void>;
  /** Limits how many samples the session holds. Defined only by a source that can fetch samples again. */
  setSampleBudget?(sampleCount: number): void;
  /** Updates the signal catalogue of `vehicleIds` in the telemetry store. */
  refreshCatalogue(vehicleIds: readonly string[]): Promise<void>;
}
