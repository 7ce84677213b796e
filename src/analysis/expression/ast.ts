import type { DefinitionError } from '../results';
import type { SetupConstant } from '../setup/setup-timeline';

/** Character offsets in an expression's text. `to` is exclusive. */
export interface TextRange {
  from: number;
  to: number;
}

export interface AggregateNode {
  kind: 'aggregate';
  reducer: 'min' | 'max' | 'mean' | 'sum' | 'count';
  pattern: string;
  skipsStale: boolean;
}

/** A function that depends on a signal's past samples. */
interface TemporalNode {
  kind: 'temporal';
  name: 'derivative' | 'integral' | 'moving_mean' | 'lowpass' | 'highpass';
  operands: ExpressionNode[];
  /** The window in seconds, the cutoff frequency in hertz, or 0 if the function has neither. */
  parameter: number;
}

interface OperationNode {
  kind: 'operation';
  name: string;
  apply: (a: number, b: number, c: number) => number;
  operands: ExpressionNode[];
}

export type ExpressionNode = TextRange &
  (
    | { kind: 'number'; value: number }
    | { kind: 'signal'; name: string; isQuoted: boolean }
    | { kind: 'setup'; constant: SetupConstant }
    | OperationNode
    | AggregateNode
    | TemporalNode
  );

export class ExpressionError extends Error {
  constructor(
    message: string,
    readonly range: TextRange,
  ) {
    super(message);
  }
}

/** Creates the node of an operator or a pure function. If all `operands` are numbers, it is folded to a number. */
export function createOperationNode(
  name: string,
  apply: OperationNode['apply'],
  operands: ExpressionNode[],
  { from, to }: TextRange,
): ExpressionNode {
  const numbers = operands.flatMap((node) => (node.kind === 'number' ? [node.value] : []));
  if (numbers.length < operands.length) return { kind: 'operation', name, apply, operands, from, to };
  return { kind: 'number', value: apply(numbers[0]!, numbers[1] ?? 0, numbers[2] ?? 0), from, to };
}

/** Returns the signals and aggregates that `node` refers to. */
export function collectReferences(node: ExpressionNode): Extract<ExpressionNode, { kind: 'signal' | 'aggregate' }>[] {
  if (node.kind === 'number' || node.kind === 'setup') return [];
  return 'operands' in node ? node.operands.flatMap(collectReferences) : [node];
}

/** Whether `node` refers to no signal, and so has no timestamps. */
export function isConstantNode(node: ExpressionNode): boolean {
  return collectReferences(node).length === 0;
}

export function collectSetupConstants(node: ExpressionNode): SetupConstant[] {
  if (node.kind === 'setup') return [node.constant];
  return 'operands' in node ? node.operands.flatMap(collectSetupConstants) : [];
}

/** Returns the result of `callback`, or converts its {@link ExpressionError} to an error in `field`. */
export function catchExpressionError<Result>(
  field: DefinitionError['field'],
  callback: () => Result,
): { result: Result } | { error: DefinitionError } {
  try {
    return { result: callback() };
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    return { error: { field, message: error.message, from: error.range.from, to: error.range.to } };
  }
}
