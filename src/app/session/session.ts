import { createStore } from 'zustand/vanilla';
import { createId } from '../../util/random-id';
import type { EntryStore } from '../storage/entries';
import { Emitter } from '../ui/emitter';
import { type AnalysisRunner, createAnalysisStore } from './analysis';
import type { DataSource } from './data-source';
import { PersistedStateRegistry } from './persisted-state';
import { SubscriptionRegistry } from './subscription-registry';
import { createTelemetryStore, mergeBatch, type SeriesBatch, type TelemetryStore } from './telemetry';
import type { VehicleSelection } from './vehicle-selection';
import { createView, type Marker, type View } from './view';

/** A data set with its own time axis: the samples from a server, or those of a log. */
export class Session<Source extends DataSource = DataSource> {
  readonly id = createId();
  readonly telemetry: TelemetryStore = createTelemetryStore();
  readonly vehicleSelection = createStore<VehicleSelection>(() => ({ vehicles: [], selected: undefined }));
  readonly subscriptions = new SubscriptionRegistry();
  readonly analysis = createAnalysisStore();
  /** Feature state that is stored with a recording of this session, and restored from it. */
  readonly persistedState = new PersistedStateRegistry();
  /** Fires after each merge, also in a hidden page. A batch may contain samples that the store already had. */
  readonly batches = new Emitter<SeriesBatch>();
  /**
   * Fires several times a second while the source is live, and otherwise when it has loaded something. Unlike a timer,
   * it is not throttled in a hidden page.
   */
  readonly ticks = new Emitter<void>();
  readonly view: View;
  readonly source: Source;
  /** The edits of the view's markers, once `persistMarkers` has been called. */
  markerEdits: EntryStore<Marker> | undefined;
  private runner: AnalysisRunner | undefined;
  private readonly closeController = new AbortController();

  constructor(windowUs: number, createSource: (session: Session) => Source) {
    this.view = createView(
      windowUs,
      () => this.source.nowUs(),
      () => this.source.axisEndUs,
    );
    this.source = createSource(this);
  }

  /** Undefined until the analysis code, which loads on demand, is needed. */
  get analysisRunner(): AnalysisRunner | undefined {
    return this.runner;
  }

  /** Aborted when the session is closed. */
  get closeSignal(): AbortSignal {
    return this.closeController.signal;
  }

  /** Creates the session's runner, unless it has one or is closed. */
  startAnalysis(createRunner: () => AnalysisRunner): void {
    if (!this.closeSignal.aborted) this.runner ??= createRunner();
  }

  merge(batch: SeriesBatch): void {
    mergeBatch(this.telemetry, batch);
    this.batches.emit(batch);
  }

  close(): void {
    this.closeController.abort();
  }
}
