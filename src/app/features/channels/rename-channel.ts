import type { AlarmRule, LapSettings } from '../../../analysis/definitions';
import { catchExpressionError, collectReferences } from '../../../analysis/expression/ast';
import { quoteName } from '../../../analysis/expression/completion';
import { parseExpression } from '../../../analysis/expression/parse';
import { escapeSignalName } from '../../../protocol/glob';
import type { Layout } from '../../workspace/schema';

/** The keys of lap settings and panel settings, at any depth, whose values are signal names. */
const SIGNAL_KEYS = new Set([
  'signal',
  'latitude',
  'longitude',
  'remainingSignal',
  'traceSignals',
  'x',
  'y',
  'colourBy',
]);

/** Replaces the references to `oldName` in `text`, and nothing else. An invalid expression is returned unchanged. */
function renameInExpression(text: string, oldName: string, newName: string): string {
  const parsed = catchExpressionError('expression', () => parseExpression(text));
  return ('result' in parsed ? collectReferences(parsed.result) : [])
    .filter((reference) => reference.kind === 'signal' && reference.name === oldName)
    .sort((a, b) => b.from - a.from)
    .reduce((result, { from, to }) => {
      // A reference's range includes any brackets around it.
      const replacement = result.slice(from, to).replace(/[^(\s](.*[^)\s])?/s, () => quoteName(newName));
      return result.slice(0, from) + replacement + result.slice(to);
    }, text);
}

/**
 * Returns `layout` with each reference to the math channel `oldName` changed to `newName`. The channel's own definition
 * keeps its name, and wildcards are not changed.
 */
export function renameChannelReferences(layout: Layout, oldName: string, newName: string): Layout {
  const renameName = (name: string) => (name === oldName ? newName : name);
  const renamePattern = (pattern: string) =>
    pattern === escapeSignalName(oldName) || pattern === oldName ? escapeSignalName(newName) : pattern;
  const renameExpression = (text: string) => renameInExpression(text, oldName, newName);
  const renameSettings = <Value>(value: Value, key = ''): Value => {
    if (typeof value === 'string') return (SIGNAL_KEYS.has(key) ? renameName(value) : value) as Value;
    if (Array.isArray(value)) return value.map((item) => renameSettings(item, key)) as Value;
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([field, item]) => [field, renameSettings(item, field)]),
    ) as Value;
  };
  const renameRule = (rule: AlarmRule): AlarmRule => ({
    ...(rule.kind === 'expression'
      ? { ...rule, expression: renameExpression(rule.expression) }
      : { ...rule, signal: renameName(rule.signal) }),
    // A rule that was saved without a name is named after its signal.
    name: renameName(rule.name),
    ...(rule.gate && { gate: renameExpression(rule.gate) }),
  });
  return {
    ...layout,
    channels: layout.channels.map((channel) => ({ ...channel, expression: renameExpression(channel.expression) })),
    alarms: layout.alarms.map(renameRule),
    ...(layout.laps && { laps: renameSettings<LapSettings>(layout.laps) }),
    signals: layout.signals.map(renamePattern),
    styles: layout.styles.map((rule) => ({ ...rule, pattern: renamePattern(rule.pattern) })),
    pages: layout.pages.map((page) => ({
      ...page,
      panels: page.panels.map((panel) => ({
        ...panel,
        signals: panel.signals.map(renamePattern),
        settings: renameSettings(panel.settings),
      })),
    })),
  };
}
