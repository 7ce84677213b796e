import { useMemo, useRef, useState } from 'react';
import type { LapSettings } from '../../../analysis/definitions';
import { measureTrack, selectTracedLaps, selectTrackTrace, type TracedLap } from '../../../analysis/laps/sectors';
import { getDistanceSource, getSourceSignals } from '../../../analysis/laps/settings';
import type { Lap } from '../../../analysis/results';
import { SECOND_US } from '../../../time/units';
import { useFrameLoop } from '../../rendering/frame-loop';
import { useFrame } from '../../rendering/use-frame';
import type { AnalysisResults } from '../../session/analysis';

/** The time in each frame for computing traces. */
const FRAME_BUDGET_MS = 6;

interface CachedLap extends TracedLap {
  sampleCount: number;
}

/**
 * Returns the newest finished laps and the best one, oldest first, with traces of the signals `names`. A trace is
 * recomputed when its lap gains samples, and is kept when they are evicted.
 */
export function useTracedLaps(results: AnalysisResults, settings: LapSettings, names: readonly string[]) {
  const { analysis, vehicle } = results;
  const frameLoop = useFrameLoop();
  const source = getDistanceSource(settings);
  const inputNames = [...getSourceSignals(source), ...names];
  const inputsKey = JSON.stringify([source, names]);
  const [tracedLaps, setTracedLaps] = useState<readonly TracedLap[]>([]);
  const cache = useRef({ inputsKey, allSeries: [] as unknown[], laps: new Map<number, CachedLap>(), isChanged: false });
  const countSamples = ({ startUs, endUs }: Lap) =>
    inputNames.reduce((count, name) => {
      const series = vehicle.signals.get(name);
      return series
        ? count + series.findIndexAtOrAfter(endUs! + SECOND_US) - series.findIndexAtOrAfter(startUs - SECOND_US)
        : count;
    }, 0);

  useFrame(({ shouldUpdateReadouts }) => {
    if (!shouldUpdateReadouts && !cache.current.isChanged) return;
    // A math channel's series is replaced when it is edited.
    const allSeries = inputNames.map((name) => vehicle.signals.get(name));
    if (
      inputsKey !== cache.current.inputsKey ||
      allSeries.some((series, index) => series !== cache.current.allSeries[index])
    )
      cache.current = { inputsKey, allSeries, laps: new Map(), isChanged: true };
    const { current } = cache;
    const deadlineMs = performance.now() + FRAME_BUDGET_MS;
    const laps = selectTracedLaps(analysis.getFinishedLaps());
    for (const lap of laps) {
      const cached = current.laps.get(lap.startUs);
      const sampleCount = countSamples(lap);
      const isTraceValid = cached && cached.lap.endUs === lap.endUs && sampleCount <= cached.sampleCount;
      if (isTraceValid && cached.lap === lap) continue;
      const entry = isTraceValid ? cached : { sampleCount, trace: analysis.getLapTrace(lap.startUs, [...names]) };
      current.laps.set(lap.startUs, { ...entry, lap });
      current.isChanged = true;
      if (performance.now() > deadlineMs) return frameLoop.requestRedraw();
    }
    if (!current.isChanged && current.laps.size === laps.length) return;
    current.laps = new Map(laps.map(({ startUs }) => [startUs, current.laps.get(startUs)!]));
    current.isChanged = false;
    setTracedLaps([...current.laps.values()]);
  });
  return tracedLaps;
}

/** Returns the track's length, corners and sector boundaries, or undefined until a lap has been timed and measured. */
export function useTrack(laps: readonly TracedLap[], { sectors }: LapSettings) {
  const trace = useMemo(() => selectTrackTrace(laps), [laps]);
  return useMemo(() => trace && measureTrack(trace, sectors), [trace, sectors]);
}

export type Track = NonNullable<ReturnType<typeof useTrack>>;
