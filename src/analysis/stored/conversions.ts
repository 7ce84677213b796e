/** Converts analysis snapshots to and from their stored form, field by field, so that no in-memory name is serialized. */
import type { IntegralCheckpoint } from '../channels/integral';
import type { Severity } from '../definitions';
import type {
  AlarmLogEntry,
  AnalysisSnapshot,
  LapAccumulator,
  LapCrossing,
  LapSnapshot,
  LapsSnapshot,
  LastSample,
  RuleSnapshot,
} from '../snapshot';
import { fromStoredLapTrace, toStoredLapTrace } from './lap-trace';
import type {
  StoredAccumulator,
  StoredAlarmEntry,
  StoredCheckpoint,
  StoredCrossing,
  StoredLap,
  StoredLaps,
  StoredLastSample,
  StoredRule,
  StoredSnapshot,
} from './schema';

const TO_STORED_SEVERITY: Record<Severity, StoredRule['severity']> = {
  info: 'info',
  warning: 'warning',
  critical: 'critical',
};
const FROM_STORED_SEVERITY: Record<StoredRule['severity'], Severity> = {
  info: 'info',
  warning: 'warning',
  critical: 'critical',
};

function toStoredCheckpoint(checkpoint: IntegralCheckpoint): StoredCheckpoint {
  return { atUs: checkpoint.atUs, total: checkpoint.total, rate: checkpoint.rate, isEstimate: checkpoint.isEstimate };
}

function fromStoredCheckpoint(stored: StoredCheckpoint): IntegralCheckpoint {
  return { atUs: stored.atUs, total: stored.total, rate: stored.rate, isEstimate: stored.isEstimate };
}

function toStoredAlarmEntry(entry: AlarmLogEntry): StoredAlarmEntry {
  return {
    id: entry.id,
    startUs: entry.startUs,
    raisedUs: entry.raisedUs,
    endUs: entry.endUs,
    peak: entry.peak,
    peakUs: entry.peakUs,
    excess: entry.excess,
    hasGap: entry.hasGap,
    anchorUs: entry.anchorUs,
    acknowledgedUs: entry.acknowledgedUs,
    isLate: entry.isLate,
    isAcknowledged: entry.isAcknowledged,
  };
}

function fromStoredAlarmEntry(stored: StoredAlarmEntry): AlarmLogEntry {
  return {
    id: stored.id,
    startUs: stored.startUs,
    raisedUs: stored.raisedUs,
    endUs: stored.endUs,
    peak: stored.peak,
    peakUs: stored.peakUs,
    excess: stored.excess,
    hasGap: stored.hasGap,
    anchorUs: stored.anchorUs,
    acknowledgedUs: stored.acknowledgedUs,
    isLate: stored.isLate,
    isAcknowledged: stored.isAcknowledged,
  };
}

function toStoredRule(rule: RuleSnapshot): StoredRule {
  return {
    ruleId: rule.ruleId,
    name: rule.name,
    severity: TO_STORED_SEVERITY[rule.severity],
    signal: rule.signal,
    recipe: rule.definitionKey,
    seenUs: rule.evaluatedUs,
    entries: rule.entries.map(toStoredAlarmEntry),
  };
}

function fromStoredRule(stored: StoredRule): RuleSnapshot {
  return {
    ruleId: stored.ruleId,
    name: stored.name,
    severity: FROM_STORED_SEVERITY[stored.severity],
    signal: stored.signal,
    definitionKey: stored.recipe,
    evaluatedUs: stored.seenUs,
    entries: stored.entries.map(fromStoredAlarmEntry),
  };
}

function toStoredCrossing(crossing: LapCrossing): StoredCrossing {
  return {
    atUs: crossing.atUs,
    earliestUs: crossing.earliestUs,
    counter: crossing.counter,
    step: crossing.step,
    number: crossing.number,
    recipe: crossing.definitionKey,
  };
}

function fromStoredCrossing(stored: StoredCrossing): LapCrossing {
  return {
    atUs: stored.atUs,
    earliestUs: stored.earliestUs,
    counter: stored.counter,
    step: stored.step,
    number: stored.number,
    definitionKey: stored.recipe,
  };
}

/** Omits the clock segment, because segments are renumbered after a reload. */
function toStoredLastSample(sample: LastSample): StoredLastSample {
  return { atUs: sample.atUs, value: sample.value, lapseUs: sample.expiryUs };
}

function fromStoredLastSample(stored: StoredLastSample): LastSample {
  return { atUs: stored.atUs, value: stored.value, expiryUs: stored.lapseUs, segmentId: stored.run };
}

function toStoredAccumulator(accumulator: LapAccumulator): StoredAccumulator {
  return {
    count: accumulator.count,
    min: accumulator.min,
    max: accumulator.max,
    sum: accumulator.sum,
    change: accumulator.change,
    integral: accumulator.integral,
    hasGap: accumulator.hasGap,
    isEstimate: accumulator.isEstimate,
    last: accumulator.last && toStoredLastSample(accumulator.last),
  };
}

function fromStoredAccumulator(stored: StoredAccumulator): LapAccumulator {
  return {
    count: stored.count,
    min: stored.min,
    max: stored.max,
    sum: stored.sum,
    change: stored.change,
    integral: stored.integral,
    hasGap: stored.hasGap,
    isEstimate: stored.isEstimate,
    last: stored.last && fromStoredLastSample(stored.last),
  };
}

function toStoredLap(lap: LapSnapshot): StoredLap {
  return {
    fromUs: lap.fromUs,
    toUs: lap.toUs,
    tallies: lap.accumulators.map(([signal, accumulator]) => [signal, toStoredAccumulator(accumulator)]),
    summary: lap.summary,
  };
}

function fromStoredLap(stored: StoredLap): LapSnapshot {
  return {
    fromUs: stored.fromUs,
    toUs: stored.toUs,
    accumulators: stored.tallies.map(([signal, accumulator]) => [signal, fromStoredAccumulator(accumulator)]),
    summary: stored.summary,
  };
}

function toStoredLaps(laps: LapsSnapshot): StoredLaps {
  return {
    originUs: laps.originUs,
    crossings: laps.crossings.map(toStoredCrossing),
    laps: laps.laps.map(toStoredLap),
    columns: laps.columns,
    pinnedUs: laps.pinnedUs,
    traces: laps.traces.map(toStoredLapTrace),
  };
}

function fromStoredLaps(stored: StoredLaps): LapsSnapshot {
  return {
    originUs: stored.originUs,
    crossings: stored.crossings.map(fromStoredCrossing),
    laps: stored.laps.map(fromStoredLap),
    columns: stored.columns,
    pinnedUs: stored.pinnedUs,
    traces: stored.traces.map(fromStoredLapTrace),
  };
}

export function toStoredSnapshot(snapshot: AnalysisSnapshot): StoredSnapshot {
  return {
    totals: snapshot.checkpoints.map(([key, checkpoint]) => [key, toStoredCheckpoint(checkpoint)]),
    alarms: snapshot.alarms.map(toStoredRule),
    laps: toStoredLaps(snapshot.laps),
  };
}

export function fromStoredSnapshot(stored: StoredSnapshot): AnalysisSnapshot {
  return {
    checkpoints: stored.totals.map(([key, checkpoint]) => [key, fromStoredCheckpoint(checkpoint)]),
    alarms: stored.alarms.map(fromStoredRule),
    laps: fromStoredLaps(stored.laps),
  };
}
