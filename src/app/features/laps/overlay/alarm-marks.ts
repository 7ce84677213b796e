/** Marks the alarms of the overlaid laps, which often explain why one lap departs from the others. */
import { interpolateLinear } from '../../../../analysis/laps/overlay';
import type { AlarmEvent } from '../../../../analysis/results';
import { SECOND_US } from '../../../../time/units';
import type { CanvasSurface } from '../../../rendering/canvas/canvas-host';
import type { LapComparison } from './lap-comparison';

export interface AlarmMark {
  name: string;
  fromM: number;
  toM: number;
}

/** Returns the `events` that start in the lap, on the overlay's distance axis. */
export function findAlarmMarks(
  { lap, overlay, completedDistanceM }: LapComparison,
  events: readonly AlarmEvent[],
): AlarmMark[] {
  const toDistanceM = (atUs: number) =>
    interpolateLinear(lap.elapsedS, overlay.lapDistanceM, (atUs - lap.startUs) / SECOND_US);
  return events.flatMap(({ name, startUs, endUs = Number.POSITIVE_INFINITY }) => {
    const [fromM, toM] = [toDistanceM(startUs), toDistanceM(endUs)];
    return Number.isNaN(fromM) ? [] : { name, fromM, toM: Number.isNaN(toM) ? completedDistanceM : toM };
  });
}

/** Paints each mark as a bar along the top, in its lap's colour. A name that would overlap another is omitted. */
export function paintAlarmMarks(
  { context, remPx, renderStyle }: CanvasSurface,
  marks: readonly (AlarmMark & { colour: string })[],
  distanceToX: (metres: number) => number,
  [leftPx, rightPx]: [number, number],
): void {
  Object.assign(context, { textAlign: 'left', strokeStyle: renderStyle.palette.panel, lineWidth: remPx * 0.3 });
  // The first lane's title is at the left.
  let freeFromPx = leftPx + 6 * remPx;
  for (const { name, fromM, toM, colour } of marks.toSorted((a, b) => a.fromM - b.fromM)) {
    const [fromPx, toPx] = [Math.max(leftPx, distanceToX(fromM)), Math.min(rightPx, distanceToX(toM))];
    if (fromPx > toPx) continue;
    context.fillStyle = colour;
    context.fillRect(fromPx, 0, Math.max(toPx - fromPx, remPx / 4), remPx / 4);
    const { width } = context.measureText(name);
    const textPx = Math.min(fromPx, rightPx - width);
    if (textPx < freeFromPx) continue;
    context.strokeText(name, textPx, remPx * 0.85);
    context.fillText(name, textPx, remPx * 0.85);
    freeFromPx = textPx + width + remPx / 2;
  }
}
