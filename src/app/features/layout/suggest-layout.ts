/** Regenerates the default layout as signals are discovered, until the user has a layout of their own. */

import { compilePatterns, isGlob } from '../../../protocol/glob';
import { createErrorLogger } from '../../../util/errors';
import { getLogLapSettings } from '../../analysis-runner/config';
import { getKnownSignals } from '../../session/known-signals';
import { hasLapMarks } from '../../session/lap-marks';
import type { Session } from '../../session/session';
import { sleep } from '../../ui/sleep';
import { createCharts, createDefaultLayout } from '../../workspace/default-page';
import { createLayout, withPanels } from '../../workspace/edits';
import type { Layout } from '../../workspace/schema';
import type { KnownSignal } from '../../workspace/signal-categories';
import type { Workspace } from '../../workspace/workspace';
import { appendLayout, showFirstAppendedPage } from './import-layout';
import type { LayoutPersistence } from './persistence';

/** The minimum time between regenerations, so signals that arrive one by one do not keep rearranging the page. */
const REGENERATE_INTERVAL_MS = 300;
/**
 * Slow signals may be missing from the first catalogue. Listing signals on Mapache streams all of them, so it is
 * repeated only twice.
 */
const CATALOGUE_REFETCH_DELAYS_MS = [2_000, 10_000];

const logCatalogueError = createErrorLogger('list the signals for the default layout');

function isDemo({ telemetry, vehicleSelection }: Session): boolean {
  return vehicleSelection
    .getState()
    .vehicles.some((id) => telemetry.getState().descriptions.get(id)?.layout === 'demo');
}

/** Calls `onChange` with every signal seen so far for the followed vehicles, whenever that set changes. */
function watchSignals(
  session: Session,
  persistence: LayoutPersistence,
  onChange: (signals: KnownSignal[]) => void,
): void {
  const { telemetry, vehicleSelection } = session;
  const signalsByName = new Map<string, KnownSignal>();
  let lastSummary = '';
  let lastChangeMs = Number.NEGATIVE_INFINITY;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const checkSignals = () => {
    timer = undefined;
    if (!persistence.acceptsSuggestions()) return void unsubscribers.map((unsubscribe) => unsubscribe());
    for (const signal of getKnownSignals(session)) signalsByName.set(signal.name, signal);
    const summary = JSON.stringify([[...signalsByName.values()], isDemo(session), hasLapMarks(session)]);
    if (summary === lastSummary) return;
    lastSummary = summary;
    if (signalsByName.size > 0) lastChangeMs = performance.now();
    onChange([...signalsByName.values()]);
  };
  const scheduleCheck = () =>
    (timer ??= setTimeout(checkSignals, lastChangeMs + REGENERATE_INTERVAL_MS - performance.now()));
  const unsubscribers = [
    vehicleSelection.subscribe(scheduleCheck),
    telemetry.subscribe(
      (state, previous) =>
        (state.vehicles === previous.vehicles &&
          state.catalogues === previous.catalogues &&
          state.descriptions === previous.descriptions) ||
        scheduleCheck(),
    ),
  ];
  checkSignals();
}

async function discoverSignals(session: Session, persistence: LayoutPersistence): Promise<void> {
  const fetchCatalogue = () =>
    session.source.refreshCatalogue(session.vehicleSelection.getState().vehicles).catch(logCatalogueError);
  const isAwaitingSignals = () => persistence.acceptsSuggestions() && getKnownSignals(session).length === 0;
  await fetchCatalogue();
  // If the server is down or the car is silent, subscribe to `*`, which shows the connection state and receives the
  // first sample.
  if (isAwaitingSignals() && !isDemo(session)) persistence.suggestLayout(createDefaultLayout([]));
  while (isAwaitingSignals()) await sleep(REGENERATE_INTERVAL_MS);
  for (const delayMs of CATALOGUE_REFETCH_DELAYS_MS) {
    await sleep(delayMs);
    if (persistence.acceptsSuggestions()) await fetchCatalogue();
  }
}

/** All tabs must generate the same ids, or their first edits could not be merged. */
function withStableIds(layout: Layout): Layout {
  const pages = layout.pages.map((page, pageIndex) => ({
    ...page,
    id: `demo-${pageIndex}`,
    panels: page.panels.map((panel, index) => ({ ...panel, id: `demo-${pageIndex}-${index}` })),
  }));
  return { ...layout, pages };
}

export function suggestDefaultLayout(session: Session, persistence: LayoutPersistence): void {
  const suggestLayout = async (signals: KnownSignal[]) => {
    if (isDemo(session)) persistence.suggestLayout(withStableIds((await import('./demo-layout')).createDemoLayout()));
    else if (signals.length > 0)
      persistence.suggestLayout(createDefaultLayout(signals, getLogLapSettings(session, createLayout([]))));
  };
  watchSignals(session, persistence, (signals) => void suggestLayout(signals));
  void discoverSignals(session, persistence);
}

/** Fills the only page of `layout` with charts of the signals that match `layout.signals`. */
export function suggestCharts(session: Session, persistence: LayoutPersistence, layout: Layout): void {
  const matches = compilePatterns(layout.signals);
  const namedSignals = layout.signals.filter((entry) => !isGlob(entry)).map((name) => ({ name }));
  watchSignals(session, persistence, (discoveredSignals) => {
    const signals = new Map([...namedSignals, ...discoveredSignals].map((signal) => [signal.name, signal]));
    const charts = createCharts([...signals.values()].filter(({ name }) => matches(name)));
    persistence.suggestLayout({ ...layout, pages: [withPanels(layout.pages[0]!, charts)] });
  });
}

/** Appends the default pages for the followed vehicles to the user's layout. */
export async function addSuggestedPages(session: Session, workspace: Workspace): Promise<void> {
  await session.source.refreshCatalogue(session.vehicleSelection.getState().vehicles).catch(logCatalogueError);
  const suggestedLayout = isDemo(session)
    ? (await import('./demo-layout')).createDemoLayout()
    : createDefaultLayout(getKnownSignals(session));
  workspace.edit((layout) => appendLayout(layout, suggestedLayout));
  showFirstAppendedPage(workspace, suggestedLayout);
}
