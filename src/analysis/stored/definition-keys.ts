/**
 * The hashes that attach saved alarm logs and lap crossings to their definitions. The hashed JSON is part of the
 * snapshot format: a change to these lists, or to their order, would detach what users have saved.
 *
 * The names are keys of the layout format, which is versioned itself. `JSON.stringify` writes them in the order of the
 * list, whatever the order in the definition, and includes one that an edited layout has on another kind of definition.
 */
import type { AlarmRule, LapSource } from '../definitions';
import { hashDefinition } from '../incremental/hash';

const HASHED_RULE_KEYS = ['kind', 'expression', 'gate', 'above', 'below', 'hysteresis', 'holdMs', 'seconds'];
const HASHED_LAP_SOURCE_KEYS = ['kind', 'signal', 'latitude', 'longitude', 'left', 'right', 'oneWay'];

/** Hashes the condition of `rule`. Its name, severity and signal pattern may change without detaching its log. */
export function computeRuleKey(rule: AlarmRule): string {
  return hashDefinition(JSON.stringify(rule, HASHED_RULE_KEYS));
}

export function computeLapSourceKey(source: LapSource): string {
  return hashDefinition(JSON.stringify(source, HASHED_LAP_SOURCE_KEYS));
}
