import { MS_US, SECOND_US } from '../../../time/units';
import { formatCount, quoteText } from '../../diagnostics';
import { AmbiguousInputError, getOverride } from '../../errors';
import type { ParseDiagnostic, ParseOverrides } from '../../types';
import type { TableColumn } from './schema';
import type { VehicleRows } from './vehicle-rows';

const CHOICES = new Map([
  ['spread', 'the clock is coarser than the rows: space them evenly'],
  ['keep', 'the rows were measured together: keep their time, and drop exact repeats'],
]);
/** Rows that share a finer tick are close enough to their true time. */
const MIN_COARSE_TICK_US = 100 * MS_US;
const MIN_REPEATED_SHARE = 0.3;
const MIN_REPEATED_ROWS = 5;

function findTickUs(timesUs: Float64Array): number {
  let tickUs = Number.POSITIVE_INFINITY;
  for (let index = 1; index < timesUs.length; index++)
    tickUs = Math.min(tickUs, Math.abs(timesUs[index]! - timesUs[index - 1]!) || tickUs);
  return tickUs;
}

function countRepeats(timesUs: Float64Array): number {
  let count = 0;
  for (let index = 1; index < timesUs.length; index++) if (timesUs[index] === timesUs[index - 1]) count++;
  return count;
}

/** The first and last groups are usually incomplete, so they get the spacing of their neighbours. */
function spreadTimes(timesUs: Float64Array, tickUs: number): void {
  const starts = [...timesUs.keys().filter((index) => timesUs[index] !== timesUs[index - 1]), timesUs.length];
  const getSize = (group: number) => starts[group + 1]! - starts[group]! || 0;
  for (let group = 0; group < starts.length - 1; group++) {
    const size = getSize(group);
    const slotCount = Math.max(size, group === 0 ? getSize(1) : group === starts.length - 2 ? getSize(group - 1) : 0);
    const firstSlot = group === 0 ? slotCount - size : 0;
    for (let row = 0; row < size; row++)
      timesUs[starts[group]! + row]! += Math.round(((firstSlot + row) * tickUs) / slotCount);
  }
}

/** Asks what to do if many rows of a wide table share one tick of a coarse clock, and applies the answer. */
export function resolveRepeatedTimes(
  rows: VehicleRows,
  time: TableColumn,
  overrides: ParseOverrides,
): ParseDiagnostic[] {
  const rowTimesUs = rows.rowTimes.getOwnTimes();
  const lists = rows.getColumnLists();
  const repeatCount = countRepeats(rowTimesUs);
  const minCount = Math.max(MIN_REPEATED_ROWS, MIN_REPEATED_SHARE * rowTimesUs.length);
  const override = getOverride(overrides, 'repeatedTimes', CHOICES);
  if (repeatCount < minCount || override === 'keep') return [];
  const tickUs = findTickUs(rowTimesUs);
  // Rows with one time may each have different signals.
  const hasRepeatedSignal = lists.some((list) => list.length - (rowTimesUs.length - repeatCount) >= minCount);
  if (tickUs < MIN_COARSE_TICK_US || !hasRepeatedSignal) return [];
  const cause = `${formatCount(repeatCount, 'row')} of ${rowTimesUs.length.toLocaleString('en')} repeat the previous row's time in ${quoteText(time.name)}.`;
  if (!override) throw new AmbiguousInputError('repeatedTimes', `${cause} Why?`, CHOICES);
  const spreadUs = Number.isFinite(tickUs) ? tickUs : SECOND_US;
  for (const list of [rows.rowTimes, ...lists]) spreadTimes(list.getOwnTimes(), spreadUs);
  return [{ kind: 'changed', text: `${cause} They are spaced evenly over ${spreadUs / SECOND_US} s.` }];
}
