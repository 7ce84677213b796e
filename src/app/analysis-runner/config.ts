/** Builds the analysis configuration of a session. */

import type { AnalysisConfig, LapSettings } from '../../analysis/definitions';
import { getLapSourceSignals } from '../../analysis/laps/settings';
import { isGlob } from '../../protocol/glob';
import { findPositionSignals } from '../../series/position-signals';
import type { AnalysisState } from '../session/analysis';
import { hasLapMarks } from '../session/lap-marks';
import type { Session } from '../session/session';
import { iterateAllSeries } from '../session/telemetry';
import type { Layout } from '../workspace/schema';
import { passesNearStartLine } from './start-line-proximity';

const MAX_TRACE_SIGNALS = 12;

const getSignalNames = ({ telemetry }: Session) =>
  Array.from(iterateAllSeries(telemetry.getState()), ({ name }) => name);

/** Whether the layout's lap timing works for `log`, which may come from a different car or circuit. */
function canTimeLaps(log: Session, { laps, channels }: Pick<Layout, 'laps' | 'channels'>): boolean {
  if (!laps || laps.source.kind === 'marks') return false;
  const { source } = laps;
  const names = [...getSignalNames(log), ...channels.map(({ name }) => name)];
  const vehicles = [...log.telemetry.getState().vehicles.values()];
  return (
    getLapSourceSignals(laps).every((name) => names.includes(name)) &&
    (source.kind !== 'line' || vehicles.some((vehicle) => passesNearStartLine(vehicle, source)))
  );
}

/**
 * Returns the layout's lap settings if they work for `log`, and otherwise settings that use the log's lap marks, if it
 * has any.
 */
export function getLogLapSettings(log: Session, layout: Pick<Layout, 'laps' | 'channels'>): LapSettings | undefined {
  if (canTimeLaps(log, layout) || layout.laps?.source.kind === 'marks') return layout.laps;
  if (!hasLapMarks(log)) return undefined;
  const { latitude, longitude } = findPositionSignals(getSignalNames(log));
  return {
    source: { kind: 'marks' },
    distance: latitude && longitude ? { kind: 'gps', latitude, longitude } : undefined,
  };
}

/** Returns the signals to store with a reference lap: `laps.traceSignals` and those named in overlay panels. */
export function getTraceSignals({ pages }: Layout, laps: LapSettings | undefined): string[] {
  const overlaySignals = pages.flatMap(({ panels }) =>
    panels.flatMap(({ kind, signals }) => (kind === 'overlay' ? signals : [])),
  );
  const names = new Set([
    ...(laps?.traceSignals ?? []),
    ...overlaySignals.filter((entry) => entry !== '' && !isGlob(entry)),
  ]);
  return [...names].slice(0, MAX_TRACE_SIGNALS);
}

export function createAnalysisConfig(layout: Layout, laps: LapSettings | undefined): AnalysisConfig {
  const { channels, alarms } = layout;
  return { channels, alarms, laps: laps && { ...laps, traceSignals: getTraceSignals(layout, laps) } };
}

/** The lap settings that apply to `session`. A log may have its own, in `lapOverride` or from its lap marks. */
export function resolveLapSettings(
  session: Session,
  layout: Pick<Layout, 'laps' | 'channels'>,
  lapOverride: AnalysisState['lapOverride'],
): LapSettings | undefined {
  if (session.source.isLive) return layout.laps;
  return lapOverride ? lapOverride.settings : getLogLapSettings(session, layout);
}
