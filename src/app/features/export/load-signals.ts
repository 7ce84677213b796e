/** A page loads only the signals that it uses, so an export must first fetch the others. */
import type { RelayHistoryClient } from '../../../client/servers/relay/history-client';
import { escapeSignalName } from '../../../protocol/glob';
import { intersectSpans, type Span } from '../../../time/span';
import { SECOND_US } from '../../../time/units';
import { SAMPLE_BUDGET, SampleBudgetError } from '../../session/retention';
import type { Session } from '../../session/session';
import { getLoadedSpan, iterateAllSeries, type TelemetryState } from '../../session/telemetry';
import type { JobControl } from '../../ui/job';
import { sleep } from '../../ui/sleep';

const SUBSCRIPTION_OWNER_ID = 'export';
const POLL_INTERVAL_MS = 100;

/** Returns the signals that the catalogue lists for `vehicleIds`, and that the page has not loaded. */
export function listUnloadedSignals(
  { vehicles, catalogues }: Pick<TelemetryState, 'vehicles' | 'catalogues'>,
  vehicleIds: readonly string[],
) {
  return vehicleIds.flatMap(
    (id) => catalogues.get(id)?.signals.filter(({ name }) => !vehicles.get(id)?.signals.has(name)) ?? [],
  );
}

/** Returns the part of `span` that an export of `session` covers. */
export function getExportSpan({ telemetry, source }: Session, span: Span): Span | undefined {
  const availableRange = source.getAvailableRange();
  const loadedSpan = source.isLive ? getLoadedSpan(telemetry.getState()) : undefined;
  return intersectSpans(span, { ...availableRange, fromUs: (loadedSpan ?? availableRange).fromUs });
}

/** A relay's disk also has the signals that stopped too long ago to be in its catalogue. */
async function findUnloadedSignals(
  { telemetry, vehicleSelection }: Session,
  span: Span,
  relay: RelayHistoryClient | undefined,
  signal: AbortSignal,
) {
  const signals: { name: string; sampleCount: number }[] = [];
  for (const vehicle of vehicleSelection.getState().vehicles) {
    const state = telemetry.getState();
    const estimates = listUnloadedSignals(state, [vehicle]).map(({ name, rateHz }) => ({
      name,
      sampleCount: ((rateHz || 0) * (span.toUs - span.fromUs)) / SECOND_US,
    }));
    const storedSignals = (await relay?.fetchSignals({ vehicle, ...span }, signal))?.signals ?? [];
    const signalsByName = new Map([...estimates, ...storedSignals].map((entry) => [entry.name, entry]));
    signals.push(...signalsByName.values().filter(({ name }) => !state.vehicles.get(vehicle)?.signals.has(name)));
  }
  return signals;
}

function isBackfillPending({ telemetry, subscriptions }: Session): boolean {
  const { coverage } = telemetry.getState();
  const coveredPatterns = new Set(coverage.flatMap(({ pattern, spans }) => (spans.length > 0 ? pattern : [])));
  return (
    subscriptions.getPatterns().some((pattern) => !coveredPatterns.has(pattern)) ||
    coverage.some(({ spans }) => spans.some(({ kind }) => kind === 'pending'))
  );
}

/**
 * Loads every selected signal that the server has in `span`, and retains it until `control.signal` is aborted. It
 * rejects with a {@link SampleBudgetError} if they would not fit in memory.
 */
export async function loadSignals(
  session: Session,
  isSelected: (name: string) => boolean,
  span: Span,
  relay: RelayHistoryClient | undefined,
  control: JobControl,
): Promise<void> {
  const { source, subscriptions, telemetry } = session;
  const { signal } = control;
  if (!source.isLive) return source.loadSamples?.(isSelected, span, control);
  const range = getExportSpan(session, span);
  if (!range) return;
  const signals = (await findUnloadedSignals(session, range, relay, signal)).filter(({ name }) => isSelected(name));
  if (signals.length === 0) return;
  // Past the budget, the live session would evict the start of the span. It loads everything up to the present.
  const lengthFactor = (source.nowUs() - range.fromUs) / (range.toUs - range.fromUs);
  const loadedCount = iterateAllSeries(telemetry.getState()).reduce((count, { series }) => count + series.length, 0);
  if (signals.reduce((count, { sampleCount }) => count + sampleCount * lengthFactor, loadedCount) > SAMPLE_BUDGET)
    throw new SampleBudgetError();
  signal.throwIfAborted();
  signal.addEventListener('abort', () => subscriptions.declare(SUBSCRIPTION_OWNER_ID, { patterns: [] }));
  subscriptions.declare(SUBSCRIPTION_OWNER_ID, { patterns: signals.map(({ name }) => escapeSignalName(name)) });
  subscriptions.requestRange(range);
  do {
    await sleep(POLL_INTERVAL_MS);
    signal.throwIfAborted();
  } while (isBackfillPending(session));
}
