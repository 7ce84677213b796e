import type { AlarmRule, AnalysisConfig } from '../../../analysis/definitions';
import { getRequiredPatterns } from '../../../analysis/patterns';
import { formatCount } from '../../../logs/diagnostics';
import { compilePatterns } from '../../../protocol/glob';
import type { Layout } from '../../workspace/schema';

/** Returns the enabled rules that use the math channel `channelName`, directly or through other channels. */
export function findDependentRules({ channels, alarms }: Layout, channelName: string): AlarmRule[] {
  const names = new Set([channelName]);
  const matchers = channels.map(
    (channel) => [channel.name, compilePatterns(getRequiredPatterns({ channels: [channel] }))] as const,
  );
  // `names` grows during the loop.
  for (const name of names)
    for (const [dependentName, matchesInput] of matchers) if (matchesInput(name)) names.add(dependentName);
  return alarms.filter((rule) => [...names].some(compilePatterns(getRequiredPatterns({ alarms: [rule] }))));
}

/**
 * Describes each part of `layout` that uses the math channel `channelName`, by name or through a wildcard. A part that
 * would also use `newName` is omitted.
 */
export function describeChannelUsers(
  { pages, channels, alarms, laps }: Layout,
  channelName: string,
  newName?: string,
): string[] {
  const matchesChannel = (patterns: readonly string[]) => {
    const isMatch = compilePatterns(patterns);
    return isMatch(channelName) && (newName === undefined || !isMatch(newName));
  };
  const usesChannel = (config: AnalysisConfig) => matchesChannel(getRequiredPatterns(config));
  return [
    ...alarms
      .filter((rule) => usesChannel({ alarms: [{ ...rule, disabled: undefined }] }))
      .map(({ name }) => `the alarm rule “${name}”`),
    ...channels
      .filter((channel) => channel.name !== channelName && usesChannel({ channels: [channel] }))
      .map(({ name }) => `the channel ${name}`),
    ...(usesChannel({ laps }) ? ['the lap settings'] : []),
    ...pages.flatMap(({ name, panels }) => {
      const panelCount = panels.filter(({ signals }) => matchesChannel(signals)).length;
      return panelCount > 0 ? `${formatCount(panelCount, 'panel')} on the page “${name}”` : [];
    }),
  ];
}
