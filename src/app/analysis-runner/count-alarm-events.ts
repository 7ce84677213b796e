import type { Severity } from '../../analysis/definitions';
import type { Session } from '../session/session';

/** Counts the logged alarms of the rules `ruleIds`, over all vehicles of `session`. `severity` selects one level. */
export function countAlarmEvents({ analysis }: Session, ruleIds: readonly string[], severity?: Severity): number {
  return [...analysis.getState().results.values()]
    .flatMap((results) => results.analysis.getAlarmEvents())
    .filter((event) => ruleIds.includes(event.ruleId) && event.severity === (severity ?? event.severity)).length;
}
