import type { WideSignal } from '../../../logs/formats/csv-export/write';
import { type ClockState, createCarTimeConverter } from '../../../series/car-clock';
import { concatColumns } from '../../../series/columns';
import type { SeriesSnapshot } from './snapshot';

/** Returns the shared axis minus the car's clock, as that clock has been since its last step. */
function getCarClockOffsetUs({ offsetUs, segments }: ClockState): number {
  return offsetUs + (segments.toSorted((a, b) => a.lastIngestUs - b.lastIngestUs).at(-1)?.shiftUs ?? 0);
}

/** Returns what a wide file adds to a time of the vehicle that has `clock`. */
export function getWideShiftUs(clock: ClockState, wideClock: ClockState): number {
  return clock.offsetUs - getCarClockOffsetUs(wideClock);
}

/**
 * Converts a snapshot's times to those of the file. Long rows have the car's own timestamps. Wide rows must be in time
 * order and comparable between vehicles, so they are all on `wideClock`, without its steps.
 */
export function toFileTime(
  { clock, chunks, unit, ...signal }: SeriesSnapshot,
  wideClock: ClockState | undefined,
): WideSignal {
  const { timeUs, values, segmentIds } = concatColumns(chunks.splice(0));
  const wideShiftUs = wideClock && getWideShiftUs(clock, wideClock);
  const toFileUs = wideShiftUs === undefined ? createCarTimeConverter(clock) : (atUs: number) => atUs + wideShiftUs;
  for (let index = 0; index < timeUs.length; index++)
    timeUs[index] = Math.round(toFileUs(timeUs[index]!, segmentIds[index]!));
  return { ...signal, ...(unit && { unit }), carUs: timeUs, values };
}
