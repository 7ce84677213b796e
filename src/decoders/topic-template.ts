import { decodeTopicLevel } from './mqtt-payload';
import type { NameContext } from './record';

export interface TopicMatch extends NameContext {
  /** Undefined if the template has no `{vehicle}`. */
  vehicle: string | undefined;
}

const PLACEHOLDERS = new Set(['{vehicle}', '{name}', '+']);

/** Returns why `template`, such as `fsae/{vehicle}/#`, is invalid, or undefined if it is valid. */
export function findTemplateError(template: string): string | undefined {
  const levels = template.split('/');
  if (template === '' || template.startsWith('$')) return 'Give a topic such as fsae/{vehicle}/#.';
  if (levels.slice(0, -1).includes('#')) return '# must be the last level.';
  if (levels.filter((level) => level === '{vehicle}').length > 1) return '{vehicle} may occur only once.';
  const invalidLevel = levels.find((level) => /[{}+#]/.test(level) && level !== '#' && !PLACEHOLDERS.has(level));
  return invalidLevel && `The level ${invalidLevel} must be plain text, or exactly {vehicle}, {name}, + or #.`;
}

/** Returns the vehicle and the name parts that `topic` gives, or undefined if it does not match `template`. */
export function matchTopic(template: string, topic: string): TopicMatch | undefined {
  const [patterns, levels] = [template.split('/'), topic.split('/')];
  const hasTail = patterns.at(-1) === '#';
  if (hasTail) patterns.pop();
  if (hasTail ? levels.length < patterns.length : levels.length !== patterns.length) return undefined;
  if (patterns.some((pattern, index) => !PLACEHOLDERS.has(pattern) && pattern !== levels[index])) return undefined;
  const vehicleLevel = levels[patterns.indexOf('{vehicle}')];
  const nameLevels = levels.filter((level, index) => level !== '' && (patterns[index] ?? '{name}') === '{name}');
  const prefix = nameLevels.map(decodeTopicLevel).join('.');
  return {
    vehicle: vehicleLevel && decodeTopicLevel(vehicleLevel),
    prefix,
    valueName: prefix || decodeTopicLevel(levels.at(-1)!),
  };
}

/** Returns the narrowest filter that covers both, or undefined if no topic matches both. */
function mergeFilters(a: readonly string[], b: readonly string[]): string[] | undefined {
  const merged: string[] = [];
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    const [levelA, levelB] = [a[index], b[index]];
    if (levelA === '#' || levelB === '#') return [...merged, '#'];
    if (levelA === undefined || levelB === undefined) return undefined;
    if (levelA !== levelB && levelA !== '+' && levelB !== '+') return undefined;
    merged.push(levelA === levelB ? levelA : '+');
  }
  return merged;
}

/**
 * Returns MQTT filters that cover `templates` and do not overlap, since a broker may deliver a message once for each
 * filter that it matches. The first filter covers the first template.
 */
export function getDisjointFilters(templates: readonly string[]): string[] {
  const filters = templates.map((template) =>
    template.split('/').map((level) => (PLACEHOLDERS.has(level) ? '+' : level)),
  );
  for (let index = 0; index < filters.length; index++) {
    const otherIndex = filters.findIndex((other, position) => position > index && mergeFilters(filters[index]!, other));
    if (otherIndex < 0) continue;
    filters[index] = mergeFilters(filters[index]!, filters.splice(otherIndex, 1)[0]!)!;
    // The wider filter may now overlap an earlier one.
    index = -1;
  }
  return filters.map((levels) => levels.join('/'));
}
