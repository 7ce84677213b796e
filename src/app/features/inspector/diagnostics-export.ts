import type { Series } from '../../../series/series';
import type { Session } from '../../session/session';
import type { LiveSource } from '../../sources/live/live-source';
import { toStoredClockSegment, toStoredCoverage } from '../../storage/stored-telemetry';
import {
  type ExportedClock,
  type ExportedDiagnostics,
  toExportedFault,
  toExportedRequest,
  toExportedStatus,
  toExportedTotals,
} from './export-format';
import type { InspectorStore } from './inspector-store';

function toTimeValuePairs(series: Series): [ingestUs: number, value: number][] {
  const { timeUs, values } = series.slice();
  return Array.from(timeUs, (atUs, index) => [atUs, Math.round(values[index]! * 1000) / 1000]);
}

/** Serializes the inspector's data as JSON. The file is meant to be shared, so the token is redacted. */
export async function createDiagnosticsJson(
  live: Session,
  source: LiveSource,
  inspector: InspectorStore,
): Promise<string> {
  const { token } = source;
  const entries = await source.client.getRequestLog();
  const { connection, coverage, vehicles } = live.telemetry.getState();
  const { isReplayEnabled, fault, totals } = inspector.store.getState();
  const { lagMs, samplesPerSecond, kilobytesPerSecond } = inspector.rates;
  const diagnostics: ExportedDiagnostics = {
    format: 'pitwall-link-account',
    version: 1,
    server: source.name,
    nowUs: source.nowUs(),
    link: toExportedStatus(connection),
    replay: isReplayEnabled,
    fault: fault && toExportedFault(fault),
    totals: totals && toExportedTotals(totals),
    entries: entries.map(toExportedRequest),
    coverage: toStoredCoverage(coverage),
    clocks: [...vehicles.values()].map(
      ({ id, clock }): ExportedClock => ({ vehicle: id, runs: clock.segments.map(toStoredClockSegment) }),
    ),
    rates: {
      lagMs: toTimeValuePairs(lagMs),
      samplesPerSecond: toTimeValuePairs(samplesPerSecond),
      kilobytesPerSecond: toTimeValuePairs(kilobytesPerSecond),
    },
  };
  // A server may include the token in a rejection, and a browser includes a WebSocket's URL in its errors.
  const redactToken = (key: string, value: unknown) =>
    token && key === 'detail' && typeof value === 'string'
      ? value.replaceAll(token, '[token]').replaceAll(encodeURIComponent(token), '[token]')
      : value;
  return JSON.stringify(diagnostics, redactToken);
}
