/** Divides the page's sample budget among the sessions of a comparison. */
import { clamp } from '../../../util/clamp';
import { SAMPLE_BUDGET } from '../../session/retention';
import type { Session } from '../../session/session';
import { iterateAllSeries } from '../../session/telemetry';

/** Includes the main session. */
export const MAX_SHOWN_SESSIONS = 6;
/** The least that a source that loads on demand is given, as a fraction of the budget. */
const MIN_SHARE = 0.05;

/** A comparison has no room for another session. The message is for the user. */
export class CapacityError extends Error {}

function countSamples({ telemetry }: Session): number {
  return iterateAllSeries(telemetry.getState()).reduce((count, { series }) => count + series.length, 0);
}

/** Whether the session holds all its samples, as it cannot fetch them again. */
export function isFullyLoaded({ source }: Session): boolean {
  return !source.isLive && !source.setSampleBudget;
}

export function countLogSamples(sessions: readonly Session[]): number {
  return sessions.filter(isFullyLoaded).reduce((count, log) => count + countSamples(log), 0);
}

/**
 * A log needs all its samples. The live session keeps what it has, up to half of `totalCount`, and can grow to half of
 * what the logs leave. The server's runs divide the rest equally. `excessCount` is positive if they do not fit.
 */
export function allocateSampleBudgets(
  live: Session,
  shown: readonly Session[],
  totalCount = SAMPLE_BUDGET,
): { budgets: Map<Session, number>; excessCount: number } {
  const runs = shown.filter((session) => session !== live && !isFullyLoaded(session));
  const freeCount = totalCount - countLogSamples(shown);
  const minCount = MIN_SHARE * totalCount;
  const minLiveCount = clamp(countSamples(live), minCount, totalCount / 2);
  const maxLiveCount = freeCount - runs.length * minCount;
  const isFollowing = live.vehicleSelection.getState().vehicles.length > 0;
  const targetLiveCount = runs.length === 0 ? freeCount : isFollowing ? freeCount / 2 : 0;
  const liveCount = Math.max(minLiveCount, Math.min(targetLiveCount, maxLiveCount));
  const runCount = Math.floor(Math.max(minCount, (freeCount - liveCount) / runs.length));
  return {
    budgets: new Map([[live, Math.floor(liveCount)], ...runs.map((run) => [run, runCount] as const)]),
    excessCount: minLiveCount - maxLiveCount,
  };
}

const formatMillions = (count: number) => `${Math.ceil(count / 1e5) / 10} million`;

/** Throws `CapacityError` if `shownCount` sessions leave no room for another. */
export function assertSessionSlot(shownCount: number): void {
  if (shownCount >= MAX_SHOWN_SESSIONS)
    throw new CapacityError(`A comparison holds at most ${MAX_SHOWN_SESSIONS} runs. Close one first.`);
}

/** Throws `CapacityError` if `added` cannot be shown together with `others` and `pendingCount` more samples. */
export function assertCapacity(live: Session, others: readonly Session[], added: Session, pendingCount = 0): void {
  assertSessionSlot(others.length);
  const excessCount = allocateSampleBudgets(live, [...others, added]).excessCount + pendingCount;
  if (others.length > 0 && excessCount > 0)
    throw new CapacityError(
      `Comparing ${added.source.name} needs ${formatMillions(excessCount)} samples more than the ${formatMillions(SAMPLE_BUDGET)} that the page can hold. Close another run or log first.`,
    );
}
