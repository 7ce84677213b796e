import { SEVERITIES, type Severity } from '../../../analysis/definitions';
import type { AlarmSummary } from '../../../analysis/results';

/** The minimum time between sounds, unless the severity rises. An active critical alarm repeats at this interval. */
const MIN_SOUND_INTERVAL_MS = 4_000;

/** Decides when to play an alarm sound, and for which severity. */
export class AlarmSoundScheduler {
  private soundedEventIds = new Set<string>();
  private lastSound = { atMs: Number.NEGATIVE_INFINITY, rank: -1 };

  /** Returns the severity to play at `nowMs`, if any, and marks the unacknowledged events as sounded. */
  selectSeverity(
    summaries: readonly { vehicle: string; summary: AlarmSummary }[],
    nowMs: number,
  ): Severity | undefined {
    const unacknowledged = summaries.flatMap(({ vehicle, summary: { events, severity, state } }) =>
      events
        .filter(({ isAcknowledged }) => !isAcknowledged)
        .map(({ id }) => ({
          id: `${vehicle} ${id}`,
          severity,
          shouldRepeat: severity === 'critical' && state === 'active',
        })),
    );
    const dueEvents = unacknowledged.filter(({ id, shouldRepeat }) => shouldRepeat || !this.soundedEventIds.has(id));
    const rank = dueEvents.reduce((maxRank, { severity }) => Math.max(maxRank, SEVERITIES.indexOf(severity)), -1);
    if (rank < 0 || (nowMs - this.lastSound.atMs < MIN_SOUND_INTERVAL_MS && rank <= this.lastSound.rank))
      return undefined;
    this.soundedEventIds = new Set(unacknowledged.map(({ id }) => id));
    this.lastSound = { atMs: nowMs, rank };
    return SEVERITIES[rank];
  }
}
