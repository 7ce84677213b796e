/** Says why a saved or a draft definition has no result. Nothing here changes a running analysis. */
import { Series } from '../series/series';
import type { Span } from '../time/span';
import { compileRule } from './alarms/compile-rule';
import { ChannelGraph } from './channels/channel-graph';
import type { AlarmRule, ChannelDefinition } from './definitions';
import { EMPTY_SERIES, isStale } from './incremental/derived-series';
import { MAX_TIME_US } from './incremental/spans';
import type { StageContext } from './incremental/stage';
import type { DefinitionError, DefinitionStatus } from './results';
import type { SetupConstant } from './setup/setup-timeline';

interface CompiledDefinition {
  error?: DefinitionError | undefined;
  dependencies?: Iterable<string>;
  constants?: readonly SetupConstant[];
}

export function getDefinitionStatus(
  { signals }: ChannelGraph,
  { nowUs, setup }: StageContext,
  { error, dependencies = [], constants = [] }: CompiledDefinition,
): DefinitionStatus {
  if (error) return { error, missingSignals: [] };
  const missingSignals = [...dependencies].filter((name) => isStale(signals.get(name) ?? EMPTY_SERIES, nowUs));
  const setupProblem = setup.findProblem(constants);
  return setupProblem ? { missingSignals, setupProblem } : { missingSignals };
}

export function getChannelStatus(graph: ChannelGraph, context: StageContext, name: string): DefinitionStatus {
  return getDefinitionStatus(graph, context, { ...graph.channels.get(name), error: graph.errors.get(name) });
}

/** Computes `draft` over `span`, from the signals and lap channels of `runningGraph` and the channels `others`. */
export function previewChannel(
  draft: ChannelDefinition,
  others: readonly ChannelDefinition[],
  runningGraph: ChannelGraph,
  context: StageContext,
  span: Span,
): DefinitionStatus & { series: Series } {
  if (others.some(({ name }) => name === draft.name)) {
    const message = `Another channel is called ${draft.name}`;
    const error = { field: 'name', message, from: 0, to: draft.name.length } as const;
    return { error, missingSignals: [], series: new Series() };
  }
  const graph = new ChannelGraph(runningGraph.signals, [draft, ...others], context, undefined, draft.name, {
    inputNames: [],
    createNodes: () => runningGraph.lapChannels,
  });
  for (const stage of graph.stages.values()) stage.computeOnly(span);
  for (const stage of graph.stages.values()) stage.setInputs([]);
  const series = graph.channels.get(draft.name)?.series ?? new Series();
  return { ...getChannelStatus(graph, context, draft.name), series };
}

export function checkAlarmRule(
  rule: AlarmRule,
  channels: readonly ChannelDefinition[],
  { signals }: ChannelGraph,
  context: StageContext,
): DefinitionStatus {
  const graph = new ChannelGraph(signals, channels, context);
  const outcome = compileRule(rule, graph, context, { sinceUs: MAX_TIME_US }, []);
  const compiled = 'error' in outcome ? outcome : { constants: outcome.result.flatMap(({ constants }) => constants) };
  return getDefinitionStatus(graph, context, compiled);
}
