import { useState } from 'react';
import { useStore } from 'zustand';
import type { Lap } from '../../../../analysis/results';
import { GestureDeferral } from '../../../rendering/canvas/gesture-deferral';
import { useFrame } from '../../../rendering/use-frame';
import type { AnalysisResults } from '../../../session/analysis';
import { useActiveSession, useSessions } from '../../../session/session-manager';
import { fractionToTimeUs } from '../../../session/view';

/**
 * Returns the number of the lap at the cursor, or else at the right edge of the view. It causes a render only when that
 * changes.
 */
export function useVisibleLapNumber({ analysis, vehicle }: AnalysisResults, laps: readonly Lap[]): number | undefined {
  const { view, source } = useActiveSession();
  const isLog = !source.isLive;
  const [lapNumber, setLapNumber] = useState<number>();
  const { compared } = useSessions();
  const [gestureDeferral] = useState(() => new GestureDeferral());
  useFrame((frame) => {
    const { shouldUpdateReadouts, span, isLive } = frame;
    const isDeferred = compared.getState().length > 0 && gestureDeferral.shouldDefer(frame, performance.now());
    if (!shouldUpdateReadouts || isDeferred) return;
    // A view of exactly one lap ends at the next lap's start, so read slightly before its end.
    const timeUs = (view.getState().cursorUs ?? fractionToTimeUs(span, 0.995)) - vehicle.clock.offsetUs;
    const finishedLap = isLive && !isLog ? undefined : laps.find(({ endUs }) => timeUs < endUs!);
    const nextLapNumber = (finishedLap ?? (isLog && !isLive ? laps.at(-1) : undefined) ?? analysis.getCurrentLap())
      ?.number;
    if (nextLapNumber !== lapNumber) setLapNumber(nextLapNumber);
  });
  return lapNumber;
}

/**
 * While a live session is paused, returns the time of the pause, or the latest that the view has shown since. Otherwise
 * it is infinite. What the car does after that time must not change a paused overlay.
 */
export function usePausedAtUs(): number {
  const { view, source } = useActiveSession();
  const [pausedAtUs, setPausedAtUs] = useState<number>();
  const isPaused = useStore(view, ({ pausedSpan }) => pausedSpan !== undefined) && source.isLive;
  const laterEndUs = useStore(view, ({ pausedSpan }) => Math.max(pausedSpan?.toUs ?? 0, pausedAtUs ?? 0));
  const nextUs = isPaused ? Math.max(laterEndUs, pausedAtUs ?? source.nowUs()) : undefined;
  if (nextUs !== pausedAtUs) setPausedAtUs(nextUs);
  return nextUs ?? Number.POSITIVE_INFINITY;
}
