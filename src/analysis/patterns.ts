import { escapeSignalName, findPatternError, isGlob } from '../protocol/glob';
import type { AnalysisConfig } from './definitions';
import { catchExpressionError, collectReferences, collectSetupConstants } from './expression/ast';
import { parseExpression } from './expression/parse';
import { LAP_CHANNEL_NAMES } from './laps/channel-names';
import { getLapSignals } from './laps/settings';

/** Returns the signal patterns that a configuration needs subscriptions for. Invalid expressions contribute none. */
export function getRequiredPatterns({ channels = [], alarms = [], laps }: AnalysisConfig): string[] {
  const channelNames = new Set([...channels.map(({ name }) => name), ...(laps ? LAP_CHANNEL_NAMES : [])]);
  const patterns = new Set<string>();
  const addName = (name: string) => channelNames.has(name) || patterns.add(escapeSignalName(name));
  const addExpression = (text: string) => {
    const parsed = catchExpressionError('expression', () => parseExpression(text));
    for (const reference of 'result' in parsed ? collectReferences(parsed.result) : []) {
      if (reference.kind === 'signal') addName(reference.name);
      else patterns.add(reference.pattern);
    }
  };
  for (const { expression } of channels) addExpression(expression);
  for (const rule of alarms) {
    if (rule.disabled) continue;
    addExpression(rule.gate ?? '');
    if (rule.kind === 'expression') addExpression(rule.expression);
    else {
      // `Speed [km/h]` is a valid glob, but is more likely a literal name.
      if (!/[*?]/.test(rule.signal)) addName(rule.signal);
      if (isGlob(rule.signal) && !rule.signal.includes(',') && !findPatternError([rule.signal]))
        patterns.add(rule.signal);
    }
  }
  for (const name of laps ? getLapSignals(laps) : []) addName(name);
  return [...patterns];
}

/** Whether a channel or a rule of the configuration calls `setup`. */
export function usesSetup({ channels = [], alarms = [] }: AnalysisConfig): boolean {
  const texts = [...channels, ...alarms].flatMap((definition) => [
    'expression' in definition ? definition.expression : '',
    ('gate' in definition && definition.gate) || '',
  ]);
  return texts.some((text) => {
    const parsed = text.includes('setup') && catchExpressionError('expression', () => parseExpression(text));
    return parsed && 'result' in parsed && collectSetupConstants(parsed.result).length > 0;
  });
}
