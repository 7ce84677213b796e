/** The benchmarks' input: frames of four signals, whose values are a pure function of time. */

const LETTERS = [...'abcd'];
/** The delay from a frame's car timestamp to its ingest time. */
const UPLINK_DELAY_US = 2_000;

const createRange = (count) => Array.from({ length: count }, (_, index) => index);
const getSignalName = (frame, letter) => `frame${frame}_${LETTERS[letter]}`;

/**
 * Creates `chartCount` charts of `signalsPerChart` signals. Unless `aligned`, a chart's signals come from different
 * frames.
 */
export function createWorkload(
  chartCount,
  signalsPerChart,
  rateHz,
  { aligned = false, vehicles = ['car'], frames = (chartCount * signalsPerChart) / 4 } = {},
) {
  const plottedFrameCount = (chartCount * signalsPerChart) / 4;
  const charts = createRange(chartCount).map((chart) =>
    createRange(signalsPerChart).map((slot) => {
      if (aligned) return getSignalName(chart, slot);
      return signalsPerChart === 4
        ? getSignalName((chart + slot) % plottedFrameCount, slot)
        : getSignalName(slot, chart);
    }),
  );
  return {
    charts,
    rateHz,
    frames,
    vehicles,
    names: createRange(frames).flatMap((frame) => createRange(4).map((letter) => getSignalName(frame, letter))),
  };
}

export const WORKLOADS = {
  S: createWorkload(4, 2, 50),
  M: createWorkload(12, 4, 100),
  aligned: createWorkload(12, 4, 100, { aligned: true }),
  L: createWorkload(12, 4, 1000),
};

/** Returns two slow sine waves plus noise, rounded to 0.1, like a car's sensor. */
function computeSensorValue(seconds, phase, tick) {
  const noise = (Math.imul(tick + phase * 7919, 2654435761) >>> 24) / 255;
  return (
    Math.round(500 + 300 * Math.sin(seconds * 0.7 + phase) + 120 * Math.sin(seconds * 2.3 + phase * 2) + 20 * noise) /
    10
  );
}

/** Calls `visit` for each sample with an ingest time in [`fromUs`, `toUs`), in order. Frames are evenly interleaved. */
export function forEachSample({ rateHz, frames, names, getValue = computeSensorValue }, fromUs, toUs, visit) {
  const stepUs = 1e6 / rateHz / frames;
  for (let tick = Math.ceil(fromUs / stepUs) - 1; ; tick++) {
    const ingestUs = Math.floor(tick * stepUs);
    if (ingestUs >= toUs) return;
    for (let letter = 0; letter < 4 && ingestUs >= fromUs; letter++) {
      const phase = (tick % frames) * 4 + letter;
      visit({
        name: names[phase],
        carUs: ingestUs - UPLINK_DELAY_US,
        ingestUs,
        value: getValue((ingestUs / 1e6) % 86_400, phase, tick % 2 ** 30),
      });
    }
  }
}

/** Creates the query string that shows a workload's charts, for Pitwall and for the peers' pages. */
export function createQuery({ charts, vehicles }, server) {
  return `server=${server}&vehicle=${vehicles}&${charts.map((names) => `plot=${names}`).join('&')}`;
}
