import { useMemo } from 'react';
import type { AlarmEvent } from '../../../analysis/results';
import { useDefinitions } from '../../analysis-runner/use-definitions';
import { useStyleResolver } from '../../rendering/traces/signal-styles';
import { useDialogs } from '../../ui/dialog-store';
import { AcknowledgedBy } from './acknowledged-by';
import { useShowAlarmEvent } from './alarm-events';
import { RulesDialog } from './lazy-rules-dialog';
import '../../ui/results.css';
import { useAnalysisResults } from '../../analysis-runner/use-analysis-results';
import { listAlarmRows } from '../../session/alarm-log-rows';
import type { Session } from '../../session/session';
import { useRelayAlarms } from '../../sources/live/use-relay-alarms';
import { DASH, formatDuration, formatTimeOfDay } from '../../ui/format';
import { useShowMore } from '../../ui/show-more';
import type { Panel } from '../../workspace/schema';
import { formatPeak } from './alarm-events';
import { SeverityIcon } from './severity';
import { isAlarmLogIncomplete } from './status-text';

const formatFlags = ({ isLate, hasGap }: AlarmEvent) =>
  [isLate && 'late data', hasGap && 'gap'].filter(Boolean).join(' · ');

interface AlarmLogTableProps {
  session: Session;
  vehicles: Panel['vehicles'];
  onNavigate?(): void;
}

/** Lists every alarm event, newest first. Clicking a row shows that event in the charts. */
export function AlarmLogTable({ session, vehicles, onNavigate }: AlarmLogTableProps) {
  const dialogs = useDialogs();
  const showAlarmEvent = useShowAlarmEvent(session);
  const resolveStyle = useStyleResolver();
  const hasRules = useDefinitions(session).alarms.length > 0;
  const vehicleResults = useAnalysisResults(vehicles, session);
  const relayLog = useRelayAlarms(vehicles, session);
  const events = useMemo(() => listAlarmRows(vehicleResults, relayLog?.alarms ?? []), [vehicleResults, relayLog]);
  const hasSeveralVehicles =
    vehicleResults.length > 1 || events.some(({ vehicle }) => vehicle.id !== events[0]!.vehicle.id);
  const warnings = relayLog?.warnings.map((text) => (
    <span key={text} className="warning alarm-log-warning" role="status">
      {text}
    </span>
  ));
  const { rows, showMoreButton } = useShowMore(events);
  if (rows.length === 0) {
    const isChecking =
      !relayLog || isAlarmLogIncomplete(vehicleResults) || (!session.source.isLive && vehicleResults.length === 0);
    const emptyText = isChecking ? 'Checking for alarms.' : 'No alarm has gone off.';
    return (
      <p className="empty">
        {warnings}
        {hasRules ? emptyText : 'There are no alarm rules yet.'}
        <button type="button" className="button" onClick={() => dialogs.open(<RulesDialog />)}>
          Alarm rules
        </button>
      </p>
    );
  }
  return (
    <div className="results-scroller">
      {warnings}
      <table className="results">
        <thead>
          <tr>
            <th className="results-text">Alarm</th>
            <th className="alarm-peak">Peak</th>
            <th>Start</th>
            <th className="alarm-end">End</th>
            <th>Duration</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ vehicle, event, atUs }) => {
            const { id, name, severity, signal, startUs, endUs } = event;
            const results = vehicleResults.find((other) => other.vehicle.id === vehicle.id) ?? vehicleResults[0];
            const peakSignal = results?.analysis.getPeakSignal(event) ?? signal;
            const peakText = formatPeak(event, peakSignal, vehicle, resolveStyle);
            const showEvent = () => {
              showAlarmEvent(vehicle, event);
              onNavigate?.();
            };
            return (
              <tr key={`${vehicle.id} ${id}`} data-severity={severity} onClick={showEvent}>
                <th scope="row" className="results-text alarm-name" title={`${name} ${signal}`}>
                  <button type="button">
                    <SeverityIcon severity={severity} /> <span className="results-flag">{formatFlags(event)}</span>{' '}
                    {hasSeveralVehicles ? `${vehicle.id} · ${name}` : name}{' '}
                    <small>{resolveStyle(vehicle.id, signal).label}</small>
                    <AcknowledgedBy vehicle={vehicle} event={event} isLive={session.source.isLive} />
                  </button>
                </th>
                <td className="alarm-peak" title={peakText}>
                  {peakText || DASH}
                </td>
                <td>{formatTimeOfDay(atUs, 2)}</td>
                <td className="alarm-end">
                  {endUs === undefined ? DASH : formatTimeOfDay(endUs + vehicle.clock.offsetUs, 2)}
                </td>
                <td>{endUs === undefined ? 'ongoing' : formatDuration(endUs - startUs)}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {showMoreButton}
    </div>
  );
}
