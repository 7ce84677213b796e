import { countWhile } from '../../time/binary-search';
import { ALL_TIME, type Span } from '../../time/span';
import { MS_US } from '../../time/units';
import { isEqual } from '../../util/equality';
import { getNewestUs } from '../incremental/derived-series';
import { MergedCursor } from '../incremental/merged-cursor';
import { MAX_TIME_US, MIN_TIME_US, replaceWithin } from '../incremental/spans';
import { Stage, type StageContext } from '../incremental/stage';
import type { RuleSnapshot } from '../snapshot';
import { type AlarmInterval, AlarmLog, toAlarmInterval } from './alarm-log';
import type { AlarmCondition } from './conditions';

/** After a late sample, evaluation restarts from the preceding multiple of this interval. */
const CHECKPOINT_INTERVAL_US = 250 * MS_US;

/**
 * The alarm in progress, if any. Its `raisedUs` is `MAX_TIME_US` until the condition has been true for the hold time.
 */
type RuleState = AlarmInterval | undefined;

/** Evaluates one rule on one signal or expression. */
export class RuleStage extends Stage {
  readonly log: AlarmLog;
  /**
   * True while a rule that the user just edited is evaluated over past samples. Alarms found then are not marked late.
   */
  isReevaluating = false;
  protected override gridUs = CHECKPOINT_INTERVAL_US;
  private condition!: AlarmCondition;
  private definitionKey: string | undefined;
  /** The state at the end of each checkpoint interval in which it changed. */
  private readonly checkpoints: { atUs: number; state: RuleState }[] = [];
  private readonly endedIntervals: { atUs: number; interval: AlarmInterval }[] = [];
  /** Alarms from the snapshot. Any number of their samples may be loaded again. */
  private readonly restoredIntervals: AlarmInterval[];
  /** The alarm that was active in the snapshot. `isResumed` is set once evaluation has passed `atUs`. */
  private restoredActive: { atUs: number; state: AlarmInterval; isResumed: boolean } | undefined;
  private unloggedFromUs = MAX_TIME_US;
  /**
   * The newest evaluated timestamp, from which live evaluation continues. `MIN_TIME_US` if earlier samples have
   * changed.
   */
  private headUs = MIN_TIME_US;

  constructor(
    id: string,
    private readonly context: StageContext,
    restored: RuleSnapshot | undefined,
  ) {
    super();
    const entries = restored?.entries ?? [];
    const intervals = entries.map(toAlarmInterval);
    const last = intervals.at(-1);
    this.log = new AlarmLog(id, entries);
    this.definitionKey = restored?.definitionKey;
    this.restoredIntervals = intervals.map((interval) => ({
      ...interval,
      endUs: interval.endUs < MAX_TIME_US ? interval.endUs : restored!.evaluatedUs,
    }));
    if (last?.endUs === MAX_TIME_US)
      this.restoredActive = { atUs: restored!.evaluatedUs, state: last, isResumed: false };
  }

  /** Sets `condition`. If `definitionKey`, its hash, has changed, all stored samples are evaluated again. */
  configure(definitionKey: string, condition: AlarmCondition): void {
    this.condition = condition;
    if (definitionKey === this.definitionKey) return;
    this.definitionKey = definitionKey;
    this.restoredActive = undefined;
    this.log.worstEvictedInterval = undefined;
    this.invalidate(ALL_TIME);
  }

  override handleMissingSpanChange(span: Span): void {
    if (this.condition.dependsOnMissingSpans) this.invalidate({ fromUs: span.fromUs, toUs: MAX_TIME_US });
  }

  override handleSetupChange(fromUs: number, isEdit: boolean): void {
    this.isReevaluating ||= isEdit;
    super.handleSetupChange(fromUs, isEdit);
  }

  override finalizeBefore(beforeUs: number): void {
    super.finalizeBefore(beforeUs);
    this.checkpoints.splice(0, countWhile(this.checkpoints, ({ atUs }) => atUs < this.finalizedUs) - 1);
    const loggedFromUs = Math.min(this.log.entries[0]?.startUs ?? MAX_TIME_US, this.unloggedFromUs, this.finalizedUs);
    this.endedIntervals.splice(
      0,
      countWhile(this.endedIntervals, ({ atUs }) => atUs < loggedFromUs),
    );
  }

  /** Writes the changed intervals to `log`, and returns whether it changed. */
  updateLog(): boolean {
    const fromUs = this.unloggedFromUs;
    const { isReevaluating } = this;
    this.isReevaluating &&= this.hasWorkBefore(MAX_TIME_US);
    if (fromUs === MAX_TIME_US) return false;
    this.unloggedFromUs = MAX_TIME_US;
    const activeInterval =
      this.restoredActive?.isResumed === false ? this.restoredActive.state : this.checkpoints.at(-1)?.state;
    const intervals = activeInterval && activeInterval.raisedUs < MAX_TIME_US ? [activeInterval] : [];
    // Start from the beginning of an entry that overlaps `fromUs`, because a restored interval may be part of it.
    const precedingEntry = this.log.entries.findLast(({ startUs }) => startUs < fromUs);
    const sinceUs = precedingEntry && precedingEntry.endUs >= fromUs ? precedingEntry.startUs + 1 : fromUs;
    for (let index = this.endedIntervals.length - 1; index >= 0 && this.endedIntervals[index]!.atUs >= sinceUs; index--)
      intervals.push(this.endedIntervals[index]!.interval);
    intervals.unshift(...this.restoredIntervals.filter(({ endUs }) => endUs >= sinceUs));
    return this.log.replaceFrom(sinceUs, intervals, isReevaluating ? undefined : this.context);
  }

  createSnapshot(): Pick<RuleSnapshot, 'definitionKey' | 'evaluatedUs' | 'entries'> {
    const evaluatedUs = Math.max(
      this.restoredActive?.atUs ?? MIN_TIME_US,
      this.checkpoints.at(-1)?.atUs ?? MIN_TIME_US,
      ...this.inputs.map(getNewestUs),
    );
    return { definitionKey: this.definitionKey!, evaluatedUs, entries: this.log.entries };
  }

  protected override invalidate(span: Span): void {
    if (span.fromUs <= this.headUs) this.headUs = MIN_TIME_US;
    super.invalidate(span);
  }

  protected compute({ fromUs, toUs }: Span): boolean {
    const isAtHead = toUs === MAX_TIME_US && this.headUs >= fromUs && this.headUs < fromUs + CHECKPOINT_INTERVAL_US;
    const span = { fromUs: isAtHead ? this.headUs + 1 : fromUs, toUs };
    const oldEndState = this.getStateBefore(span.toUs);
    const checkpoints: typeof this.checkpoints = [];
    const endedIntervals: typeof this.endedIntervals = [];
    let state = this.getStateBefore(span.fromUs);
    let checkpointState = state;
    let checkpointUs = MIN_TIME_US;
    const cursor = new MergedCursor(this.inputs, span);
    while (cursor.next()) {
      if (cursor.timeUs >= checkpointUs) {
        if (state !== checkpointState) checkpoints.push({ atUs: cursor.previousUs, state });
        checkpointState = state;
        checkpointUs = (Math.floor(cursor.timeUs / CHECKPOINT_INTERVAL_US) + 1) * CHECKPOINT_INTERVAL_US;
      }
      state = this.computeNextState(state, cursor, endedIntervals);
    }
    if (state !== checkpointState) checkpoints.push({ atUs: cursor.timeUs, state });
    this.headUs = toUs === MAX_TIME_US && cursor.timeUs >= fromUs ? cursor.timeUs : MIN_TIME_US;
    // Only the last state in each checkpoint interval is needed.
    const isContinued = isAtHead && checkpoints.length > 0;
    const replacedFromUs = isContinued
      ? Math.min(span.fromUs, Math.floor(checkpoints[0]!.atUs / CHECKPOINT_INTERVAL_US) * CHECKPOINT_INTERVAL_US)
      : span.fromUs;
    const hasEndStateChanged = !isEqual(state, oldEndState);
    // Retain the old state at `toUs`, so that the next span's evaluation can detect the difference.
    if (hasEndStateChanged && span.toUs < MAX_TIME_US) checkpoints.push({ atUs: span.toUs, state: oldEndState });
    replaceWithin(this.checkpoints, { fromUs: replacedFromUs, toUs }, checkpoints);
    const removedIntervals = replaceWithin(this.endedIntervals, span, endedIntervals);
    if (hasEndStateChanged || removedIntervals.length + endedIntervals.length > 0) {
      this.unloggedFromUs = Math.min(this.unloggedFromUs, span.fromUs);
    }
    return hasEndStateChanged;
  }

  private computeNextState(
    previousState: RuleState,
    cursor: MergedCursor,
    endedIntervals: typeof this.endedIntervals,
  ): RuleState {
    const { condition, restoredActive } = this;
    const { timeUs } = cursor;
    const result = condition.evaluate(cursor);
    let state = previousState;
    if (restoredActive && cursor.previousUs < restoredActive.atUs && restoredActive.atUs <= timeUs) {
      restoredActive.isResumed = true;
      this.unloggedFromUs = Math.min(this.unloggedFromUs, restoredActive.atUs);
      if (!state || state.raisedUs === MAX_TIME_US) state = restoredActive.state;
    }
    if (state?.raisedUs === MAX_TIME_US) {
      if (!condition.isContiguous(cursor)) state = undefined;
      else if (timeUs - state.startUs >= condition.holdUs) state = { ...state, raisedUs: timeUs };
      else if (result !== 'over') state = undefined;
    }
    if (!state) {
      if (result !== 'over') return undefined;
      const { sinceUs: startUs, value: peak, excess } = condition;
      return {
        startUs,
        raisedUs: condition.holdUs > 0 ? MAX_TIME_US : timeUs,
        endUs: MAX_TIME_US,
        peak,
        peakUs: startUs,
        excess,
        hasGap: false,
      };
    }
    if (!state.hasGap && (result === 'unknown' || !condition.isContiguous(cursor))) state = { ...state, hasGap: true };
    if (result === 'clear') {
      endedIntervals.push({ atUs: timeUs, interval: { ...state, endUs: timeUs } });
      return undefined;
    }
    const isPeak = result === 'over' && condition.excess > state.excess;
    return isPeak ? { ...state, peak: condition.value, peakUs: timeUs, excess: condition.excess } : state;
  }

  private getStateBefore(timeUs: number): RuleState {
    return this.checkpoints[countWhile(this.checkpoints, ({ atUs }) => atUs < timeUs) - 1]?.state;
  }
}
