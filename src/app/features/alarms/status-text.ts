/** Text that says what the alarm rules have not checked. */

import { formatCount } from '../../../logs/diagnostics';
import type { AnalysisResults } from '../../session/analysis';
import { formatTimeOfDay } from '../../ui/format';

/** Returns an empty string unless the rules are over 2 s behind the newest samples of a vehicle. */
export function describeLag(vehicleResults: readonly AnalysisResults[]): string {
  const lagS = Math.max(0, ...vehicleResults.map(({ alarmLag }) => alarmLag.lagS));
  return lagS > 0 ? `Alarms are ${lagS} s behind` : '';
}

/** Whether the alarm log may lack events that it is about to get. */
export function isAlarmLogIncomplete(vehicleResults: readonly AnalysisResults[]): boolean {
  return vehicleResults.some(({ alarmLag }) => alarmLag.isCheckingHistory || alarmLag.lagS > 0);
}

/**
 * Lists the vehicles without data and the rules that cannot be evaluated, so that an empty banner is not read as "no
 * alarms".
 */
export function describeUncheckedRules(
  vehicleResults: readonly AnalysisResults[],
  vehicleIds: readonly string[],
): string {
  const vehiclesWithoutData = vehicleIds.filter((id) => !vehicleResults.some(({ vehicle }) => vehicle.id === id));
  const silenceMessages = vehicleResults.flatMap(({ vehicle: { id, clock }, silentSinceUs }) =>
    silentSinceUs === undefined ? [] : `${id} silent since ${formatTimeOfDay(silentSinceUs + clock.offsetUs)}`,
  );
  const rules = vehicleResults.flatMap(({ silentSinceUs, uncheckedRules }) =>
    silentSinceUs === undefined ? uncheckedRules : [],
  );
  const ruleCount = new Set(rules.map(({ name }) => name)).size;
  return [
    ...silenceMessages,
    vehiclesWithoutData.length > 0 && `No data yet from ${vehiclesWithoutData.join(', ')}`,
    ruleCount === 1 && `${rules[0]!.name} is not being checked: ${rules[0]!.reason}`,
    ruleCount > 1 && `${formatCount(ruleCount, 'rule')} are not being checked`,
  ]
    .filter(Boolean)
    .join(' · ');
}
