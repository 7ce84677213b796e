import { HOUR_US, MINUTE_US, SECOND_US } from '../time/units';
import type { LineCounter } from './diagnostics';
import { AmbiguousInputError, getOverride } from './errors';
import { YEAR_2000_US } from './formats/table/time-column';
import type { ParseOverrides } from './types';

const RESTART_CHOICES = new Map([
  ['append', 'the clock started again: put these rows after the others'],
  ['sort', 'the rows are out of order: sort them by time'],
]);
/**
 * A backward step counts as a restart only after this many forward steps, so a file in descending time order has none.
 */
const STEPS_BEFORE_RESTART = 3;
const MAX_KNOWN_SHIFTS = 1000;

/** Other dates that go back are out of order, but a 12-hour clock or the end of summer time goes back by whole hours. */
function isSetBackByHours(backwardUs: number, usualStepUs: number): boolean {
  const hours = Math.round(backwardUs / HOUR_US);
  return hours > 0 && usualStepUs <= MINUTE_US && Math.abs(backwardUs - hours * HOUR_US) <= SECOND_US + 2 * usualStepUs;
}

/** Follows the times of consecutive rows, and finds where their clock restarted. */
export class RestartShifter {
  private readonly override: string | undefined;
  private previousUs = Number.NaN;
  private stepUs = 0;
  private stepsForward = 0;
  private shiftUs = 0;

  /** `restarts` receives the line of each restart. `knownShiftsUs` is shared with this shifter's siblings. */
  constructor(
    private readonly overrides: ParseOverrides,
    private readonly restarts: LineCounter,
    private readonly knownShiftsUs: number[] = [],
  ) {
    this.override = getOverride(overrides, 'restarts', RESTART_CHOICES);
  }

  /** Returns a shifter for another signal of the same vehicle. Signals that restart together stay aligned. */
  createSibling(): RestartShifter {
    return new RestartShifter(this.overrides, this.restarts, this.knownShiftsUs);
  }

  /**
   * Returns `rowUs`, shifted so that time keeps increasing across clock restarts. Sorting would interleave two
   * sessions, so a restart throws an {@link AmbiguousInputError} unless the `restarts` option says what to do.
   */
  toContinuousUs(rowUs: number, line: number): number {
    const { override, restarts } = this;
    const stepUs = rowUs - this.previousUs;
    if (stepUs > 0) {
      this.stepUs = stepUs;
      this.stepsForward++;
    } else if (stepUs < 0) {
      const isLargeStep = -stepUs > Math.min(SECOND_US, this.stepUs * (this.stepsForward - 0.5));
      const mayBeRestart = rowUs < YEAR_2000_US || isSetBackByHours(-stepUs, this.stepUs);
      if (isLargeStep && mayBeRestart && this.stepsForward >= STEPS_BEFORE_RESTART && override !== 'sort') {
        const cause = `On line ${line} the time goes back from ${this.previousUs / SECOND_US} s to ${rowUs / SECOND_US} s. Why?`;
        if (!override) throw new AmbiguousInputError('restarts', cause, RESTART_CHOICES);
        const shiftUs = this.shiftUs + this.stepUs - stepUs;
        const knownShiftUs = this.knownShiftsUs.find(
          (knownUs) => knownUs > this.shiftUs && Math.abs(knownUs - shiftUs) <= SECOND_US + 2 * this.stepUs,
        );
        this.shiftUs = knownShiftUs ?? shiftUs;
        if (knownShiftUs === undefined) {
          if (this.knownShiftsUs.length < MAX_KNOWN_SHIFTS) this.knownShiftsUs.push(shiftUs);
          restarts.add(line);
        }
      }
      this.stepsForward = 0;
    }
    this.previousUs = rowUs;
    return rowUs + this.shiftUs;
  }
}
