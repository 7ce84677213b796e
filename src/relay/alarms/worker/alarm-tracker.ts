import { randomUUID } from 'node:crypto';
import { getEventLevelId, getRuleId } from '../../../analysis/alarms/rule-levels';
import type { AlarmRule } from '../../../analysis/definitions';
import type { AlarmEvent } from '../../../analysis/results';
import { getAlarmKey, type LoggedAlarm } from '../../../protocol/alarms';
import { MS_US, SECOND_US } from '../../../time/units';
import { isEqual } from '../../../util/equality';
import type { VehicleEvaluator } from './vehicle-evaluator';

/** An orphan ends when its rule has had samples for this long, plus the rule's own delay, without an event. */
const ORPHAN_TIMEOUT_US = 2 * SECOND_US;

/** A logged alarm that has not ended, and for which the analysis has no event, as after a restart. */
interface Orphan {
  alarm: LoggedAlarm;
  /** Since when its rule has had samples, in wall time. */
  checkedSinceUs?: number;
}

interface TrackedAlarm {
  alarm: LoggedAlarm;
  /** Wall time minus vehicle time when the event was found. It is constant, so that clock drift changes no record. */
  offsetUs: number;
  /** The orphan that the event continues. */
  predecessor: LoggedAlarm | undefined;
}

function getRuleDelayUs(rule: AlarmRule): number {
  return rule.kind === 'no-data' ? rule.seconds * SECOND_US : (rule.holdMs ?? 0) * MS_US;
}

/** Returns the more extreme peak of two parts of an alarm. */
function selectPeak(rule: AlarmRule | undefined, first: LoggedAlarm, second: LoggedAlarm) {
  const { above = Number.POSITIVE_INFINITY, below = Number.NEGATIVE_INFINITY } =
    rule?.kind === 'no-data' ? {} : (rule ?? {});
  const getExcess = ({ peak = Number.NaN }: LoggedAlarm) => Math.max(peak - above, below - peak);
  const { peak, peakUs } = getExcess(second) > getExcess(first) ? second : first;
  return { peak, peakUs };
}

/** Converts one vehicle's analysis events to logged alarms, whose ids are stable across a restart. */
export class AlarmTracker {
  /** By event id. */
  #trackedAlarms = new Map<string, TrackedAlarm>();
  readonly #orphans = new Map<string, Orphan>();
  #revision = -1;

  constructor(
    private readonly vehicle: string,
    openAlarms: readonly LoggedAlarm[],
  ) {
    for (const alarm of openAlarms) this.#orphans.set(getAlarmKey(alarm), { alarm });
  }

  get openAlarms(): LoggedAlarm[] {
    const all = [...this.#orphans.values(), ...this.#trackedAlarms.values()];
    return all.map(({ alarm }) => alarm).filter(({ endUs }) => endUs === undefined);
  }

  /** Returns the alarms that have changed since the last call. `stepUs` converts relay time to wall time. */
  collectChanges(evaluator: VehicleEvaluator, rules: ReadonlyMap<string, AlarmRule>, stepUs: number): LoggedAlarm[] {
    const { analysis } = evaluator;
    const changes: LoggedAlarm[] = [];
    if (analysis.revisions.alarms !== this.#revision) {
      this.#revision = analysis.revisions.alarms;
      const events = analysis.getAlarmEvents().reverse();
      const oldAlarms = this.#trackedAlarms;
      const eventIds = new Set(events.map(({ id }) => id));
      for (const [id, { alarm }] of oldAlarms)
        if (!eventIds.has(id) && alarm.endUs === undefined) this.#orphans.set(getAlarmKey(alarm), { alarm });
      this.#trackedAlarms = new Map();
      for (const event of events) {
        const old = oldAlarms.get(event.id);
        const tracked = this.#trackEvent(event, old, evaluator.offsetUs + stepUs, rules.get(event.ruleId));
        this.#trackedAlarms.set(event.id, tracked);
        if (!isEqual(tracked.alarm, old?.alarm)) changes.push(tracked.alarm);
      }
    }
    return [...changes, ...this.#endOrphans(evaluator, rules, stepUs)];
  }

  #trackEvent(event: AlarmEvent, old: TrackedAlarm | undefined, newOffsetUs: number, rule?: AlarmRule): TrackedAlarm {
    const { name, severity, signal, hasGap, isLate } = event;
    const identity = { vehicle: this.vehicle, levelId: getEventLevelId(event), signal };
    const offsetUs = old?.offsetUs ?? newOffsetUs;
    const predecessor = old ? old.predecessor : this.#orphans.get(getAlarmKey(identity))?.alarm;
    if (!old) this.#orphans.delete(getAlarmKey(identity));
    const alarm: LoggedAlarm = {
      id: old?.alarm.id ?? predecessor?.id ?? randomUUID(),
      ...identity,
      name,
      severity,
      startUs: Math.round(event.startUs + offsetUs),
      endUs: event.endUs === undefined ? undefined : Math.round(event.endUs + offsetUs),
      peak: Number.isFinite(event.peak) ? event.peak : undefined,
      peakUs: Math.round(event.peakUs + offsetUs),
      hasGap,
      isLate,
    };
    if (predecessor) {
      const startUs = Math.min(predecessor.startUs, alarm.startUs);
      Object.assign(alarm, selectPeak(rule, predecessor, alarm), { startUs, hasGap: true });
    }
    return { alarm, offsetUs, predecessor };
  }

  #endOrphans(evaluator: VehicleEvaluator, rules: ReadonlyMap<string, AlarmRule>, stepUs: number): LoggedAlarm[] {
    const { analysis, signals } = evaluator;
    const lastSampleUs = evaluator.lastSampleUs + stepUs;
    const endedAlarms: LoggedAlarm[] = [];
    for (const [key, orphan] of this.#orphans) {
      const { levelId, signal } = orphan.alarm;
      const rule = rules.get(getRuleId(levelId));
      const { error, missingSignals } = analysis.getRuleStatus(getRuleId(levelId));
      // Of the signals that a wildcard matches, only the alarm's own matters.
      const hasData = signals.has(signal)
        ? !missingSignals.includes(signal)
        : missingSignals.length === 0 && (signal === '' || analysis.channels.has(signal));
      if (!rule) this.#orphans.delete(key);
      else if (error || !hasData || signals.size === 0) orphan.checkedSinceUs = undefined;
      else {
        orphan.checkedSinceUs ??= lastSampleUs;
        if (lastSampleUs - orphan.checkedSinceUs < ORPHAN_TIMEOUT_US + getRuleDelayUs(rule)) continue;
        this.#orphans.delete(key);
        endedAlarms.push({ ...orphan.alarm, endUs: orphan.checkedSinceUs, hasGap: true });
      }
    }
    return endedAlarms;
  }
}
