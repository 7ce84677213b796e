/** Derives what the relay evaluates from the team's layout. */

import { getChannelUnit } from '../../analysis/channel-unit';
import type { AlarmRule, ChannelDefinition } from '../../analysis/definitions';
import { getRequiredPatterns, usesSetup } from '../../analysis/patterns';
import { convertValue, findDisplayUnit } from '../../analysis/units';
import type { LoggedAlarm } from '../../protocol/alarms';
import { compilePatterns } from '../../protocol/glob';
import type { TeamEntry } from '../../protocol/team';
import { readLayout } from '../../team/layout-entries';
import type { StyleRule } from '../../team/layout-schema';
import type { AlarmConfig } from './worker/messages';

export const isAlarmLayoutEntry = ({ key }: TeamEntry): boolean => /^\["(?:alarms|channels|styles)"/.test(key);

/** Returns the `channels` that `alarms` read, directly or through other channels. */
function selectUsedChannels(alarms: AlarmRule[], channels: ChannelDefinition[]): ChannelDefinition[] {
  const usedChannels = new Set<ChannelDefinition>();
  let patterns = getRequiredPatterns({ alarms });
  while (patterns.length > 0) {
    const matches = compilePatterns(patterns);
    const newChannels = channels.filter((channel) => !usedChannels.has(channel) && matches(channel.name));
    for (const channel of newChannels) usedChannels.add(channel);
    patterns = newChannels.flatMap((channel) => getRequiredPatterns({ channels: [channel] }));
  }
  return channels.filter((channel) => usedChannels.has(channel));
}

/** Whether `rule` reads the set-up, directly or through `channels`. */
export function dependsOnSetup(rule: AlarmRule, channels: ChannelDefinition[]): boolean {
  return usesSetup({ alarms: [rule], channels: selectUsedChannels([rule], channels) });
}

/** Returns the enabled rules with the channels that they need, and the styles that give a unit or a display unit. */
export function readAlarmConfig(entries: Iterable<TeamEntry>): { config: AlarmConfig; unitStyles: StyleRule[] } {
  const layout = readLayout([...entries].filter(isAlarmLayoutEntry));
  const alarms = layout?.alarms.filter(({ disabled }) => !disabled) ?? [];
  return {
    config: { alarms, channels: selectUsedChannels(alarms, layout?.channels ?? []) },
    unitStyles: layout?.styles.filter(({ unit, displayUnits }) => (unit ?? displayUnits) !== undefined) ?? [],
  };
}

/** Returns the peak of `alarm` with its unit, as the team's screens show it. `describedUnit` is the car's own. */
export function convertPeak(
  { signal, peak }: LoggedAlarm,
  unitStyles: readonly StyleRule[],
  channels: readonly ChannelDefinition[],
  describedUnit = '',
): { peak: number | undefined; unit: string } {
  if (signal === '') return { peak, unit: '' };
  const styles = unitStyles.filter(({ pattern }) => compilePatterns([pattern])(signal));
  const channel = channels.find(({ name }) => name === signal);
  const unit =
    styles.findLast((style) => style.unit !== undefined)?.unit ?? (channel && getChannelUnit(channel)) ?? describedUnit;
  const displayUnit = findDisplayUnit(
    unit,
    styles.flatMap(({ displayUnits = [] }) => displayUnits),
  );
  return {
    peak: peak === undefined ? peak : convertValue(displayUnit?.conversion, peak),
    unit: displayUnit?.symbol ?? unit,
  };
}
