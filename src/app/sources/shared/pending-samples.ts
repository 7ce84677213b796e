/** Estimates the samples that a log's math channels will add, before they are computed. */
import type { ChannelDefinition, LapSettings } from '../../../analysis/definitions';
import { LAP_CHANNEL_NAMES } from '../../../analysis/laps/channel-names';
import { getDistanceSource, getSourceSignals } from '../../../analysis/laps/settings';
import { getRequiredPatterns } from '../../../analysis/patterns';
import { compilePatterns } from '../../../protocol/glob';
import type { VehicleData } from '../../session/telemetry';

/** Sample counts, keyed so that signals which share their timestamps have one entry. */
type TimeBases = ReadonlyMap<string, number>;

/** A channel has a sample whenever any input has one, and none if an input is absent. */
export function estimatePendingSamples(
  { signals }: VehicleData,
  channels: readonly ChannelDefinition[],
  laps: LapSettings | undefined,
): number {
  const timeBasesByName = new Map<string, TimeBases>();
  for (const [name, { length, timeUs }] of signals)
    timeBasesByName.set(name, new Map([[[length, timeUs[0], timeUs[length - 1]].join(), length]]));
  const pendingChannels = new Map(
    channels.flatMap((channel) => (signals.has(channel.name) ? [] : [[channel.name, channel]])),
  );
  const names = [...signals.keys(), ...pendingChannels.keys()];
  const getTimeBases = (name: string): TimeBases => {
    const channel = pendingChannels.get(name);
    if (channel && !timeBasesByName.has(name)) {
      // This entry ends the recursion if channels form a cycle.
      timeBasesByName.set(name, new Map());
      const inputs = getRequiredPatterns({ channels: [channel] }).map((pattern) =>
        names.filter(compilePatterns([pattern])).flatMap((inputName) => [...getTimeBases(inputName)]),
      );
      if (inputs.every(({ length }) => length > 0)) timeBasesByName.set(name, new Map(inputs.flat()));
    }
    return timeBasesByName.get(name) ?? new Map();
  };
  const countSamples = (name: string) =>
    getTimeBases(name)
      .values()
      .reduce((sum, count) => sum + count, 0);
  const lapInputNames = laps ? [laps.source, getDistanceSource(laps)].flatMap(getSourceSignals) : [];
  const lapChannelCount = LAP_CHANNEL_NAMES.filter((name) => !signals.has(name)).length;
  return pendingChannels
    .keys()
    .reduce((sum, name) => sum + countSamples(name), lapChannelCount * Math.max(0, ...lapInputNames.map(countSamples)));
}
