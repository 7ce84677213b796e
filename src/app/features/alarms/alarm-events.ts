import type { AlarmEvent } from '../../../analysis/results';
import { useNotifications } from '../../notifications/notification-store';
import { getStateName } from '../../rendering/traces/reading';
import type { Session } from '../../session/session';
import { useSessions } from '../../session/session-manager';
import type { VehicleData } from '../../session/telemetry';
import { formatStatistic, getDecimalPlaces } from '../../ui/format-statistic';
import { toDisplayValue } from '../../workspace/display-units';
import type { StyleResolver } from '../../workspace/signal-style';
import { useWorkspace, type Workspace } from '../../workspace/workspace';
import { revealAlarmSignals } from './reveal-signals';

/** Names the set bits of a fault word. Returns undefined unless `value` is a positive integer. */
function formatSetBits(bitNames: readonly string[], value: number): string | undefined {
  if (!Number.isSafeInteger(value) || value <= 0) return undefined;
  const digits = [...value.toString(2)].reverse();
  return digits.flatMap((digit, index) => (digit === '1' ? bitNames[index] || `bit ${index}` : [])).join(', ');
}

/** Formats the event's peak as a state name, bit names, or a number with its unit. Returns an empty string if there is none. `signal` is the result of `getPeakSignal`. */
export function formatPeak(
  { peak }: AlarmEvent,
  signal: string,
  { id }: VehicleData,
  resolveStyle: StyleResolver,
): string {
  // An expression that is a condition, such as `faults != 0`, has the value 1 while it is true.
  if (Number.isNaN(peak) || (signal === '' && peak === 1)) return '';
  const style = resolveStyle(id, signal);
  const value = signal ? toDisplayValue(style, peak) : peak;
  // The signal's display precision alone could round the peak to a value inside the threshold.
  const decimals = Math.max(style.decimals ?? 0, getDecimalPlaces([value]));
  const label = getStateName(style, peak) ?? (style.bits && formatSetBits(style.bits, peak));
  return label ?? `${formatStatistic(value, decimals)} ${signal && style.unit}`.trim();
}

/** Pauses the view on `event`, shades it, places the cursor at its peak, and shows a chart of its signals. */
function focusAlarmEvent(session: Session, workspace: Workspace, { id, clock }: VehicleData, event: AlarmEvent): void {
  const { view, vehicleSelection } = session;
  const { startUs, endUs = startUs, peak, peakUs } = event;
  const cursorUs = Number.isNaN(peak) ? startUs : peakUs;
  const lastUs = Math.max(endUs, cursorUs);
  const marginUs = Math.max(view.getState().windowUs / 6, (lastUs - startUs) / 4);
  vehicleSelection.setState({ selected: id });
  view.showSpan({ fromUs: startUs + clock.offsetUs - marginUs, toUs: lastUs + clock.offsetUs + marginUs });
  view.placeCursor(cursorUs + clock.offsetUs);
  const toUs = (event.endUs ?? Number.POSITIVE_INFINITY) + clock.offsetUs;
  view.setState({ highlight: { fromUs: startUs + clock.offsetUs, toUs, label: event.name } });
  revealAlarmSignals(session, workspace, id, event);
}

/**
 * Returns a function that shows an event of `session` in the charts. If a log hides the live session, it asks
 * before closing the log, which can be slow to reopen.
 */
export function useShowAlarmEvent(session: Session): (vehicle: VehicleData, event: AlarmEvent) => void {
  const sessions = useSessions();
  const workspace = useWorkspace();
  const notifications = useNotifications();
  return (vehicle, event) => {
    if (session === sessions.live && sessions.active.getState().source.continuesLive) sessions.activate(session);
    if (sessions.active.getState() === session) return focusAlarmEvent(session, workspace, vehicle, event);
    const closeLogAndFocus = () => {
      sessions.activate(session);
      focusAlarmEvent(session, workspace, vehicle, event);
    };
    const text = `“${event.name}” is an alarm of the live car, and a log is on screen.`;
    notifications.show({
      id: 'live-alarm',
      text,
      action: { label: 'Close the log and show it', run: closeLogAndFocus },
    });
    const unsubscribe = sessions.active.subscribe(() => {
      unsubscribe();
      notifications.dismiss('live-alarm');
    });
  };
}
