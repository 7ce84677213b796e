/** Merges the page's own alarm events with the relay's log. */
import { getEventLevelId, getRuleId } from '../../analysis/alarms/rule-levels';
import type { AlarmEvent } from '../../analysis/results';
import { ALARM_TIME_TOLERANCE_US, getAlarmKey, type LoggedAlarm } from '../../protocol/alarms';
import type { AnalysisResults } from './analysis';
import { createVehicleData, type VehicleData } from './telemetry';

interface AlarmLogRow {
  vehicle: VehicleData;
  event: AlarmEvent;
  /** The event's start on the shared axis. */
  atUs: number;
}

/** The relay's times are on the shared axis, and the page may have no sample of the vehicle, so the row's offset is 0. */
function createRelayRow({
  vehicle,
  levelId,
  endUs,
  peak = Number.NaN,
  acknowledgement,
  ...fields
}: LoggedAlarm): AlarmLogRow {
  return {
    vehicle: createVehicleData(vehicle),
    event: { ...fields, ruleId: getRuleId(levelId), endUs, peak, isAcknowledged: acknowledgement !== undefined },
    atUs: fields.startUs,
  };
}

function isOverlapping({ vehicle, event, atUs }: AlarmLogRow, alarm: LoggedAlarm): boolean {
  const endUs = (event.endUs ?? Number.POSITIVE_INFINITY) + vehicle.clock.offsetUs;
  return Math.max(alarm.startUs - endUs, atUs - (alarm.endUs ?? Number.POSITIVE_INFINITY)) <= ALARM_TIME_TOLERANCE_US;
}

/** Returns the rows, newest first. Where both have an alarm, the page's is listed, unless the page lacks its start. */
export function listAlarmRows(results: readonly AnalysisResults[], relayAlarms: readonly LoggedAlarm[]): AlarmLogRow[] {
  const rows = new Set<AlarmLogRow>(
    results.flatMap(({ vehicle, analysis }) =>
      analysis.getAlarmEvents().map((event) => ({ vehicle, event, atUs: event.startUs + vehicle.clock.offsetUs })),
    ),
  );
  const pageRowsByKey = Map.groupBy(relayAlarms.length > 0 ? rows : [], ({ vehicle, event }) =>
    getAlarmKey({ vehicle: vehicle.id, levelId: getEventLevelId(event), signal: event.signal }),
  );
  for (const alarm of relayAlarms) {
    const matches = pageRowsByKey.get(getAlarmKey(alarm))?.filter((row) => isOverlapping(row, alarm)) ?? [];
    if (matches.some(({ atUs }) => atUs <= alarm.startUs + ALARM_TIME_TOLERANCE_US)) continue;
    // `getAlarmEvents` is newest first, so this is the row that continues the relay's alarm.
    const continuation = matches.at(-1);
    if (continuation && continuation.atUs < (alarm.endUs ?? Number.POSITIVE_INFINITY)) rows.delete(continuation);
    rows.add(createRelayRow(alarm));
  }
  return [...rows].sort((a, b) => b.atUs - a.atUs);
}
