import { MIN_STEP_US } from './segment-table';

/** Rows of samples as parallel columns, in arrival order. */
export interface SampleRows<T> {
  names: string[];
  carUs: number[];
  ingestUs: number[];
  values: T[];
}

/** A signal's last timestamp before a batch, and its sample interval. Each is NaN if it is unknown. */
export interface SignalPosition {
  newestCarUs: number;
  intervalUs: number;
}

/** What preceded a batch on its stream. */
export interface BatchContext {
  /** The ingest time of the previous row, if there was one. */
  silenceFromUs: number | undefined;
  /** Whether that row was in a batch too. */
  followsBatch: boolean;
  getPosition(name: string): SignalPosition;
}

/** An advance of up to this many sample intervals continues a signal. */
const MAX_INTERVAL_COUNT = 2.5;
/** With slower signals, the errors of the estimate would look like clock steps. */
const MAX_RESOLUTION_US = 500_000;

/**
 * Returns, for each row, the time since the first row was measured, with its largest increment and the longest time
 * that one signal spans. The rows are assumed to be in measurement order, so the fast signals time the slow ones and each other's steps.
 */
function measureElapsedTimes({ names, carUs }: SampleRows<unknown>) {
  const lastRows = new Map<string, number>();
  const previousRows = names.map((name, row) => {
    const previousRow = lastRows.get(name);
    lastRows.set(name, row);
    return previousRow;
  });
  const advancesUs = Float64Array.from(previousRows, (previousRow, row) => carUs[row]! - carUs[previousRow ?? row]!);
  const sortedUs = advancesUs.filter((advanceUs) => advanceUs > 0).sort();
  const medianUs = sortedUs[sortedUs.length >> 1] ?? 0;
  const elapsedUs = new Float64Array(names.length);
  const signalSpansUs = new Float64Array(names.length);
  for (const [row, previousRow] of previousRows.entries()) {
    elapsedUs[row] = elapsedUs[row - 1] ?? 0;
    if (previousRow === undefined) continue;
    const isContinuous = advancesUs[row]! >= 0 && advancesUs[row]! <= MAX_INTERVAL_COUNT * medianUs;
    const advanceUs = isContinuous ? advancesUs[row]! : 0;
    elapsedUs[row] = Math.max(elapsedUs[row]!, elapsedUs[previousRow]! + advanceUs);
    signalSpansUs[row] = signalSpansUs[previousRow]! + advanceUs;
  }
  const resolutionUs = elapsedUs.reduce((max, atUs, row) => Math.max(max, atUs - (elapsedUs[row - 1] ?? 0)), 0);
  return { elapsedUs, resolutionUs, maxSignalSpanUs: signalSpansUs.reduce((a, b) => Math.max(a, b)) };
}

/** Returns the first row that does not continue its signal, and by how much its timestamp differs from the last. */
function findFirstJump({ names, carUs }: SampleRows<unknown>, getPosition: (name: string) => SignalPosition) {
  const positions = new Map<string, SignalPosition>();
  for (const [row, name] of names.entries()) {
    const { newestCarUs, intervalUs } = positions.get(name) ?? getPosition(name);
    const jumpUs = carUs[row]! - newestCarUs;
    if (jumpUs < 0 || jumpUs > MAX_INTERVAL_COUNT * intervalUs + MIN_STEP_US) return { row, jumpUs };
    positions.set(name, { newestCarUs: carUs[row]!, intervalUs: jumpUs || intervalUs });
  }
  return undefined;
}

/**
 * Returns the ingest time that each row of `batch` would have had if the radio had sent it at once, or undefined if the
 * rows were not measured in the silence before it, or are too slow to time it.
 */
export function estimateUnbatchedTimes(
  batch: SampleRows<unknown>,
  { silenceFromUs, followsBatch, getPosition }: BatchContext,
): number[] | undefined {
  const { elapsedUs, resolutionUs, maxSignalSpanUs } = measureElapsedTimes(batch);
  const endUs = batch.ingestUs.at(-1)!;
  const toleranceUs = MIN_STEP_US + 2 * resolutionUs;
  const durationUs = elapsedUs.at(-1)!;
  const jump = findFirstJump(batch, getPosition);
  const silenceUs =
    silenceFromUs === undefined ? maxSignalSpanUs + Math.max(0, jump?.jumpUs ?? 0) : endUs - silenceFromUs;
  /** The part of the silence in which nothing was measured. */
  let idleUs = silenceUs - durationUs;
  if (durationUs === 0 || resolutionUs > MAX_RESOLUTION_US || idleUs < -toleranceUs) return undefined;
  if (idleUs <= toleranceUs) idleUs = 0;
  // A clock that goes back after a pause is a late upload, unless it is a regular batch or an uptime.
  else if (jump && jump.jumpUs < 0 && !followsBatch && Math.abs(batch.carUs[jump.row]!) > silenceUs) return undefined;
  const pauseUs = !jump ? 0 : jump.jumpUs < 0 ? idleUs : Math.min(idleUs, jump.jumpUs);
  const startUs = endUs - durationUs - idleUs;
  return batch.ingestUs.map((ingestUs, row) =>
    Math.min(ingestUs, startUs + elapsedUs[row]! + (jump && row >= jump.row ? pauseUs : 0)),
  );
}
