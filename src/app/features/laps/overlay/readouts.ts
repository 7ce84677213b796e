import { interpolateLinear } from '../../../../analysis/laps/overlay';
import { MAIN_OVERLAY_COLOUR } from '../../../rendering/traces/overlays';
import { formatValue } from '../../../rendering/traces/reading';
import type { Trace } from '../../../rendering/traces/traces';
import { DASH } from '../../../ui/format';
import { formatSigned } from '../../../ui/format-statistic';
import type { Palette } from '../../../ui/theme';
import type { OverlayCar } from '../reference-store';
import type { LapComparison } from './lap-comparison';
import type { OverlaidLaps } from './renderer';

/**
 * Returns the readout texts at the cursor, or else at the lap's end: the time difference, its note, and each signal's
 * value in the lap and in the reference.
 */
export function formatReadouts(
  comparison: LapComparison | undefined,
  traces: readonly Trace[],
  cursorM: number,
): string[] {
  if (!comparison) return [DASH, '', ...traces.flatMap(() => [DASH, DASH])];
  const { overlay, lap, reference } = comparison;
  const metres = Number.isNaN(cursorM) ? comparison.completedDistanceM : cursorM;
  const deltaS = Number.isNaN(cursorM) ? overlay.latestDeltaS : comparison.getValueAtDistance(overlay.deltaS, metres);
  // The difference is NaN wherever a gap affects it, except in a stored trace that does not record where its gaps are.
  const isEstimate = [lap, reference].some((trace) => trace?.hasLostData && !trace.gaps);
  const gapSubject = reference?.hasLostData ? (lap.hasLostData ? 'both laps' : 'the reference') : 'this lap';
  const hasGapNote = (lap.hasLostData || reference?.hasLostData) && (isEstimate || Number.isNaN(deltaS));
  const decimals = lap.isFinished ? 3 : 2;
  const values = traces.flatMap((trace, index) =>
    [overlay.signals[index]?.values, overlay.signals[index]?.reference]
      .map((column) => comparison.getValueAtDistance(column, metres))
      .map((value) => (Number.isNaN(value) ? DASH : formatValue(trace, value))),
  );
  return [
    Number.isNaN(deltaS) ? DASH : `${isEstimate ? '≈' : ''}${formatSigned(deltaS, decimals)} s`,
    reference ? `at ${Math.round(metres)} m${hasGapNote ? `, data gap in ${gapSubject}` : ''}` : 'no reference',
    ...values,
  ];
}

/** Returns an extra lap's time difference and values, at `cursorM` or else at its end. */
export function formatExtraReadouts(
  comparison: LapComparison | undefined,
  traces: readonly Trace[],
  cursorM: number,
): string[] {
  const [delta, note, ...values] = formatReadouts(comparison, traces, cursorM);
  const missingText = comparison ? note!.includes('data gap') && 'data gap' : 'not loaded';
  return [(delta === DASH && missingText) || delta!, ...values.filter((_, index) => index % 2 === 0)];
}

/** Returns where each other lap was when the main lap reached `cursorM`, and with `includesMain` that lap too. */
export function locateCars(
  { main, extras, referenceLap }: OverlaidLaps,
  cursorM: number,
  includesMain: boolean,
  palette: Palette,
): OverlayCar[] {
  if (!main?.reference) return [];
  const elapsedS = interpolateLinear(main.overlay.lapDistanceM, main.lap.elapsedS, cursorM);
  return [
    { comparison: referenceLap, label: 'Reference', colour: 'stale' as const },
    ...extras,
    { comparison: includesMain ? main : undefined, label: `Lap ${main.lap.number}`, colour: MAIN_OVERLAY_COLOUR },
  ]
    .map(({ comparison, label, colour }) => ({
      label,
      colour: palette[colour],
      fraction: comparison?.getTrackFraction(elapsedS) ?? Number.NaN,
    }))
    .filter(({ fraction }) => Number.isFinite(fraction));
}
