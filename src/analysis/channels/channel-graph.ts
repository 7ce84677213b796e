import { compilePatterns } from '../../protocol/glob';
import type { Series } from '../../series/series';
import { SECOND_US } from '../../time/units';
import type { ChannelDefinition } from '../definitions';
import {
  catchExpressionError,
  collectReferences,
  collectSetupConstants,
  ExpressionError,
  type ExpressionNode,
  isConstantNode,
} from '../expression/ast';
import { parseExpression } from '../expression/parse';
import { EMPTY_SERIES } from '../incremental/derived-series';
import { hashDefinition } from '../incremental/hash';
import type { StageContext } from '../incremental/stage';
import { LAP_CHANNEL_NAMES } from '../laps/channel-names';
import type { DefinitionError } from '../results';
import { toSetupKey } from '../setup/parse-notes';
import type { SetupConstant } from '../setup/setup-timeline';
import { type IntegralCheckpoint, IntegralStage } from './integral';
import {
  AggregateStage,
  DerivativeStage,
  type Evaluator,
  FormulaStage,
  LowPassStage,
  MovingMeanStage,
  type SeriesStage,
} from './stages';

/** Bounds memory: each stage's output is as long as the stored history. */
const MAX_STAGES = 600;

/** A signal or a stage's output. `key` identifies how it is computed. */
export interface ChannelNode {
  key: string;
  series: Series;
  /** The vehicle signals that it is computed from, and any globs that match no signal. */
  dependencies: ReadonlySet<string>;
  /** The set-up constants that it is computed from. */
  constants?: readonly SetupConstant[];
}

/** Supplies the lap channels, which are computed from the signals or channels `inputNames`. */
export interface LapChannelProvider {
  inputNames: readonly string[];
  createNodes(graph: ChannelGraph): ReadonlyMap<string, ChannelNode>;
}

export interface CompiledFormula {
  key: string;
  evaluate: Evaluator;
}

export function collectDependencies(inputs: readonly ChannelNode[]): Set<string> {
  return new Set(inputs.flatMap((input) => [...input.dependencies]));
}

/** Returns the set-up constants of `inputs`, and those that `expressions` read themselves. */
export function collectConstants(
  inputs: readonly ChannelNode[],
  ...expressions: (ExpressionNode | undefined)[]
): SetupConstant[] {
  const ownConstants = expressions.flatMap((node) => (node ? collectSetupConstants(node) : []));
  return [...new Set([...inputs.flatMap(({ constants = [] }) => constants), ...ownConstants])];
}

/** Parses `text`. Throws an {@link ExpressionError} if it is invalid or refers to no signal. */
export function parseSignalExpression(text: string): ExpressionNode {
  const node = parseExpression(text);
  if (isConstantNode(node))
    throw new ExpressionError('The expression needs at least one signal, to provide its timestamps', node);
  return node;
}

/**
 * The dependency graph of the stages that compute channel definitions from a vehicle's signals. Identical
 * subexpressions share a stage, and the stages of the `previous` graph are reused with their results.
 */
export class ChannelGraph {
  /** By key, in topological order. */
  readonly stages = new Map<string, SeriesStage>();
  readonly channels = new Map<string, ChannelNode>();
  /** Separate from `channels`, so that no wildcard matches them. */
  readonly lapChannels = new Map<string, ChannelNode>();
  private isBuildingLapInputs = false;
  readonly errors = new Map<string, DefinitionError>();
  private readonly expressions: Map<string, string>;
  /** The channels being built. Each is a dependency of the one before it. */
  private readonly buildStack: string[] = [];
  private readonly cycles: string[][] = [];
  private readonly matchCache = new Map<string, string[]>();

  constructor(
    readonly signals: ReadonlyMap<string, Series>,
    definitions: readonly ChannelDefinition[],
    private readonly context: StageContext,
    private previous?: { stages: ReadonlyMap<string, SeriesStage>; checkpoints: Map<string, IntegralCheckpoint> },
    /** If set, only this channel and its dependencies are built. */
    onlyChannel?: string,
    lapProvider?: LapChannelProvider,
  ) {
    this.expressions = new Map(definitions.map(({ name, expression }) => [name, expression]));
    if (lapProvider) this.buildLapChannels(lapProvider);
    for (const name of onlyChannel === undefined ? this.expressions.keys() : [onlyChannel]) this.buildChannel(name);
  }

  /**
   * Detaches the previous graph's stages that were not reused. Their integral checkpoints are retained, so that undoing
   * an edit restores the totals.
   */
  releaseUnusedStages(): void {
    const { stages, checkpoints } = this.previous!;
    for (const [key, stage] of stages) {
      if (this.stages.has(key)) continue;
      const checkpoint = stage instanceof IntegralStage && stage.createCheckpoint();
      if (checkpoint) checkpoints.set(key, checkpoint);
      stage.setInputs([]);
    }
    for (const key of this.stages.keys()) checkpoints.delete(key);
    for (const key of [...checkpoints.keys()].slice(0, -MAX_STAGES)) checkpoints.delete(key);
    this.previous = undefined;
  }

  /** Returns the channel called `name`, or else the vehicle signal. */
  getNode(name: string): ChannelNode {
    return this.channels.get(name) ?? this.lapChannels.get(name) ?? this.getSignalNode(name);
  }

  private getSignalNode(name: string): ChannelNode {
    return { key: JSON.stringify(name), series: this.signals.get(name) ?? EMPTY_SERIES, dependencies: new Set([name]) };
  }

  /**
   * Returns the vehicle signals that match `pattern`. Channels are excluded, because `cell_max = max("cell_*")` would
   * be a cycle.
   */
  matchSignals(pattern: string): string[] {
    if (!this.matchCache.has(pattern)) {
      const isMatch = compilePatterns([pattern]);
      this.matchCache.set(pattern, [...this.signals.keys()].filter((name) => isMatch(name)).sort());
    }
    return this.matchCache.get(pattern)!;
  }

  /** Compiles `node` to a function of the values of `inputs`, and appends to `inputs` those that it reads. */
  compileFormula(node: ExpressionNode, inputs: ChannelNode[]): CompiledFormula {
    if (node.kind === 'number') {
      const { value } = node;
      return { key: Object.is(value, -0) ? '-0' : String(value), evaluate: () => value };
    }
    if (node.kind === 'setup') {
      const { label, unit } = node.constant;
      // The key has no value, so that saved results stay attached when the set-up changes.
      return {
        key: `setup${JSON.stringify([toSetupKey(label), unit])}`,
        evaluate: this.createSetupReader(node.constant),
      };
    }
    if (node.kind !== 'operation') {
      const input = this.resolveExpression(node);
      const existingIndex = inputs.findIndex(({ key }) => key === input.key);
      const index = existingIndex >= 0 ? existingIndex : inputs.push(input) - 1;
      return { key: input.key, evaluate: (row) => row.values[index]! };
    }
    const operands = node.operands.map((operand) => this.compileFormula(operand, inputs));
    const [a, b, c] = operands.map((operand) => operand.evaluate) as [Evaluator, Evaluator?, Evaluator?];
    const { apply } = node;
    return {
      key: `${node.name}(${operands.map((operand) => operand.key)})`,
      evaluate: (row) => apply(a(row), b ? b(row) : 0, c ? c(row) : 0),
    };
  }

  /** Returns a graph node whose series holds the values of the expression `node`. */
  materializeExpression(node: ExpressionNode): ChannelNode {
    if (node.kind === 'aggregate' || node.kind === 'temporal') return this.resolveExpression(node);
    const inputs: ChannelNode[] = [];
    const { key, evaluate } = this.compileFormula(node, inputs);
    const requirements = collectSetupConstants(node).map((constant) => this.createSetupReader(constant));
    return this.getOrCreateStage(`=${key}`, inputs, () => new FormulaStage(evaluate, requirements), node);
  }

  /**
   * Returns the output of the stage for `definition`, calling `createStage` only if neither this graph nor the previous
   * one has it. Snapshots store the hash of `definition`, so its format must not change.
   */
  getOrCreateStage(
    definition: string,
    inputs: ChannelNode[],
    createStage: (key: string) => SeriesStage,
    node?: ExpressionNode,
  ): ChannelNode {
    const key = hashDefinition(definition);
    if (node && !this.stages.has(key) && this.stages.size >= MAX_STAGES) {
      throw new ExpressionError(
        `A layout can have at most ${MAX_STAGES} channels, filters and aggregates in total`,
        node,
      );
    }
    const stage = this.stages.get(key) ?? this.previous?.stages.get(key) ?? createStage(key);
    this.stages.set(key, stage.setInputs(inputs.map((input) => input.series)));
    stage.constants = collectConstants(inputs, node);
    return { key, series: stage.output, dependencies: collectDependencies(inputs), constants: stage.constants };
  }

  private createSetupReader(constant: SetupConstant): Evaluator {
    const { context } = this;
    return ({ timeUs }) => context.setup.getValue(constant, timeUs);
  }

  private resolveExpression(node: ExpressionNode): ChannelNode {
    if (node.kind === 'signal') {
      const isChannel = this.expressions.has(node.name) && !this.signals.has(node.name);
      if (isChannel && !this.channels.has(node.name))
        throw new ExpressionError(`The channel ${node.name} has an error`, node);
      if (this.isBuildingLapInputs && this.isLapChannel(node.name))
        throw new ExpressionError(`This is a cycle: the lap settings use this channel to compute ${node.name}`, node);
      return this.getNode(node.name);
    }
    if (node.kind === 'aggregate') {
      const names = this.matchSignals(node.pattern);
      const members = (names.length > 0 ? names : [node.pattern]).map((name) => this.getSignalNode(name));
      return this.getOrCreateStage(
        `${node.reducer} ${node.skipsStale} ${node.pattern}`,
        members,
        () => new AggregateStage(node),
        node,
      );
    }
    if (node.kind !== 'temporal') return this.materializeExpression(node);
    const inputs = node.operands.map((operand) => this.resolveExpression(operand));
    const definition = `${node.name} ${node.parameter} ${inputs.map(({ key }) => key)}`;
    if (node.name === 'highpass') {
      const lowPass = this.getOrCreateStage(
        definition.replace('highpass', 'lowpass'),
        inputs,
        () => new LowPassStage(node.parameter),
        node,
      );
      return this.getOrCreateStage(
        definition,
        [inputs[0]!, lowPass],
        () => new FormulaStage(({ values: [value, slow] }) => value! - slow!),
        node,
      );
    }
    const windowUs = Math.ceil(node.parameter * SECOND_US);
    const stageFactories = {
      derivative: () => new DerivativeStage(windowUs),
      moving_mean: () => new MovingMeanStage(windowUs),
      lowpass: () => new LowPassStage(node.parameter),
      integral: (key: string) => new IntegralStage(this.context, this.previous?.checkpoints.get(key)),
    };
    return this.getOrCreateStage(definition, inputs, stageFactories[node.name], node);
  }

  /** A signal or a math channel takes precedence over a lap channel of the same name. */
  private isLapChannel(name: string): boolean {
    return LAP_CHANNEL_NAMES.includes(name) && !this.signals.has(name) && !this.expressions.has(name);
  }

  private buildLapChannels({ inputNames, createNodes }: LapChannelProvider): void {
    this.isBuildingLapInputs = true;
    for (const name of inputNames) if (this.expressions.has(name)) this.buildChannel(name);
    this.isBuildingLapInputs = false;
    for (const [name, node] of createNodes(this)) if (this.isLapChannel(name)) this.lapChannels.set(name, node);
  }

  private buildChannel(name: string): void {
    if (this.channels.has(name) || this.errors.has(name)) return;
    if (this.signals.has(name)) {
      const message = `The car already sends a signal called ${name}`;
      this.errors.set(name, { field: 'name', message, from: 0, to: name.length });
      return;
    }
    this.buildStack.push(name);
    const outcome = catchExpressionError('expression', () => {
      const node = parseSignalExpression(this.expressions.get(name)!);
      // Build dependencies first, so that the call stack never holds more than one expression's depth.
      for (const reference of collectReferences(node)) {
        if (reference.kind !== 'signal' || !this.expressions.has(reference.name)) continue;
        if (this.buildStack.includes(reference.name))
          this.cycles.push(this.buildStack.slice(this.buildStack.indexOf(reference.name)));
        else this.buildChannel(reference.name);
        const cycle = this.cycles.find(
          (names) => names[(names.indexOf(name) + 1) % names.length] === reference.name && names.includes(name),
        );
        if (!cycle) continue;
        const index = cycle.indexOf(name);
        throw new ExpressionError(
          `This is a cycle: ${[...cycle.slice(index), ...cycle.slice(0, index + 1)].join(' → ')}`,
          reference,
        );
      }
      return this.materializeExpression(node);
    });
    this.buildStack.pop();
    if ('error' in outcome) this.errors.set(name, outcome.error);
    else this.channels.set(name, outcome.result);
  }
}
