import { getRequiredPatterns } from '../../../analysis/patterns';
import type { AlarmEvent } from '../../../analysis/results';
import { compilePatterns, escapeSignalName } from '../../../protocol/glob';
import { applyRecordedDefinitions } from '../../session/recorded-definitions';
import type { Session } from '../../session/session';
import { resolvePanelVehicles } from '../../session/vehicle-selection';
import { createPage, createPanel } from '../../workspace/edits';
import type { Layout, Panel } from '../../workspace/schema';
import { getCurrentPage, type Workspace } from '../../workspace/workspace';

const ALARM_PAGE_ID = 'alarm-event';
/** The kinds of panel that have a time axis. */
const CHART_KINDS = ['strip', 'states'];

/** Returns the patterns of the signal of `event`, or of those in its rule's expression. */
function getEventPatterns({ alarms }: Layout, event: AlarmEvent): string[] {
  if (event.signal !== '') return [escapeSignalName(event.signal)];
  const rule = alarms.find(({ id }) => id === event.ruleId);
  return rule ? getRequiredPatterns({ alarms: [{ ...rule, gate: undefined, disabled: undefined }] }) : [];
}

/** Shows `chart` on a temporary page, until the view's highlight changes or `session` closes. */
function showAlarmPage({ view, closeSignal }: Session, workspace: Workspace, chart: Panel): void {
  const removePage = workspace.showTemporaryPage({ ...createPage('Alarm', [chart]), id: ALARM_PAGE_ID });
  const closePage = () => {
    unsubscribe();
    closeSignal.removeEventListener('abort', closePage);
    const { pageId } = workspace.getState();
    removePage();
    if (pageId !== ALARM_PAGE_ID) workspace.setState({ pageId });
  };
  const unsubscribe = view.subscribe(({ highlight }, previous) => highlight === previous.highlight || closePage());
  closeSignal.addEventListener('abort', closePage);
}

/**
 * Reveals a chart that has all the signals of `event`, preferably on the current page. If the layout has none, it shows
 * one on a temporary page.
 */
export function revealAlarmSignals(session: Session, workspace: Workspace, vehicleId: string, event: AlarmEvent): void {
  const state = workspace.getState();
  const patterns = getEventPatterns(
    applyRecordedDefinitions(state.layout, session.analysis.getState().recordedDefinitions),
    event,
  );
  if (patterns.length === 0) return;
  const signalNames = [...(session.telemetry.getState().vehicles.get(vehicleId)?.signals.keys() ?? [])];
  const eventNames = event.signal === '' ? signalNames.filter(compilePatterns(patterns)) : [event.signal];
  const showsEvent = ({ kind, signals, vehicles }: Panel) =>
    CHART_KINDS.includes(kind) &&
    resolvePanelVehicles(vehicles, session.vehicleSelection.getState()).includes(vehicleId) &&
    eventNames.every(compilePatterns(signals));
  const existingChart = [getCurrentPage(state), ...state.layout.pages].flatMap(({ panels }) => panels).find(showsEvent);
  const chart = existingChart ?? createPanel('strip', patterns, { title: event.name, vehicles: [vehicleId] });
  if (!existingChart) showAlarmPage(session, workspace, chart);
  workspace.revealPanel(chart.id);
}
