/** A lap trace as it is serialized in analysis snapshots and reference laps. The keys must not change. */
import type { LapTrace } from '../results';

interface StoredTraceSignal {
  name: string;
  values: number[];
}

interface StoredLapGap {
  fromS: number;
  toS: number;
  isDistanceKnown: boolean;
}

interface StoredLapTrace {
  number: number;
  startUs: number;
  isFinished: boolean;
  hasLostData: boolean;
  /** Omitted if there are none. */
  gaps?: StoredLapGap[] | undefined;
  distanceM: number[];
  elapsedS: number[];
  signals: StoredTraceSignal[];
}

type TraceSignal = LapTrace['signals'][number];

export function toStoredLapTrace(trace: LapTrace): StoredLapTrace {
  return {
    number: trace.number,
    startUs: trace.startUs,
    isFinished: trace.isFinished,
    hasLostData: trace.hasLostData,
    ...(trace.gaps && { gaps: trace.gaps }),
    distanceM: trace.distanceM,
    elapsedS: trace.elapsedS,
    signals: trace.signals.map((signal): StoredTraceSignal => ({ name: signal.name, values: signal.values })),
  };
}

export function fromStoredLapTrace(stored: StoredLapTrace): LapTrace {
  return {
    number: stored.number,
    startUs: stored.startUs,
    isFinished: stored.isFinished,
    hasLostData: stored.hasLostData,
    ...(stored.gaps && { gaps: stored.gaps }),
    distanceM: stored.distanceM,
    elapsedS: stored.elapsedS,
    signals: stored.signals.map((signal): TraceSignal => ({ name: signal.name, values: signal.values })),
  };
}
