import { expandRuleLevels } from '../../../analysis/alarms/rule-levels';
import type { AlarmRule } from '../../../analysis/definitions';
import { computeRuleKey } from '../../../analysis/stored/definition-keys';
import { formatCount } from '../../../logs/diagnostics';
import { countAlarmEvents } from '../../analysis-runner/count-alarm-events';
import { useSessions } from '../../session/session-manager';
import { useDialogGuard } from '../../ui/dialog-guard';

/**
 * Returns a function that calls `save`, after confirmation if replacing `savedRule` with `rule` can remove events from
 * the live cars' alarm log. A log's events are not at risk, since all of its samples stay loaded.
 */
export function useConfirmRuleEdit(): (savedRule: AlarmRule | undefined, rule: AlarmRule, save: () => void) => void {
  const { live } = useSessions();
  const guard = useDialogGuard();
  return (savedRule, rule, save) => {
    if (!savedRule) return save();
    const [savedLevels, levels] = [expandRuleLevels(savedRule), expandRuleLevels(rule)];
    // A level that is removed keeps its log.
    const changedLevels = savedLevels.filter(
      (savedLevel, index) => levels[index] && computeRuleKey(savedLevel) !== computeRuleKey(levels[index]),
    );
    if (changedLevels.length === 0) return save();
    const severity = changedLevels.length < savedLevels.length ? changedLevels[0]!.severity : undefined;
    const eventCount = countAlarmEvents(live, [savedRule.id], severity);
    if (eventCount === 0) return save();
    guard.confirm({
      title: `Change “${savedRule.name}”?`,
      text: `It has ${formatCount(eventCount, 'alarm')} in the alarm log. The loaded data is checked again, and alarms that do not meet the new condition are removed. To keep them, switch this rule off and add another.`,
      confirmLabel: 'Change the rule',
      onConfirm: save,
    });
  };
}
