import type { ParseDiagnostic } from '../../../logs/types';
import { computeRateHz } from '../../../series/sample-interval';
import type { Span } from '../../../time/span';
import type { RunDescription } from '../../session/data-source';
import type { Session } from '../../session/session';
import { getLoadedSpan, iterateAllSeries, type SignalCatalogue, type TelemetryState } from '../../session/telemetry';
import { MAX_ZOOM_US } from '../../session/view';
import { PlaybackSource } from '../shared/playback-source';

/**
 * Returns up to `MAX_ZOOM_US` around the median sample of the longest signal, which one outlying timestamp cannot
 * shift.
 */
function getDensestSpan(state: TelemetryState): Span {
  const { vehicle, series } = [...iterateAllSeries(state)].reduce((a, b) =>
    b.series.length > a.series.length ? b : a,
  );
  const middleUs = series.timeUs[series.length >> 1]!;
  const { timeUs } = series.slice({ fromUs: middleUs - MAX_ZOOM_US / 2, toUs: middleUs + MAX_ZOOM_US / 2 });
  return { fromUs: timeUs[0]! + vehicle.clock.offsetUs, toUs: timeUs.at(-1)! + vehicle.clock.offsetUs + 1 };
}

/** The data source of an opened log, whose samples are all loaded at the start. */
export class LogSource extends PlaybackSource {
  readonly noun = 'log';
  details: RunDescription = {};
  storageKey: string | undefined;

  constructor(
    session: Session,
    name: string,
    readonly diagnostics: readonly ParseDiagnostic[],
    nowMs?: () => number,
  ) {
    super(session, name, nowMs);
  }

  /** Call it once the samples are in the store. */
  initializeSpan(): void {
    this.span = getLoadedSpan(this.session.telemetry.getState()) ?? this.span;
    this.showFullSpan();
  }

  showFullSpan(): void {
    const { view, telemetry } = this.session;
    const isTooLong = this.axisEndUs - this.span.fromUs > MAX_ZOOM_US;
    view.showSpan(isTooLong ? getDensestSpan(telemetry.getState()) : this.axisSpan);
  }

  async refreshCatalogue(): Promise<void> {
    const { telemetry } = this.session;
    const fetchedAtUs = this.nowUs();
    const catalogues = new Map<string, SignalCatalogue>();
    for (const { id, clock, signals } of telemetry.getState().vehicles.values()) {
      const entries = Array.from(signals, ([name, series]) => {
        const index = series.findIndexAtOrBefore(fetchedAtUs - clock.offsetUs);
        const ageUs = fetchedAtUs - clock.offsetUs - (series.timeUs[index] ?? Number.NEGATIVE_INFINITY);
        return { name, value: series.values[index] ?? Number.NaN, rateHz: computeRateHz(series), ageUs };
      });
      catalogues.set(id, { signals: entries.filter(({ ageUs }) => Number.isFinite(ageUs)), fetchedAtUs });
    }
    telemetry.setState({ catalogues });
  }
}
