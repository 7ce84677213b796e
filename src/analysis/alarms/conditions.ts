/** The conditions that alarm rules evaluate at each timestamp. */

import type { Series } from '../../series/series';
import { findLastEndUs } from '../../time/span';
import { MS_US, SECOND_US } from '../../time/units';
import type { Evaluator } from '../channels/stages';
import type { MergedCursor } from '../incremental/merged-cursor';
import type { StageContext } from '../incremental/stage';

/** `between` (inside the hysteresis band, or before a timeout) neither starts nor ends an alarm. */
type ConditionResult = 'over' | 'between' | 'clear' | 'unknown';

export interface AlarmCondition {
  readonly holdUs: number;
  readonly dependsOnMissingSpans?: boolean;
  /**
   * `value`, `excess` and `sinceUs` are set by an `over` result: the value, its distance beyond the threshold, and the
   * earliest time at which the condition is known to be true.
   */
  value: number;
  excess: number;
  sinceUs: number;
  evaluate(cursor: MergedCursor): ConditionResult;
  isContiguous(cursor: MergedCursor): boolean;
}

export interface Thresholds {
  above?: number | undefined;
  below?: number | undefined;
  isInclusive?: boolean;
  /** Added to `above` and `below`. It gives a limit that comes from the set-up. */
  evaluateLimit?: Evaluator;
  hysteresis?: number | undefined;
  holdMs?: number | undefined;
}

/** Compares a value with `thresholds`. If neither `above` nor `below` is set, any non-zero value is `over`. */
export class ThresholdCondition implements AlarmCondition {
  readonly holdUs: number;
  value = 0;
  excess = 0;
  sinceUs = 0;

  constructor(
    private readonly evaluateValue: Evaluator,
    private readonly evaluateGate: Evaluator | undefined,
    private readonly thresholds: Thresholds,
  ) {
    const holdUs = (thresholds.holdMs ?? 0) * MS_US;
    // Tolerance for timestamp jitter: ten samples at 100 Hz must count as 100 ms.
    this.holdUs = holdUs - Math.min(0.02 * holdUs, 2 * MS_US);
  }

  evaluate(cursor: MergedCursor): ConditionResult {
    const gate = this.evaluateGate ? this.evaluateGate(cursor) : 1;
    if (gate === 0) return 'clear';
    const { above, below, isInclusive, hysteresis = 0, evaluateLimit } = this.thresholds;
    const value = this.evaluateValue(cursor);
    const compared = evaluateLimit ? value - evaluateLimit(cursor) : value;
    if (Number.isNaN(compared)) return 'unknown';
    let excess = above === undefined ? (below === undefined ? Math.abs(compared) : below - compared) : compared - above;
    if (above !== undefined && below !== undefined) excess = Math.max(excess, below - compared);
    const isOver = isInclusive ? excess >= 0 : excess > 0;
    if (!isOver && (excess <= -hysteresis || (above ?? below) === undefined)) return 'clear';
    if (Number.isNaN(gate)) return 'unknown';
    this.value = value;
    this.excess = excess;
    this.sinceUs = cursor.timeUs;
    return isOver ? 'over' : 'between';
  }

  isContiguous(cursor: MergedCursor): boolean {
    return cursor.isContiguous;
  }
}

/**
 * Detects a signal that has no samples for `timeoutS`. Input 0 is the signal and input 1 is the vehicle's heartbeat.
 * Only time in which the vehicle sends other signals counts, so a car that is switched off or a lost connection raises
 * no alarm.
 */
export class NoDataCondition implements AlarmCondition {
  readonly holdUs = 0;
  readonly dependsOnMissingSpans = true;
  value = Number.NaN;
  excess = 0;
  sinceUs = 0;

  constructor(
    private readonly signal: Series,
    private readonly evaluateGate: Evaluator | undefined,
    private readonly timeoutS: number,
    /** A signal with no samples counts as silent from `sinceUs`, when the rule was first evaluated. */
    private readonly noDataTimer: { sinceUs: number },
    private readonly context: StageContext,
  ) {}

  evaluate(cursor: MergedCursor): ConditionResult {
    const { values, indices, timeUs } = cursor;
    const lastUs = this.signal.timeUs[indices[0]!] ?? this.noDataTimer.sinceUs;
    const gate = this.evaluateGate ? this.evaluateGate(cursor) : 1;
    if (lastUs === timeUs || gate === 0) return 'clear';
    const silentSinceUs = Math.max(lastUs, values[1]!, findLastEndUs(this.context.missingSpans, timeUs));
    this.sinceUs = this.evaluateGate ? timeUs : silentSinceUs;
    return timeUs - silentSinceUs >= this.timeoutS * SECOND_US && !Number.isNaN(gate) ? 'over' : 'between';
  }

  isContiguous(): boolean {
    return true;
  }
}
