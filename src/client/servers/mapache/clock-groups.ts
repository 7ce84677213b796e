import { compilePatterns } from '../../../protocol/glob';
import { DELAY_TOLERANCE_US, type SignalDelay } from '../../signal-delay';
import { TIME_COLUMN } from './queries';
import type { ClockGroup } from './slice-reader';

export interface ClockGrouping {
  groups: ClockGroup[];
  /** The first matching signal that is in no group, because its delay is not a number. */
  excludedSignal: { name: string; reason: Exclude<SignalDelay, number> } | undefined;
}

/**
 * Groups the signals that match `patterns` by clock. A signal that `delays` lacks joins the vehicle's largest group.
 * With no delay at all, the car's clock is assumed to equal the ingest clock.
 */
export function groupSignalsByClock(
  delays: ReadonlyMap<string, SignalDelay>,
  patterns: readonly string[],
): ClockGrouping {
  const matches = compilePatterns(patterns);
  const numericDelays: { name: string; delayUs: number }[] = [];
  let excludedSignal: ClockGrouping['excludedSignal'];
  for (const [name, delay] of delays) {
    if (typeof delay === 'number') numericDelays.push({ name, delayUs: delay });
    else if (matches(name)) excludedSignal ??= { name, reason: delay };
  }
  const clocks = delays.size === 0 ? [{ delayUs: 0, names: new Set<string>() }] : [];
  for (const { name, delayUs } of numericDelays.sort((a, b) => a.delayUs - b.delayUs)) {
    const lastClock = clocks.at(-1);
    if (lastClock && delayUs - lastClock.delayUs <= DELAY_TOLERANCE_US / 2) lastClock.names.add(name);
    else clocks.push({ delayUs, names: new Set([name]) });
  }
  const groups = clocks
    .sort((a, b) => b.names.size - a.names.size)
    .filter(({ names }, index) => index === 0 || [...names].some(matches))
    .map(({ delayUs, names }, index) => ({
      delayUs,
      includesSignal: (name: string) =>
        name !== TIME_COLUMN && (names.has(name) || (index === 0 && !delays.has(name))) && matches(name),
    }));
  return { groups, excludedSignal };
}
