import * as v from 'valibot';
import { LimitsSchema, type ValueLimit } from '../../rendering/settings/limits';
import type { Panel } from '../../workspace/schema';
import type { RuleTemplate } from './rule-form';

/** Returns the fields of a new rule on `signal`, with the limits that `panel` has for it. */
export function createPanelRuleTemplate(panel: Panel, signal: string): RuleTemplate {
  // A strip chart's limits do not say on which side the alarm is.
  const parsed = v.safeParse(LimitsSchema, panel.kind === 'strip' ? [] : panel.settings.limits);
  const limits = parsed.success ? parsed.output.filter((limit) => (limit.signal || signal) === signal) : [];
  const getLevel = (severity: ValueLimit['severity']) => {
    const entries = limits.filter((limit) => limit.severity === severity).map(({ side, value }) => [side, value]);
    return entries.length > 0 ? (Object.fromEntries(entries) as NonNullable<RuleTemplate['critical']>) : undefined;
  };
  const [warning, critical] = [getLevel('warning'), getLevel('alarm')];
  return critical && !warning ? { signal, severity: 'critical', ...critical } : { signal, ...warning, critical };
}
