import { useEffect, useEffectEvent } from 'react';
import { useStore } from 'zustand';
import { createOverlay } from '../../../rendering/traces/create-overlay';
import { useSignalStyles, useStyleResolver } from '../../../rendering/traces/signal-styles';
import type { Overlay } from '../../../rendering/traces/traces';
import { useActiveSession } from '../../../session/session-manager';
import type { LapOrigin } from '../references';

export interface SharedLap extends Pick<Overlay, 'colour' | 'dashIndex'> {
  label: string;
  origin: LapOrigin | undefined;
}

const getStartUs = ({ lap, vehicle }: LapOrigin) => lap.startUs + vehicle.clock.offsetUs;

/**
 * Offers `laps` to the page's XY plots and histograms, each shifted to start with the first, which ends by `untilUs` on
 * the shared axis. Of several overlays on a page, the one that changed last supplies them.
 */
export function useSharedLaps(laps: readonly SharedLap[], untilUs: number): void {
  const session = useActiveSession();
  const { overlaidLaps, comparison } = useSignalStyles();
  const runs = useStore(comparison, ({ overlays }) => overlays);
  const resolveStyle = useStyleResolver();
  const createOverlays = useEffectEvent((): Overlay[] => {
    const mainOrigin = laps[0]!.origin;
    return laps.flatMap(({ label, origin, ...line }, index) => {
      if (!origin || !mainOrigin || laps.findIndex((other) => other.label === label) < index) return [];
      const { lap, vehicle, run } = origin;
      const maxUs = index === 0 ? untilUs - vehicle.clock.offsetUs : Number.POSITIVE_INFINITY;
      const fields = {
        ...line,
        session: run?.session ?? session,
        vehicleId: vehicle.id,
        resolveStyle: run?.resolveStyle ?? resolveStyle,
        conversions: run?.conversions ?? new Map(),
        lapSpan: { fromUs: lap.startUs, toUs: Math.min(lap.endUs ?? maxUs, maxUs) },
      };
      return createOverlay(fields, label, getStartUs(mainOrigin) - getStartUs(origin), run?.vehicle.signals);
    });
  });
  const key = JSON.stringify([
    untilUs,
    laps.map(({ label, colour, origin }) => [label, colour, origin?.lap.startUs, origin?.lap.endUs]),
  ]);
  useEffect(() => {
    const overlays = createOverlays();
    overlaidLaps.setState({ overlays });
    // Another overlay takes over when the one that supplies the laps is removed.
    const unsubscribe = overlaidLaps.subscribe((state) => state.overlays ?? overlaidLaps.setState({ overlays }));
    return () => {
      unsubscribe();
      if (overlaidLaps.getState().overlays === overlays) overlaidLaps.setState({ overlays: undefined });
    };
  }, [overlaidLaps, key, resolveStyle, runs]);
}
