import type { ChannelDefinition } from '../../../analysis/definitions';
import { LAP_CHANNEL_NAMES } from '../../../analysis/laps/channel-names';
import { getRequiredPatterns } from '../../../analysis/patterns';
import { compilePatterns } from '../../../protocol/glob';
import type { TelemetryState } from '../../session/telemetry';
import type { Page } from '../../workspace/schema';

/** A page is compatible with a log if at least this fraction of its panels that name signals have data in it. */
const MIN_MATCHING_PANEL_FRACTION = 0.75;

/** Returns `signalNames` and the names of the math channels that can be computed from them. */
function listAvailableNames(signalNames: Iterable<string>, channels: readonly ChannelDefinition[]): string[] {
  const names = [...signalNames];
  const unresolvedChannels = new Map(
    channels.map((channel) => [
      channel.name,
      getRequiredPatterns({ channels: [channel] }).map((pattern) => compilePatterns([pattern])),
    ]),
  );
  // `names` grows during the loop, so channels that depend on other channels are found too.
  for (const availableName of names) {
    for (const [name, inputs] of unresolvedChannels) {
      const missingInputs = inputs.filter((matches) => !matches(availableName));
      if (missingInputs.length > 0) unresolvedChannels.set(name, missingInputs);
      else if (unresolvedChannels.delete(name)) names.push(name);
    }
  }
  return names;
}

export function isPageCompatible(
  { panels }: Page,
  channels: readonly ChannelDefinition[],
  log: TelemetryState,
): boolean {
  const vehicleNames = Array.from(log.vehicles, ([id, { signals }]) => ({
    id,
    names: listAvailableNames(signals.keys(), channels),
  }));
  // The lap channels are computed only once the log is shown.
  const signalPanels = panels.filter((panel) => panel.signals.some((name) => !LAP_CHANNEL_NAMES.includes(name)));
  const matchingPanels = signalPanels.filter(({ signals, vehicles }) => {
    const matches = compilePatterns(signals);
    return vehicleNames.some(
      ({ id, names }) => (!Array.isArray(vehicles) || vehicles.includes(id)) && names.some(matches),
    );
  });
  return matchingPanels.length > 0 && matchingPanels.length >= signalPanels.length * MIN_MATCHING_PANEL_FRACTION;
}
