/** The engine's result types. All times are vehicle time, and an unknown value is NaN. */
import type { Severity } from './definitions';

/** A validation error in a definition. `from` and `to` are offsets in the text of `field`. */
export interface DefinitionError {
  field: 'name' | 'expression' | 'gate' | 'signal' | 'limits';
  message: string;
  from: number;
  to: number;
}

/** Why a math channel or an alarm rule currently has no result. All fields are empty if it is working. */
export interface DefinitionStatus {
  error?: DefinitionError;
  /** The required vehicle signals that are stale or have no samples, and globs that match no signal. */
  missingSignals: string[];
  /** Why a set-up constant that it needs has no value, as a clause for the user. */
  setupProblem?: string;
}

export interface AlarmEvent {
  /** Stable across a reload, and when a backfill moves the event's start or end. */
  id: string;
  ruleId: string;
  name: string;
  severity: Severity;
  /** The signal that a limit or no-data rule matched. Empty for an expression. */
  signal: string;
  startUs: number;
  /** Undefined until a sample shows that the alarm has ended. */
  endUs: number | undefined;
  /** The value furthest beyond the limit. NaN for a no-data rule. */
  peak: number;
  peakUs: number;
  /** Whether data is missing during the event, so that it may have had a higher peak or been several events. */
  hasGap: boolean;
  /** Whether it was detected well after it happened, for example by a backfill. */
  isLate: boolean;
  isAcknowledged: boolean;
}

/** A value at which a rule raises an alarm for one signal. */
export interface RuleLimit {
  ruleName: string;
  severity: Severity;
  value: number;
}

/** Identifies an acknowledged event by time, because its id depends on the order in which its samples arrived. */
export interface AlarmAcknowledgement {
  /** The id of the rule's level. See `expandRuleLevels`. */
  ruleId: string;
  signal: string;
  /** The event's start, and the time inside it at which it was acknowledged. An event that contains either matches. */
  timesUs: number[];
}

/**
 * One row of the alarm banner: the events of one level of a rule that are active, or that have ended and need
 * acknowledgement.
 */
export interface AlarmSummary {
  ruleId: string;
  name: string;
  severity: Severity;
  /** `unknown`: it was active when its data stopped. `ended`: it is over and not yet acknowledged. */
  state: 'active' | 'unknown' | 'ended';
  isAcknowledged: boolean;
  /** Newest first. */
  events: AlarmEvent[];
  /** The event whose peak is furthest beyond the limit. It may have been evicted from the log, and from `events`. */
  worstEvent: AlarmEvent;
  /** Whether unacknowledged events have been evicted from the log, so that there were more than `events`. */
  isTruncated: boolean;
  /** The signals and channels involved, so that the panels that display them can indicate the alarm. */
  signals: string[];
}

/**
 * Which loaded samples the alarm rules have evaluated. `complete`: all. `recent`: those of the last few seconds, but not
 * all earlier ones. `behind`: not even those.
 */
export type AlarmProgress = 'complete' | 'recent' | 'behind';

export interface Lap {
  /** The out lap, from the first data to the first crossing, is 0. */
  number: number;
  /** Also identifies the lap. */
  startUs: number;
  /** Undefined for the current lap. */
  endUs: number | undefined;
  /** NaN unless both crossings are exact. */
  timeUs: number;
  deltaToBestUs: number;
  isBest: boolean;
  /** Whether any of its data is missing, so that `statistics` are estimates. */
  hasLostData: boolean;
  /** In the order of `LapSettings.figures`. */
  statistics: number[];
  /** The amount of the budget that the lap consumed. */
  used: number;
  /** The lap's extreme of each of the budget's `limits`. Undefined if there are none. */
  limitValues?: number[];
}

/** A span of a lap, in seconds from its start, with no distance samples. It may extend beyond either end of the lap. */
export interface LapGap {
  fromS: number;
  toS: number;
  /** Whether the distance driven during the gap is known, so that later distances are correct. */
  isDistanceKnown: boolean;
}

/** A lap's signals against distance. The columns are parallel, and `distanceM` is non-decreasing. */
export interface LapTrace {
  number: number;
  startUs: number;
  isFinished: boolean;
  /** Whether distance was estimated across missing data. */
  hasLostData: boolean;
  /** In time order. Undefined if there are none, or if a stored trace does not record them. */
  gaps?: LapGap[] | undefined;
  distanceM: number[];
  elapsedS: number[];
  /** NaN where the signal has a gap. */
  signals: { name: string; values: number[] }[];
}

/** A signal's projection to the last lap. */
export interface LimitForecast {
  projected: number;
  /** How far `projected` is inside the limit. Negative if it is beyond it. */
  margin: number;
  uncertainty: number;
  /** The first lap beyond the limit, if `margin` is negative. */
  crossingLap: number;
  isEstimate: boolean;
}

export interface BudgetStatus {
  /** Finished laps, with how far each was over the target. */
  laps: { number: number; used: number; overTarget: number; isEstimate: boolean }[];
  usedThisLap: number;
  /** The mean of the last three timed laps, preferring those with no lost data. */
  averagePerLap: number;
  remaining: number;
  /** The number of laps that `remaining` lasts at `averagePerLap`. */
  lapsLeft: number;
  /** The number of laps up to `lastLap`, including the current one. Each may use `allowedPerLap`. */
  lapsToGo: number;
  allowedPerLap: number;
  /** How far the mean of the remaining laps may be from what the driver aims for. */
  allowedUncertainty: number;
  /** What remains after `lastLap` if each lap uses `averagePerLap`. */
  margin: number;
  marginUncertainty: number;
  /** In the order of `BudgetSettings.limits`. */
  limits: LimitForecast[];
  /** The lap that `usedThisLap` is of. */
  currentLap: Lap | undefined;
  /** Whether `remaining`, and the values derived from it, depend on lost data. */
  isEstimate: boolean;
}
