/** The wire format of the relay's alarm log. Times are on the shared axis. */
import * as v from 'valibot';

export const ALARMS_PATH = '/live/alarms';

/** The relay also stores this form, so its keys must not change. */
export const LoggedAlarmSchema = v.object({
  id: v.string(),
  vehicle: v.string(),
  /** The id of the rule's level: the rule's id, with a suffix for its critical level. */
  levelId: v.string(),
  name: v.string(),
  severity: v.picklist(['info', 'warning', 'critical']),
  /** Empty for an expression. */
  signal: v.string(),
  startUs: v.number(),
  endUs: v.optional(v.number()),
  /** Absent for a no-data rule, and if it is not finite. */
  peak: v.optional(v.number()),
  peakUs: v.number(),
  hasGap: v.boolean(),
  isLate: v.boolean(),
  acknowledgement: v.optional(v.object({ author: v.string(), atUs: v.number() })),
});

export type LoggedAlarm = v.InferOutput<typeof LoggedAlarmSchema>;

/** The response to `GET /live/alarms`. Each `vehicle` parameter selects a vehicle, and the default is all. */
export const AlarmLogSchema = v.object({
  /** Newest first. */
  alarms: v.array(LoggedAlarmSchema),
  /** Sentences for the user on what the relay currently fails to check, store or post. */
  warnings: v.array(v.string()),
});

export type AlarmLogResponse = v.InferOutput<typeof AlarmLogSchema>;

/** Two relays, or a relay and a page, estimate a car's clock offset separately, so an alarm's times differ by up to this. */
export const ALARM_TIME_TOLERANCE_US = 500_000;

/** Returns a key that is equal for the alarms of one level of a rule, on one signal of one vehicle. */
export function getAlarmKey({ vehicle, levelId, signal }: Pick<LoggedAlarm, 'vehicle' | 'levelId' | 'signal'>): string {
  return JSON.stringify([vehicle, levelId, signal]);
}
