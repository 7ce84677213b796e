/**
 * A rule's critical level is evaluated as a rule of its own, with its own log and acknowledgements. An acknowledged
 * warning therefore alerts again when it becomes critical.
 */
import type { AlarmRule } from '../definitions';
import type { AlarmEvent } from '../results';

/** Part of the stored `ruleId` of a critical level's log and acknowledgements, so it must not change. */
const CRITICAL_ID_SUFFIX = '\ncritical';

export const getCriticalLevelId = (ruleId: string): string => ruleId + CRITICAL_ID_SUFFIX;

/** Returns the id of the rule that the level `levelId` belongs to. */
export function getRuleId(levelId: string): string {
  return levelId.endsWith(CRITICAL_ID_SUFFIX) ? levelId.slice(0, -CRITICAL_ID_SUFFIX.length) : levelId;
}

/** Returns the id of the level that raised an event. An event's id starts with a JSON array whose first item is that id. */
export function getEventLevelId({ id, ruleId }: AlarmEvent): string {
  const criticalLevelId = getCriticalLevelId(ruleId);
  return id.startsWith(`[${JSON.stringify(criticalLevelId)}`) ? criticalLevelId : ruleId;
}

/** Returns `rule`, followed by its critical level if it has one. */
export function expandRuleLevels(rule: AlarmRule): AlarmRule[] {
  if (rule.kind === 'no-data') return [rule];
  const { above, below } = rule.critical ?? {};
  if ((above ?? below) === undefined) return [rule];
  return [rule, { ...rule, id: getCriticalLevelId(rule.id), severity: 'critical', above, below, critical: undefined }];
}
