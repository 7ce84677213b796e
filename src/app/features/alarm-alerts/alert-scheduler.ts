import { SEVERITIES } from '../../../analysis/definitions';
import type { AlarmSummary } from '../../../analysis/results';

/** A rule that chatters alerts at most this often. */
const MIN_ALERT_INTERVAL_MS = 30_000;

/** One level of a rule on one vehicle, with events that nobody has acknowledged. */
export interface Alert {
  key: string;
  vehicle: string;
  summary: AlarmSummary;
}

/** Returns the unacknowledged alarms, most severe first. */
export function listAlerts(summariesByVehicle: readonly (readonly [string, readonly AlarmSummary[]])[]): Alert[] {
  const getRank = ({ summary }: Alert) => SEVERITIES.indexOf(summary.severity);
  return summariesByVehicle
    .flatMap(([vehicle, summaries]) =>
      summaries
        .filter(({ isAcknowledged }) => !isAcknowledged)
        .map((summary) => ({ key: JSON.stringify([vehicle, summary.ruleId, summary.severity]), vehicle, summary })),
    )
    .sort((a, b) => getRank(b) - getRank(a));
}

/** Decides which alarms are new to the user. */
export class AlertScheduler {
  private readonly lastAlerts = new Map<string, { eventId: string | undefined; atMs: number }>();

  /** Returns those of `alerts` whose newest event has not been announced, and marks them as announced. */
  selectDueAlerts(alerts: readonly Alert[], nowMs: number): Alert[] {
    return alerts.filter(({ key, summary }) => {
      const eventId = summary.events[0]?.id;
      const last = this.lastAlerts.get(key);
      if (last && (last.eventId === eventId || nowMs - last.atMs < MIN_ALERT_INTERVAL_MS)) return false;
      this.lastAlerts.set(key, { eventId, atMs: nowMs });
      return true;
    });
  }
}
