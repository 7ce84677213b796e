/** Validates an alarm rule and compiles it to a condition and its input series. */

import { compilePatterns, findPatternError, isGlob } from '../../protocol/glob';
import {
  type ChannelGraph,
  type ChannelNode,
  collectConstants,
  parseSignalExpression,
} from '../channels/channel-graph';
import type { AlarmRule } from '../definitions';
import { catchExpressionError, collectReferences, type ExpressionNode, isConstantNode } from '../expression/ast';
import { MAX_TIME_US } from '../incremental/spans';
import type { StageContext } from '../incremental/stage';
import type { DefinitionError } from '../results';
import type { SetupConstant } from '../setup/setup-timeline';
import { computeRuleKey } from '../stored/definition-keys';
import { type AlarmCondition, NoDataCondition, ThresholdCondition, type Thresholds } from './conditions';
import { getMaxHeartbeatGapUs, HeartbeatStage } from './heartbeat';

const MAX_COMPILED_RULES = 5_000;
const TOO_MANY_SIGNALS_ERROR: DefinitionError = {
  field: 'signal',
  message: `Alarm rules can check at most ${MAX_COMPILED_RULES} signals in total`,
  from: 0,
  to: 0,
};

/** A rule compiled for one signal, or for its expression. */
export interface CompiledRule {
  signal: string;
  definitionKey: string;
  inputs: ChannelNode[];
  constants: SetupConstant[];
  /** The signals and channels that the rule refers to directly. */
  signalNames: string[];
  /** The thresholds that each of `signalNames` is compared with. Empty if the rule compares a computed value. */
  limits: number[];
  /** The signal whose unit the peak has: the first of `signalNames`, unless the rule compares a computed value. */
  peakSignal: string | undefined;
  condition: AlarmCondition;
}

/** A limit from the set-up has the value of the last run, and is omitted if that has none. */
function listLimits({ above, below, evaluateLimit }: Thresholds): number[] {
  const offset = evaluateLimit?.({ values: [], timeUs: MAX_TIME_US }) ?? 0;
  return [above, below].flatMap((limit) => (limit === undefined || Number.isNaN(offset) ? [] : limit + offset));
}

/** Whether the value of `node` is always that of one of its signals. */
function isSignalValue(node: ExpressionNode): boolean {
  return node.kind === 'signal' || (node.kind === 'aggregate' && (node.reducer === 'min' || node.reducer === 'max'));
}

/**
 * Splits a comparison such as `power > 80` into the value `power` and a threshold, so that the alarm has a peak and can
 * use hysteresis.
 */
function extractThreshold(node: ExpressionNode, graph: ChannelGraph): { node: ExpressionNode; thresholds: Thresholds } {
  const [left, right] = node.kind === 'operation' && /^[<>]=?$/.test(node.name) ? node.operands : [];
  const [value, limit] = left && isConstantNode(left) ? [right, left] : [left, right];
  const isUsable = limit?.kind === 'number' ? Number.isFinite(limit.value) : limit && isConstantNode(limit);
  if (node.kind !== 'operation' || !value || !limit || !isUsable) return { node, thresholds: {} };
  const side = node.name.startsWith('>') === (value === left) ? 'above' : 'below';
  const limitFields =
    limit.kind === 'number'
      ? { [side]: limit.value }
      : { [side]: 0, evaluateLimit: graph.compileFormula(limit, []).evaluate };
  return { node: value, thresholds: { ...limitFields, isInclusive: node.name.endsWith('=') } };
}

function validateRule(rule: AlarmRule): DefinitionError | undefined {
  const reason = rule.kind !== 'expression' && findPatternError([rule.signal])?.reason;
  if (reason)
    return { field: 'signal', message: `This wildcard is not valid: ${reason}`, from: 0, to: rule.signal.length };
  if (rule.kind === 'no-data') return undefined;
  const createLimitsError = (message: string): DefinitionError => ({ field: 'limits', message, from: 0, to: 0 });
  const { above, below, hysteresis = 0 } = rule;
  if (above === undefined && below === undefined && rule.kind === 'limit')
    return createLimitsError('Enter an upper or a lower limit');
  const { critical = {} } = rule;
  if (listLimits(rule).length === 0 && listLimits(critical).length > 0)
    return createLimitsError('A critical level needs an upper or a lower limit before it');
  if (critical.above !== undefined && critical.above <= (above ?? below!))
    return createLimitsError(`Critical above must be higher than ${above ?? below}`);
  if (critical.below !== undefined && critical.below >= (below ?? above!))
    return createLimitsError(`Critical below must be lower than ${below ?? above}`);
  if (above === undefined || below === undefined || above - below >= 2 * hysteresis) return undefined;
  return createLimitsError(
    above < below ? 'The upper limit is below the lower one' : 'With this much hysteresis, the alarm could never end',
  );
}

/**
 * Expands a rule's `signal` to names. A glob also matches channels. An exact signal or channel name takes precedence
 * over a glob.
 */
function expandSignalPattern(pattern: string, graph: ChannelGraph): string[] {
  if (!isGlob(pattern) || graph.signals.has(pattern) || graph.channels.has(pattern)) return [pattern];
  return [...graph.matchSignals(pattern), ...[...graph.channels.keys()].filter(compilePatterns([pattern]))];
}

/**
 * Compiles `rule` once for each signal that it matches, including those in `loggedSignals`, which may have no series
 * now. `compiledCount` is the number already compiled for other rules.
 */
export function compileRule(
  rule: AlarmRule,
  graph: ChannelGraph,
  context: StageContext,
  noDataTimer: { sinceUs: number },
  loggedSignals: readonly string[],
  compiledCount = 0,
): { result: CompiledRule[] } | { error: DefinitionError } {
  const error = validateRule(rule);
  if (error) return { error };
  const gate = catchExpressionError('gate', () => {
    const node = rule.gate?.trim() ? parseSignalExpression(rule.gate) : undefined;
    if (node) graph.compileFormula(node, []);
    return node;
  });
  if ('error' in gate) return gate;
  const compileGate = (inputs: ChannelNode[]) => gate.result && graph.compileFormula(gate.result, inputs);
  const definitionKey = computeRuleKey(rule);

  if (rule.kind === 'expression') {
    return catchExpressionError('expression', () => {
      const root = parseSignalExpression(rule.expression);
      const { node, thresholds } =
        (rule.above ?? rule.below) === undefined ? extractThreshold(root, graph) : { node: root, thresholds: {} };
      const inputs: ChannelNode[] = [];
      const { evaluate } = graph.compileFormula(node, inputs);
      const signalNames = collectReferences(node).flatMap((reference) =>
        reference.kind === 'signal' ? reference.name : graph.matchSignals(reference.pattern),
      );
      const condition = new ThresholdCondition(evaluate, compileGate(inputs)?.evaluate, { ...rule, ...thresholds });
      const limits = isSignalValue(node) ? listLimits({ ...rule, ...thresholds }) : [];
      const constants = collectConstants(inputs, root, gate.result);
      const peakSignal = isSignalValue(node) ? signalNames[0] : undefined;
      return [{ signal: '', definitionKey, inputs, constants, signalNames, limits, peakSignal, condition }];
    });
  }

  const matchingLoggedSignals = loggedSignals.filter(compilePatterns([rule.signal]));
  const names = [...new Set([...expandSignalPattern(rule.signal, graph), ...matchingLoggedSignals])];
  const invalidChannel = names.find((name) => graph.errors.has(name) && !graph.signals.has(name));
  if (invalidChannel)
    return {
      error: {
        field: 'signal',
        message: `The channel ${invalidChannel} has an error`,
        from: 0,
        to: rule.signal.length,
      },
    };
  const heartbeat = rule.kind === 'no-data' ? [getHeartbeatNode(graph, getMaxHeartbeatGapUs(rule.seconds))] : [];
  if (compiledCount + names.length > MAX_COMPILED_RULES) return { error: TOO_MANY_SIGNALS_ERROR };
  // The gate is compiled once for all matches. Input 0 is a placeholder for each match's own signal.
  const sharedInputs = [{ ...graph.getNode(rule.signal), key: '' }, ...heartbeat];
  const evaluateGate = compileGate(sharedInputs)?.evaluate;
  const limits = rule.kind === 'limit' ? listLimits(rule) : [];
  const result = names.map((signal) => {
    const inputs = sharedInputs.with(0, graph.getNode(signal));
    const condition =
      rule.kind === 'limit'
        ? new ThresholdCondition(({ values }) => values[0]!, evaluateGate, rule)
        : new NoDataCondition(inputs[0]!.series, evaluateGate, rule.seconds, noDataTimer, context);
    const constants = collectConstants(inputs, gate.result);
    return { signal, definitionKey, inputs, constants, signalNames: [signal], limits, peakSignal: signal, condition };
  });
  return { result };
}

function getHeartbeatNode(graph: ChannelGraph, maxGapUs: number): ChannelNode {
  const dependencies = new Set<string>();
  const signalNodes = [...graph.signals.values()].map((series) => ({ key: '', series, dependencies }));
  return graph.getOrCreateStage(`heartbeat ${maxGapUs}`, signalNodes, () => new HeartbeatStage(maxGapUs));
}
