import { BellRing, Volume2, VolumeOff } from 'lucide-react';
import { useStore } from 'zustand';
import type { AlarmSummary } from '../../../analysis/results';
import { useAnalysisResults } from '../../analysis-runner/use-analysis-results';
import { useCommands } from '../../commands/use-commands';
import { useStyleResolver } from '../../rendering/traces/signal-styles';
import { useActiveSession, useLiveSession } from '../../session/session-manager';
import type { VehicleData } from '../../session/telemetry';
import { useDialogs } from '../../ui/dialog-store';
import { useIsKiosk } from '../../ui/display-store';
import { formatTimeOfDay } from '../../ui/format';
import { IconButton } from '../../ui/icon-button';
import { useIsScreenSize } from '../../ui/screen-size';
import { formatPeak, useShowAlarmEvent } from './alarm-events';
import { AlarmLogDialog } from './lazy-alarm-log-dialog';
import { RulesDialog } from './lazy-rules-dialog';
import { LogAlarmStatus } from './log-status';
import { compareByUrgency, SeverityIcon } from './severity';
import { describeLag, describeUncheckedRules, isAlarmLogIncomplete } from './status-text';
import { useSound } from './use-sound';

const MAX_SUMMARIES = 3;
const REDUCED_MAX_SUMMARIES = 2;
const SOUND_LABELS = { off: 'Click to enable sound', muted: 'Muted', on: 'Mute' };

/** Describes an alarm that is no longer active, or whose data arrived late. Returns an empty string for any other. */
function describeState({ state, events }: AlarmSummary, { clock }: VehicleData): string {
  const endUs = events.reduce(
    (latestUs, event) => Math.max(latestUs, event.endUs ?? event.startUs),
    events[0]!.startUs,
  );
  const stateText = { active: '', unknown: 'no data since', ended: `Ended ${formatTimeOfDay(endUs + clock.offsetUs)}` }[
    state
  ];
  return [stateText, events.some(({ isLate }) => isLate) && 'data arrived late'].filter(Boolean).join(', ');
}

interface AlarmSummaryButtonProps {
  summary: AlarmSummary;
  vehicle: VehicleData;
  showsVehicle: boolean;
}

function AlarmSummaryButton({ summary, vehicle, showsVehicle }: AlarmSummaryButtonProps) {
  const live = useLiveSession();
  const showAlarmEvent = useShowAlarmEvent(live);
  const { name, severity, isAcknowledged, events, worstEvent: event, isTruncated } = summary;
  const otherSignalCount = new Set(events.map(({ signal }) => signal)).size - 1;
  const hasRepeated = isTruncated || events.length > otherSignalCount + 1;
  const resolveStyle = useStyleResolver();
  const peakSignal = live.analysis.getState().results.get(vehicle.id)?.analysis.getPeakSignal(event) ?? event.signal;
  const peak = formatPeak(event, peakSignal, vehicle, resolveStyle);
  const { label, bits } = resolveStyle(vehicle.id, event.signal);
  const details = [
    describeState(summary, vehicle),
    isAcknowledged && 'acknowledged',
    peak && (bits ? peak : `peak ${peak}`),
    hasRepeated && `${isTruncated ? 'over ' : ''}${events.length} times`,
    otherSignalCount > 0 ? `${label} and ${otherSignalCount} more` : label,
    `from ${formatTimeOfDay(event.startUs + vehicle.clock.offsetUs)}`,
  ];
  return (
    <button
      type="button"
      className="alarm-summary"
      title="Show this moment"
      data-severity={severity}
      data-acknowledged={isAcknowledged}
      onClick={() => showAlarmEvent(vehicle, event)}
    >
      <SeverityIcon severity={severity} />
      <strong>{showsVehicle ? `${vehicle.id} · ${name}` : name}</strong>
      <span>{details.filter(Boolean).join(' · ')}</span>
    </button>
  );
}

/** Shows the live session's alarms, whichever page or log is on screen, and the number of alarms in that log. */
export default function AlarmBanner() {
  const live = useLiveSession();
  const isLogOpen = useActiveSession() !== live;
  const dialogs = useDialogs();
  const vehicleResults = useAnalysisResults('all', live);
  const vehicleIds = useStore(live.vehicleSelection, ({ vehicles }) => vehicles);
  const isKiosk = useIsKiosk();
  const isMediumScreen = useIsScreenSize('medium');
  const maxSummaries = isKiosk || isMediumScreen ? REDUCED_MAX_SUMMARIES : MAX_SUMMARIES;
  const sound = useSound();
  const summaries = vehicleResults
    .flatMap(({ vehicle, alarmSummaries }) => alarmSummaries.map((summary) => ({ vehicle, summary })))
    .sort((a, b) => compareByUrgency(a.summary, b.summary));
  const unacknowledged = summaries.filter(({ summary }) => !summary.isAcknowledged);
  const uncheckedWarning = [describeLag(vehicleResults), describeUncheckedRules(vehicleResults, vehicleIds)]
    .filter(Boolean)
    .join(' · ');
  const getIdleText = () => {
    if (vehicleIds.length === 0) return isLogOpen ? '' : 'No car to check';
    if (isAlarmLogIncomplete(vehicleResults)) return 'Alarms are behind: checking earlier data';
    return isLogOpen ? 'No live alarms' : 'No alarms';
  };
  const idleText = summaries.length === 0 && !uncheckedWarning && getIdleText();
  const openAlarmLog = () => dialogs.open(<AlarmLogDialog />);
  const openLiveAlarmLog = () => dialogs.open(<AlarmLogDialog session={live} />);
  // Acknowledges only the rendered events. An event that started after the last render stays unacknowledged.
  const acknowledgeAlarms = () => {
    for (const { vehicle, alarmSummaries } of vehicleResults)
      live.analysisRunner?.acknowledge(
        vehicle,
        alarmSummaries.flatMap(({ events }) => events.map(({ id }) => id)),
      );
    live.analysisRunner?.publishResults();
  };
  const soundLabel = sound.state === 'on' ? 'Mute the alarms' : 'Sound the alarms';
  useCommands([
    { id: 'acknowledge', label: 'Acknowledge the alarms', group: 'Alarms', keys: ['a'], run: acknowledgeAlarms },
    { id: 'mute', label: soundLabel, group: 'Alarms', run: sound.toggle },
  ]);
  return (
    <>
      <div className="alarm-summaries">
        {summaries.slice(0, maxSummaries).map(({ vehicle, summary }) => (
          <AlarmSummaryButton
            key={`${vehicle.id} ${summary.ruleId} ${summary.severity}`}
            summary={summary}
            vehicle={vehicle}
            showsVehicle={vehicleIds.length > 1}
          />
        ))}
        {idleText && <span className="alarm-status">{idleText}</span>}
        {uncheckedWarning && (
          <button type="button" className="alarm-status" data-warning onClick={() => dialogs.open(<RulesDialog />)}>
            {uncheckedWarning}
          </button>
        )}
        {isLogOpen && <LogAlarmStatus onClick={openAlarmLog} />}
      </div>
      <span className="visually-hidden" aria-live="assertive">
        {unacknowledged.map(({ summary }) => `Alarm: ${summary.name}.`).join(' ')}
      </span>
      {summaries.length > maxSummaries && (
        <button type="button" className="button alarm-more" onClick={openLiveAlarmLog}>
          {summaries.length - maxSummaries} more
        </button>
      )}
      {unacknowledged.length > 0 && (
        <button type="button" className="button" title="Acknowledge (A)" onClick={acknowledgeAlarms}>
          Acknowledge
        </button>
      )}
      <button
        type="button"
        className="button quiet alarm-sound"
        data-state={sound.state}
        title={soundLabel}
        onClick={sound.toggle}
      >
        {sound.state === 'on' ? <Volume2 aria-hidden /> : <VolumeOff aria-hidden />}
        {SOUND_LABELS[sound.state]}
      </button>
      <IconButton icon={BellRing} label="Alarm log" onClick={openAlarmLog} />
    </>
  );
}
