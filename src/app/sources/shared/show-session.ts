import { hasLapMarks } from '../../session/lap-marks';
import { applyRecordedDefinitions } from '../../session/recorded-definitions';
import type { Session } from '../../session/session';
import type { OpenMode, SessionManager } from '../../session/session-manager';
import { iterateAllSeries } from '../../session/telemetry';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import { createDefaultPage } from '../../workspace/default-page';
import type { Page } from '../../workspace/schema';
import { createStyleResolver } from '../../workspace/signal-style';
import { getCurrentPage, type Workspace } from '../../workspace/workspace';
import { isPageCompatible } from './page-compatibility';
import { estimatePendingSamples } from './pending-samples';
import { assertCapacity, isFullyLoaded } from './sample-budgets';

/** Returns a page called `name` for the signals of `session`, or undefined if the current page has data in it. */
export function createTemporaryPage(workspace: Workspace, session: Session, name: string): Page | undefined {
  const state = session.telemetry.getState();
  const { recordedDefinitions } = session.analysis.getState();
  const { channels } = applyRecordedDefinitions(workspace.getState().layout, recordedDefinitions);
  if (isPageCompatible(getCurrentPage(workspace.getState()), channels, state)) return undefined;
  const resolveStyle = createStyleResolver([], state.descriptions);
  const signals = new Map<string, { name: string; unit: string }>();
  for (const { vehicle, name } of iterateAllSeries(state))
    signals.set(name, { name, unit: resolveStyle(vehicle.id, name).unit });
  return {
    ...createDefaultPage([...signals.values()], hasLapMarks(session) || recordedDefinitions?.laps !== undefined),
    id: 'log',
    name,
  };
}

interface ShowServices {
  sessions: SessionManager;
  workspace: Workspace;
}

/** Shows a page called `name` if the current one has no data in the main session, until the live session returns. */
export function showCompatiblePage({ sessions, workspace }: ShowServices, name: string): void {
  const session = sessions.active.getState();
  const page = !session.source.isLive && createTemporaryPage(workspace, session, name);
  if (!page) return;
  const replacesPage = workspace.getState().layout.pages.some(({ isTemporary }) => isTemporary);
  const removePage = workspace.showTemporaryPage(page);
  if (replacesPage) return;
  const unsubscribe = sessions.active.subscribe(({ source }) => {
    if (!source.isLive) return;
    unsubscribe();
    removePage();
  });
}

/** Returns about how many samples the math channels of the logs among `sessions` have yet to add. */
function countPendingSamples(workspace: Workspace, sessions: readonly Session[]): number {
  return sessions.filter(isFullyLoaded).reduce((totalCount, log) => {
    const { recordedDefinitions, lapOverride } = log.analysis.getState();
    const layout = applyRecordedDefinitions(workspace.getState().layout, recordedDefinitions);
    const laps = lapOverride?.settings ?? layout.laps;
    const vehicles = log.telemetry.getState().vehicles.values();
    return vehicles.reduce(
      (count, vehicle) => count + estimatePendingSamples(vehicle, layout.channels, laps),
      totalCount,
    );
  }, 0);
}

function replaceMainSession(services: ShowServices, session: Session, pageName: string): void {
  const { sessions } = services;
  const comparedRuns = sessions.compared.getState();
  // This removes the previous session's temporary page, which must not count as the current one.
  if (!sessions.active.getState().source.isLive) sessions.activate(sessions.live);
  sessions.activate(session);
  sessions.compared.setState(comparedRuns, true);
  showCompatiblePage(services, pageName);
}

/**
 * Makes `session` the main one, with a temporary page called `pageName` if the current page has no data in it, or
 * compares it with the main one. If there is no room for it, it is closed and `CapacityError` is thrown.
 */
export function showSession(
  services: ShowServices,
  session: Session,
  pageName: string,
  mode: OpenMode = 'replace',
): void {
  const { sessions, workspace } = services;
  const mainSelection = sessions.active.getState().vehicleSelection.getState();
  const isCompared = mode === 'compare' && mainSelection.vehicles.length > 0;
  session.closeSignal.addEventListener('abort', session.view.pause);
  try {
    const others = sessions.listShown().slice(isCompared ? 0 : 1);
    const pendingCount = others.length > 0 ? countPendingSamples(workspace, [...others, session]) : 0;
    assertCapacity(sessions.live, others, session, pendingCount);
  } catch (error) {
    session.close();
    throw error;
  }
  if (isCompared) {
    session.vehicleSelection.setState({ selected: getSelectedVehicle(mainSelection) });
    sessions.compare(session);
  } else replaceMainSession(services, session, pageName);
}
