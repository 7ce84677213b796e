/** The channels that lap timing provides. This file has no imports, so that the first load can use it. */
export const LAP_CHANNELS = {
  time: { name: 'laps_time', label: 'Lap time', unit: 's', decimals: 1, isLapTime: true },
  distance: { name: 'laps_distance', label: 'Lap distance', unit: 'm', decimals: 0 },
  delta: { name: 'laps_delta', label: 'Time lost', unit: 's', decimals: 2 },
  predicted: { name: 'laps_predicted', label: 'Predicted lap', unit: 's', decimals: 2, isLapTime: true },
};

export const LAP_CHANNEL_NAMES: readonly string[] = Object.values(LAP_CHANNELS).map(({ name }) => name);
