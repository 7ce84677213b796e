import { type ChannelGraph, collectDependencies } from '../channels/channel-graph';
import { type AlarmRule, SEVERITIES } from '../definitions';
import { isStale } from '../incremental/derived-series';
import { MAX_TIME_US, MIN_TIME_US } from '../incremental/spans';
import type { StageContext } from '../incremental/stage';
import type { AlarmAcknowledgement, AlarmEvent, AlarmSummary, DefinitionError, RuleLimit } from '../results';
import type { SetupConstant } from '../setup/setup-timeline';
import type { AlarmLogEntry, RuleSnapshot } from '../snapshot';
import { isOverlapping } from './alarm-log';
import { type CompiledRule, compileRule } from './compile-rule';
import { expandRuleLevels, getCriticalLevelId, getRuleId } from './rule-levels';
import { RuleStage } from './rule-stage';

const MAX_LOGGED_EVENTS = 2_000;

interface ActiveRule {
  /** One level of a rule. */
  rule: AlarmRule;
  compiled: CompiledRule;
  stage: RuleStage;
}

/** A rule's validation error, if any, and what it depends on. */
interface RuleStatus {
  error?: DefinitionError;
  dependencies: Set<string>;
  constants?: SetupConstant[];
  peakSignal?: string | undefined;
}

const createLogKey = (ruleId: string, signal: string) => JSON.stringify([ruleId, signal]);

function toAlarmEvent(
  { ruleId: levelId, name, severity, signal }: Omit<RuleSnapshot, 'entries'>,
  entry: AlarmLogEntry,
): AlarmEvent {
  const { id, startUs, peak, peakUs, hasGap, isLate, isAcknowledged } = entry;
  const endUs = entry.endUs < MAX_TIME_US ? entry.endUs : undefined;
  const ruleId = getRuleId(levelId);
  return { id, ruleId, name, severity, signal, startUs, endUs, peak, peakUs, hasGap, isLate, isAcknowledged };
}

/**
 * An event that a backfill revealed was never displayed while active, so it needs acknowledgement as if `rule` were
 * latching.
 */
function needsAttention(rule: AlarmRule, entry: AlarmLogEntry, recentUs: number): boolean {
  const staysVisible = rule.latching === true || entry.isLate || entry.endUs > recentUs;
  return entry.endUs === MAX_TIME_US || (!entry.isAcknowledged && staysVisible);
}

/** Of two entries with an equal `excess`, such as those of a no-data rule, the one that ends later is worse. */
function isWorse(entry: AlarmLogEntry, other: AlarmLogEntry): boolean {
  return entry.excess === other.excess ? entry.endUs > other.endUs : entry.excess > other.excess;
}

function toRuleSnapshot({ rule, compiled, stage }: ActiveRule): RuleSnapshot {
  return {
    ruleId: rule.id,
    name: rule.name,
    severity: rule.severity,
    signal: compiled.signal,
    ...stage.createSnapshot(),
  };
}

/** Whether the banner can show the critical level's `criticalEntry` in place of `entry`, without hiding anything. */
function supersedes(criticalEntry: AlarmLogEntry, entry: AlarmLogEntry): boolean {
  return (
    isOverlapping(criticalEntry, entry) &&
    (criticalEntry.endUs === MAX_TIME_US || entry.endUs < MAX_TIME_US) &&
    (entry.isAcknowledged || !criticalEntry.isAcknowledged)
  );
}

function collectLimits(activeRules: Iterable<ActiveRule>): Map<string, RuleLimit[]> {
  const limitsBySignal = new Map<string, RuleLimit[]>();
  for (const { rule, compiled } of activeRules) {
    const limits = compiled.limits.map((value) => ({ ruleName: rule.name, severity: rule.severity, value }));
    for (const name of compiled.signalNames) limitsBySignal.set(name, [...(limitsBySignal.get(name) ?? []), ...limits]);
  }
  return limitsBySignal;
}

const compareNewestFirst = (a: AlarmEvent, b: AlarmEvent) =>
  b.startUs - a.startUs || (a.ruleId + a.signal < b.ruleId + b.signal ? -1 : 1);

/** Evaluates all alarm rules of one vehicle, and holds their logs. */
export class AlarmEvaluator {
  revision = 0;
  stages: RuleStage[] = [];
  /** By rule id. */
  readonly ruleStatuses = new Map<string, RuleStatus>();
  limitsBySignal: ReadonlyMap<string, readonly RuleLimit[]> = new Map();
  private activeRules = new Map<string, ActiveRule>();
  /** The logs of rules that are removed, disabled, or not yet configured after a reload. */
  private readonly inactiveLogs: Map<string, RuleSnapshot>;
  private noDataTimers = new Map<string, { sinceUs: number }>();
  /** By log key, the sorted times of `setAcknowledgements`. */
  private acknowledgedTimesUs = new Map<string, number[]>();

  constructor(
    private readonly context: StageContext,
    restored: readonly RuleSnapshot[],
  ) {
    this.inactiveLogs = new Map(restored.map((snapshot) => [createLogKey(snapshot.ruleId, snapshot.signal), snapshot]));
  }

  /** Moves the logs of the signal `oldName` to `newName`, for those of `rules` that now name it. Call `configure` next. */
  renameSignal(oldName: string, newName: string, rules: readonly AlarmRule[]): void {
    for (const level of rules.flatMap(expandRuleLevels)) {
      if (level.kind === 'expression' || level.signal !== newName) continue;
      const [oldKey, newKey] = [createLogKey(level.id, oldName), createLogKey(level.id, newName)];
      const activeRule = this.activeRules.get(oldKey);
      const inactiveLog = this.inactiveLogs.get(oldKey);
      if (activeRule)
        this.activeRules.set(newKey, { ...activeRule, compiled: { ...activeRule.compiled, signal: newName } });
      if (inactiveLog) this.inactiveLogs.set(newKey, { ...inactiveLog, signal: newName });
      this.activeRules.delete(oldKey);
      this.inactiveLogs.delete(oldKey);
    }
  }

  configure(definitions: readonly AlarmRule[], graph: ChannelGraph, isEdit: boolean): void {
    const rules = definitions.flatMap(expandRuleLevels);
    const previousRules = this.activeRules;
    this.activeRules = new Map();
    this.ruleStatuses.clear();
    this.noDataTimers = new Map(rules.map(({ id }) => [id, this.noDataTimers.get(id) ?? { sinceUs: MAX_TIME_US }]));
    const nonEmptyLogs = [...this.inactiveLogs.values(), ...[...previousRules.values()].map(toRuleSnapshot)].filter(
      ({ entries }) => entries.length > 0,
    );
    for (const rule of rules) {
      const statusId = getRuleId(rule.id);
      if (rule.disabled || this.ruleStatuses.get(statusId)?.error) continue;
      const signals = nonEmptyLogs.filter(({ ruleId }) => ruleId === rule.id).map(({ signal }) => signal);
      const outcome = compileRule(
        rule,
        graph,
        this.context,
        this.noDataTimers.get(rule.id)!,
        signals,
        this.activeRules.size,
      );
      const compiledRules = 'result' in outcome ? outcome.result : [];
      const dependencies = collectDependencies([...new Set(compiledRules.flatMap(({ inputs }) => inputs))]);
      if ('error' in outcome) this.ruleStatuses.set(statusId, { ...outcome, dependencies });
      else {
        this.ruleStatuses.set(statusId, {
          dependencies: compiledRules.length === 0 && 'signal' in rule ? new Set([rule.signal]) : dependencies,
          constants: compiledRules.flatMap(({ constants }) => constants),
          peakSignal: compiledRules[0]?.peakSignal,
        });
        for (const compiled of compiledRules) this.activateRule(rule, compiled, previousRules, isEdit);
      }
    }
    for (const [key, activeRule] of previousRules) {
      if (this.activeRules.has(key)) continue;
      if (activeRule.stage.log.entries.length > 0) this.inactiveLogs.set(key, toRuleSnapshot(activeRule));
      activeRule.stage.setInputs([]);
    }
    let inactiveEntryCount = 0;
    for (const [key, { entries }] of [...this.inactiveLogs].reverse()) {
      inactiveEntryCount += entries.length;
      if (inactiveEntryCount > MAX_LOGGED_EVENTS && isEdit) this.inactiveLogs.delete(key);
    }
    this.stages = [...this.activeRules.values()].map(({ stage }) => stage);
    this.limitsBySignal = collectLimits(this.activeRules.values());
    this.applyAcknowledgements();
    this.revision++;
  }

  /** Starts the no-data timeout of new rules. It applies to signals that have no samples yet. */
  startNoDataTimers(): void {
    if (this.context.nowUs === MIN_TIME_US) return;
    for (const noDataTimer of this.noDataTimers.values())
      if (noDataTimer.sinceUs === MAX_TIME_US) noDataTimer.sinceUs = this.context.nowUs;
  }

  updateLogs(): void {
    let entryCount = 0;
    for (const [key, { stage }] of this.activeRules) {
      if (stage.updateLog()) {
        stage.log.acknowledgeAt(this.acknowledgedTimesUs.get(key) ?? []);
        this.revision++;
      }
      entryCount += Math.max(0, stage.log.entries.length - 1);
    }
    if (entryCount <= MAX_LOGGED_EVENTS * 1.25) return;
    const startsUs = Float64Array.from(
      this.stages.flatMap(({ log }) => log.entries.map(({ startUs }) => startUs)),
    ).sort();
    for (const { log } of this.stages) log.evictBefore(startsUs.at(-MAX_LOGGED_EVENTS)!);
  }

  getEvents(): AlarmEvent[] {
    const activeEvents = [...this.activeRules.values()]
      .map(toRuleSnapshot)
      .flatMap((snapshot) => snapshot.entries.map((entry) => toAlarmEvent(snapshot, entry)));
    const inactiveEvents = [...this.inactiveLogs.values()].flatMap((snapshot) =>
      snapshot.entries.map((entry) =>
        toAlarmEvent(snapshot, {
          ...entry,
          endUs: entry.endUs < MAX_TIME_US ? entry.endUs : snapshot.evaluatedUs,
          isAcknowledged: true,
        }),
      ),
    );
    return [...activeEvents, ...inactiveEvents].sort(compareNewestFirst);
  }

  getSummaries(recentUs: number): AlarmSummary[] {
    const summaries = new Map<string, AlarmSummary>();
    const worstEntries = new Map<string, AlarmLogEntry>();
    for (const activeRule of this.activeRules.values()) {
      const { rule, compiled, stage } = activeRule;
      const allEntries = stage.log.entries.filter((entry) => needsAttention(rule, entry, recentUs));
      if (allEntries.length === 0) continue;
      const criticalEntries = this.getCriticalEntries(activeRule).filter((entry) =>
        needsAttention(rule, entry, recentUs),
      );
      const entries = allEntries.filter((entry) => !criticalEntries.some((other) => supersedes(other, entry)));
      if (entries.length === 0) continue;
      const { id: levelId, name, severity } = rule;
      const snapshot = toRuleSnapshot(activeRule);
      const evicted = rule.latching ? stage.log.worstEvictedInterval : undefined;
      const candidates = evicted ? [...entries, { ...entries[0]!, ...evicted }] : entries;
      const worstEntry = candidates.reduce((worst, entry) => (isWorse(entry, worst) ? entry : worst));
      const worstEvent = toAlarmEvent(snapshot, worstEntry);
      const summary: AlarmSummary = summaries.get(levelId) ?? {
        ruleId: getRuleId(levelId),
        name,
        severity,
        state: 'ended',
        isAcknowledged: true,
        events: [],
        worstEvent,
        isTruncated: false,
        signals: [],
      };
      if (!worstEntries.has(levelId) || isWorse(worstEntry, worstEntries.get(levelId)!)) {
        worstEntries.set(levelId, worstEntry);
        summary.worstEvent = worstEvent;
      }
      summary.isTruncated ||= evicted !== undefined;
      summaries.set(levelId, summary);
      summary.events.push(...entries.map((entry) => toAlarmEvent(snapshot, entry)));
      summary.signals.push(...compiled.signalNames);
      summary.isAcknowledged &&= entries.every((entry) => entry.isAcknowledged);
      if (entries.at(-1)!.endUs < MAX_TIME_US || summary.state === 'active') continue;
      const evaluatedInputs = stage.inputs.slice(rule.kind === 'no-data' ? 1 : 0);
      const isInputMissing = evaluatedInputs.some(
        (input) => isStale(input, this.context.nowUs) || Number.isNaN(input.values[input.length - 1]),
      );
      summary.state = isInputMissing || this.context.setup.findProblem(compiled.constants) ? 'unknown' : 'active';
    }
    const getPriority = (summary: AlarmSummary) =>
      (summary.isAcknowledged ? 0 : SEVERITIES.length) + SEVERITIES.indexOf(summary.severity);
    for (const { events } of summaries.values()) events.sort(compareNewestFirst);
    return [...summaries.values()].sort(
      (a, b) => getPriority(b) - getPriority(a) || compareNewestFirst(a.events[0]!, b.events[0]!),
    );
  }

  /** Acknowledging a critical level's event also acknowledges the lower level's event that it is part of. */
  acknowledge(ids?: readonly string[]): AlarmAcknowledgement[] {
    const selectedIds = ids && new Set(ids);
    this.revision++;
    return [...this.activeRules.values()].flatMap((activeRule) => {
      const {
        rule,
        compiled: { signal },
        stage,
      } = activeRule;
      const unacknowledgedEntries = stage.log.entries.filter((entry) => !entry.isAcknowledged);
      const criticalEntries = this.getCriticalEntries(activeRule).filter(({ id }) => selectedIds?.has(id));
      for (const entry of unacknowledgedEntries)
        if (criticalEntries.some((other) => isOverlapping(other, entry))) selectedIds?.add(entry.id);
      stage.log.acknowledge(stage.createSnapshot().evaluatedUs, selectedIds);
      return unacknowledgedEntries
        .filter((entry) => entry.isAcknowledged)
        .map(({ startUs, acknowledgedUs }) => ({ ruleId: rule.id, signal, timesUs: [startUs, acknowledgedUs] }));
    });
  }

  setAcknowledgements(acknowledgements: readonly AlarmAcknowledgement[]): void {
    const groups = Map.groupBy(acknowledgements, ({ ruleId, signal }) => createLogKey(ruleId, signal));
    this.acknowledgedTimesUs = new Map(
      Array.from(groups, ([key, group]) => [key, group.flatMap(({ timesUs }) => timesUs).sort((a, b) => a - b)]),
    );
    this.applyAcknowledgements();
    this.revision++;
  }

  createSnapshot(): RuleSnapshot[] {
    return [...this.inactiveLogs.values(), ...[...this.activeRules.values()].map(toRuleSnapshot)].filter(
      ({ entries }) => entries.length > 0,
    );
  }

  private getCriticalEntries({ rule, compiled }: ActiveRule): readonly AlarmLogEntry[] {
    return this.activeRules.get(createLogKey(getCriticalLevelId(rule.id), compiled.signal))?.stage.log.entries ?? [];
  }

  private applyAcknowledgements(): void {
    for (const [key, timesUs] of this.acknowledgedTimesUs) this.activeRules.get(key)?.stage.log.acknowledgeAt(timesUs);
  }

  private activateRule(
    rule: AlarmRule,
    compiled: CompiledRule,
    previousRules: Map<string, ActiveRule>,
    isEdit: boolean,
  ): void {
    const key = createLogKey(rule.id, compiled.signal);
    const stage = previousRules.get(key)?.stage ?? new RuleStage(key, this.context, this.inactiveLogs.get(key));
    this.inactiveLogs.delete(key);
    stage.isReevaluating ||= isEdit && previousRules.get(key)?.compiled.definitionKey !== compiled.definitionKey;
    stage.configure(compiled.definitionKey, compiled.condition);
    stage.constants = compiled.constants;
    stage.setInputs(compiled.inputs.map(({ series }) => series));
    this.activeRules.set(key, { rule, compiled, stage });
  }
}
