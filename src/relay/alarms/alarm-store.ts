import { ALARM_TIME_TOLERANCE_US, getAlarmKey, type LoggedAlarm, LoggedAlarmSchema } from '../../protocol/alarms';
import type { TeamEntry } from '../../protocol/team';
import type { TeamAcknowledgement } from '../../team/documents';
import { MS_US } from '../../time/units';
import type { AlarmRecords } from './alarm-records';

const RECORD_KIND = 'alarm';
export const MAX_LOGGED_ALARMS = 5_000;

const measureDistanceUs = ({ startUs, endUs = Number.POSITIVE_INFINITY }: LoggedAlarm, timeUs: number): number =>
  Math.max(0, startUs - timeUs, timeUs - endUs);

/** The relay's alarm log. */
export class AlarmStore {
  readonly #alarms = new Map<string, LoggedAlarm>();

  constructor(private readonly records: AlarmRecords) {}

  async load(): Promise<void> {
    for (const alarm of await this.records.load(RECORD_KIND, LoggedAlarmSchema)) this.#alarms.set(alarm.id, alarm);
  }

  /** Newest first. */
  listAlarms(): LoggedAlarm[] {
    return [...this.#alarms.values()].sort((a, b) => b.startUs - a.startUs);
  }

  listOpenAlarms(): LoggedAlarm[] {
    return [...this.#alarms.values()].filter(({ endUs }) => endUs === undefined);
  }

  /** Adds or replaces `alarm`, which retains an earlier acknowledgement. Returns its previous state. */
  setAlarm(alarm: LoggedAlarm): LoggedAlarm | undefined {
    const previous = this.#alarms.get(alarm.id);
    const merged = { ...alarm, acknowledgement: previous?.acknowledgement ?? alarm.acknowledgement };
    this.#alarms.set(alarm.id, merged);
    this.records.save(RECORD_KIND, alarm.id, merged);
    return previous;
  }

  /** Applies entries of the team's acknowledgements, each to the nearest alarm. Returns the newly acknowledged alarms. */
  applyAcknowledgements(entries: Iterable<TeamEntry>): LoggedAlarm[] {
    const alarmsByKey = Map.groupBy(this.#alarms.values(), getAlarmKey);
    const acknowledgedAlarms: LoggedAlarm[] = [];
    for (const { value, author, atMs } of entries) {
      if (value === null) continue;
      const { vehicle, ruleId: levelId, signal, timesUs, offsetUs } = value as TeamAcknowledgement;
      // The last time is inside the event. The first is its start, which a small error would move outside it.
      const timeUs = timesUs.at(-1)! + offsetUs;
      let nearest: LoggedAlarm | undefined;
      for (const alarm of alarmsByKey.get(getAlarmKey({ vehicle, levelId, signal })) ?? []) {
        const maxDistanceUs = nearest ? measureDistanceUs(nearest, timeUs) : ALARM_TIME_TOLERANCE_US;
        if (measureDistanceUs(alarm, timeUs) < maxDistanceUs) nearest = alarm;
      }
      if (!nearest || this.#alarms.get(nearest.id)!.acknowledgement) continue;
      const acknowledged = { ...nearest, acknowledgement: { author, atUs: atMs * MS_US } };
      this.setAlarm(acknowledged);
      acknowledgedAlarms.push(acknowledged);
    }
    return acknowledgedAlarms;
  }

  /** Deletes the oldest ended alarms of the rules that have the most, so that one that chatters does not evict the others. */
  evictExcess(): void {
    if (this.#alarms.size <= MAX_LOGGED_ALARMS) return;
    const endedAlarms = this.listAlarms().filter(({ endUs }) => endUs !== undefined);
    const groups = Map.groupBy(endedAlarms, ({ vehicle, levelId }) => JSON.stringify([vehicle, levelId]));
    const ranked = [...groups.values()].flatMap((group) => group.map((alarm, rank) => ({ alarm, rank })));
    ranked.sort((a, b) => b.rank - a.rank || a.alarm.startUs - b.alarm.startUs);
    for (const { alarm } of ranked.slice(0, this.#alarms.size - 0.9 * MAX_LOGGED_ALARMS)) {
      this.#alarms.delete(alarm.id);
      this.records.save(RECORD_KIND, alarm.id, undefined);
    }
  }
}
