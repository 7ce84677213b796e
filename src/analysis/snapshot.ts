/** The results that outlive their samples and a reload. `stored/` converts them to and from versioned JSON. */
import type { IntegralCheckpoint } from './channels/integral';
import type { Severity } from './definitions';
import type { LapTrace } from './results';

export interface AlarmLogEntry {
  id: string;
  /** When the condition became true. */
  startUs: number;
  /** When the condition had been true for the rule's hold time. */
  raisedUs: number;
  /** `MAX_TIME_US` while the alarm is active. */
  endUs: number;
  peak: number;
  peakUs: number;
  /** The distance of `peak` beyond the threshold. */
  excess: number;
  hasGap: boolean;
  /** A time inside the alarm, which identifies it after late samples move its start or end. */
  anchorUs: number;
  /** The time inside the alarm at which the user acknowledged it, if `isAcknowledged` is set. */
  acknowledgedUs: number;
  isLate: boolean;
  isAcknowledged: boolean;
}

/** The alarm log of one rule on one signal. */
export interface RuleSnapshot {
  ruleId: string;
  name: string;
  severity: Severity;
  signal: string;
  /** The hash of the rule's condition. */
  definitionKey: string;
  /** The newest timestamp that the rule has evaluated. */
  evaluatedUs: number;
  entries: AlarmLogEntry[];
}

/** The boundary between two laps. */
export interface LapCrossing {
  atUs: number;
  /** Equal to `atUs` for an exact crossing. Otherwise, the start of the gap in which the crossing happened. */
  earliestUs: number;
  /** The lap counter's new value, or 0 if the lap source is not a counter. */
  counter: number;
  /** How much the lap number increased. More than 1 means that crossings were missed. */
  step: number;
  /** The number of the lap that it starts, or 0 until one is assigned. */
  number: number;
  /** Identifies the lap source that detected it. */
  definitionKey: string;
}

export interface LastSample {
  atUs: number;
  value: number;
  /** The end of the sample's hold time. A later next sample means a gap. */
  expiryUs: number;
  /** The clock segment. Undefined after a reload. */
  segmentId?: number | undefined;
}

/** The running statistics of one signal over one lap. */
export interface LapAccumulator {
  count: number;
  min: number;
  max: number;
  sum: number;
  change: number;
  integral: number;
  hasGap: boolean;
  isEstimate: boolean;
  /** The sample after which accumulation resumes. */
  last?: LastSample | undefined;
}

export interface LapSnapshot {
  fromUs: number;
  toUs: number;
  /** By signal. Empty if the lap has a `summary`. */
  accumulators: [string, LapAccumulator][];
  /** Empty unless the lap is summarized. Then 1 if it lost data or else 0, and a value for each summary column. */
  summary: number[];
}

export interface LapsSnapshot {
  /** The time of the first sample, at which the out lap starts. */
  originUs: number;
  crossings: LapCrossing[];
  laps: LapSnapshot[];
  /** The keys of the statistics in each lap's `summary`, in order. */
  columns: string[];
  /** The start times of the pinned laps. */
  pinnedUs: number[];
  traces: LapTrace[];
}

export interface AnalysisSnapshot {
  /** By the key of each integral's stage. */
  checkpoints: [string, IntegralCheckpoint][];
  alarms: RuleSnapshot[];
  laps: LapsSnapshot;
}
