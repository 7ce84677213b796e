import type { Run } from '../../../protocol/history';
import { createColumns } from '../../../series/columns';
import type { Span } from '../../../time/span';
import type { RunDescription } from '../../session/data-source';
import { SAMPLE_BUDGET } from '../../session/retention';
import { Session } from '../../session/session';
import { MAX_ZOOM_US } from '../../session/view';
import type { JobControl } from '../../ui/job';
import { PlaybackSource } from '../shared/playback-source';
import type { Archive, RangeContents } from './archive';
import { type ChunkReader, type LoadState, RangeLoader } from './range-loader';
import { RangeSignal } from './range-signal';

export interface HistorySessionOptions {
  name: string;
  vehicles: readonly string[];
  range: Span;
  /** The run whose range it is, if any. */
  run?: Run | undefined;
  /** See `DataSource.continuesLive`. Such a session loads only the span around its view. */
  continuesLive?: boolean;
  windowUs: number;
  archive: Archive;
  createReader(closeSignal: AbortSignal): ChunkReader;
  sampleBudget?: number;
}

/** The data source of a run, or of any range that a server has stored. It fetches each signal when first needed. */
export class HistoryDataSource extends PlaybackSource {
  readonly noun: string;
  readonly continuesLive: boolean;
  readonly run: Run | undefined;
  readonly loader: RangeLoader;

  constructor(session: Session, options: HistorySessionOptions, contents: ReadonlyMap<string, RangeContents>) {
    super(session, options.name);
    const { range, run, archive, continuesLive = false, sampleBudget = SAMPLE_BUDGET } = options;
    this.span = range;
    this.run = run;
    this.continuesLive = continuesLive;
    this.noun = run ? 'run' : continuesLive ? 'history' : 'range';
    const signals = [...contents].flatMap(([vehicle, { signals }]) => {
      // Every signal has a series from the start, so that wildcards and lap settings resolve before anything loads.
      const emptySignals = signals.map(({ name }) => ({ name, columns: createColumns([], []) }));
      session.merge({ vehicle, clock: { offsetUs: 0, segments: [] }, signals: emptySignals });
      const seriesByName = session.telemetry.getState().vehicles.get(vehicle)?.signals;
      return signals.map(
        ({ name, sampleCount }) => new RangeSignal(vehicle, name, seriesByName!.get(name)!, range, sampleCount),
      );
    });
    const reader = options.createReader(session.closeSignal);
    this.loader = new RangeLoader(session, {
      range,
      signals,
      archive,
      reader,
      isViewOnly: continuesLive,
      sampleBudget,
    });
  }

  get details(): RunDescription | undefined {
    return (
      this.run && {
        driver: this.run.driver,
        venue: this.run.venue,
        setupNotes: this.run.setupNotes,
        comment: this.run.comment,
      }
    );
  }

  get analysisInputState(): LoadState['analysisInputState'] {
    return this.loader.state.getState().analysisInputState;
  }

  loadSamples(isSelected: (name: string) => boolean, span: Span, control: JobControl): Promise<void> {
    return this.loader.loadSamples(isSelected, span, control);
  }

  setSampleBudget(sampleCount: number): void {
    this.loader.setSampleBudget(sampleCount);
  }

  showFullSpan(): void {
    const { fromUs, toUs } = this.axisSpan;
    this.session.view.showSpan({ fromUs, toUs: Math.min(toUs, fromUs + MAX_ZOOM_US) });
  }

  /** Every signal is already in the store. */
  async refreshCatalogue(): Promise<void> {}
}

/**
 * Creates a session that shares nothing with any other. It loads whatever is declared to its `subscriptions`, whether
 * or not it is on screen, until it is closed.
 */
export async function createHistorySession(
  options: HistorySessionOptions,
  signal: AbortSignal,
): Promise<Session<HistoryDataSource>> {
  const { vehicles, range, archive, windowUs } = options;
  const contents = new Map<string, RangeContents>();
  for (const vehicle of vehicles) {
    const vehicleContents = await archive.describeRange(vehicle, range, signal);
    if (vehicleContents.signals.length > 0) contents.set(vehicle, vehicleContents);
  }
  if (contents.size === 0) throw new Error('the server has no samples in that range');
  const session = new Session(windowUs, (created) => new HistoryDataSource(created, options, contents));
  const descriptions = new Map(
    [...contents].flatMap(([id, { description }]) => (description ? [[id, description] as const] : [])),
  );
  session.telemetry.setState({ descriptions, hasCatalogue: true });
  session.vehicleSelection.setState({ vehicles: [...contents.keys()] });
  session.source.showFullSpan();
  session.source.loader.start();
  return session;
}
