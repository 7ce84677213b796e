import { getEventLevelId } from '../../../analysis/alarms/rule-levels';
import type { AlarmAcknowledgement, AlarmEvent } from '../../../analysis/results';
import { toAction } from '../../analysis-runner/analysis-edits';
import type { VehicleData } from '../../session/telemetry';
import { useTeamEntries } from '../../storage/use-team';
import { formatAttribution } from '../../ui/format-author';

type TeamAcknowledgement = AlarmAcknowledgement & { kind: 'acknowledgement'; vehicle: string; offsetUs: number };

/** Names the team member who acknowledged `event` first, if any did. */
export function AcknowledgedBy({
  vehicle,
  event,
  isLive,
}: {
  vehicle: VehicleData;
  event: AlarmEvent;
  isLive: boolean;
}) {
  const entries = useTeamEntries('acknowledgements');
  // The analysis of a run from history does not have the live cars' acknowledgements.
  if (isLive && !event.isAcknowledged) return null;
  const levelId = getEventLevelId(event);
  const isInEvent = (atUs: number) => atUs >= event.startUs && atUs <= (event.endUs ?? atUs);
  const matches = [...entries.values()].filter((entry) => {
    const edit = entry.value as TeamAcknowledgement | null;
    if (edit?.vehicle !== vehicle.id || edit.ruleId !== levelId || edit.signal !== event.signal) return false;
    const action = toAction(edit, vehicle);
    return action?.kind === 'acknowledgement' && action.timesUs.some(isInEvent);
  });
  const [first] = matches.sort((a, b) => a.atMs - b.atMs);
  return first && <small> Acknowledged by {formatAttribution(first)}</small>;
}
