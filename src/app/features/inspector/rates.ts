import type { ConnectionState } from '../../../client/types';
import { Series } from '../../../series/series';
import { MS_US, SECOND_US } from '../../../time/units';
import { MAX_HISTORY_US } from '../../session/retention';
import type { LiveWorkerStatus } from '../../sources/live/live-worker';

/** Short enough that the newest sample is never shown as stale. */
const SAMPLE_INTERVAL_US = 750 * MS_US;
const DISCONNECTED_STATES: ConnectionState[] = ['connecting', 'reconnecting', 'refused'];

/** The connection's lag and data rates on the shared time axis, retained for `MAX_HISTORY_US`. */
export class ConnectionRates {
  /** The peak lag since the previous sample. Not recorded while disconnected. */
  readonly lagMs = new Series();
  readonly samplesPerSecond = new Series();
  readonly kilobytesPerSecond = new Series();
  private previous = { monotonicUs: 0, sampleCount: 0, bytes: 0 };
  private peakLagUs = 0;

  /** Rates are computed from `monotonicUs`, because the ingest clock can step. */
  recordStatus({ connection, totals, ingestNowUs, monotonicUs }: LiveWorkerStatus): void {
    this.peakLagUs = Math.max(this.peakLagUs, ...connection.vehicles.map(({ lagUs }) => lagUs));
    const elapsedUs = monotonicUs - this.previous.monotonicUs;
    if (elapsedUs < SAMPLE_INTERVAL_US || ingestNowUs === undefined) return;
    const appendSample = (series: Series, value: number) => {
      series.remove({ fromUs: Number.NEGATIVE_INFINITY, toUs: ingestNowUs - MAX_HISTORY_US });
      series.remove({ fromUs: ingestNowUs, toUs: Number.POSITIVE_INFINITY });
      series.merge({
        timeUs: Float64Array.of(ingestNowUs),
        values: Float64Array.of(value),
        segmentIds: new Uint16Array(1),
      });
    };
    if (!DISCONNECTED_STATES.includes(connection.state)) appendSample(this.lagMs, this.peakLagUs / MS_US);
    appendSample(this.samplesPerSecond, ((totals.sampleCount - this.previous.sampleCount) * SECOND_US) / elapsedUs);
    appendSample(this.kilobytesPerSecond, (((totals.bytes - this.previous.bytes) / 1000) * SECOND_US) / elapsedUs);
    this.previous = { monotonicUs, sampleCount: totals.sampleCount, bytes: totals.bytes };
    this.peakLagUs = 0;
  }
}
