/** Parses an expression into a validated syntax tree, using jsep. The text is never executed as code. */
import jsep from 'jsep';
import { findPatternError } from '../../protocol/glob';
import { MAX_EXPRESSION_LENGTH } from '../definitions';
import {
  type AggregateNode,
  createOperationNode,
  ExpressionError,
  type ExpressionNode,
  isConstantNode,
  type TextRange,
} from './ast';
import { BINARY_OPERATOR_LEVELS, CONSTANTS, evaluateConditional, FUNCTIONS, UNARY_OPERATORS } from './functions';
import { createConversionNode, createLookupNode } from './table-functions';

const MAX_NESTING_DEPTH = 40;
const MAX_WINDOW_S = 60;
const TEMPORAL_NAMES = ['integral', 'derivative', 'moving_mean', 'lowpass', 'highpass'] as const;
const NUMBER_PATTERN = /0x[\da-f]+|0b[01]+|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?/iy;
export const QUOTED_PATTERN = /"(?:\\.|[^"\\])*(?:"|\\?$)|'(?:\\.|[^'\\])*(?:'|\\?$)/gs;

/** Mistakes that jsep would accept, or would reject with an unhelpful message. */
const COMMON_MISTAKES: [RegExp, string][] = [
  [/\^/, 'Write ** for a power, or xor(a, b) for bits'],
  [/(?<![=!<>])=(?!=)/, 'Write == to compare'],
  [/(?<![\w.])(?:and|or|not)(?![\w.])/, 'Write && for and, || for or, and ! for not'],
  [/[[\]]/, 'Put a name or a wildcard that has brackets in quotes'],
  [/;|(?<=^\s*|\(\s*),|,(?=\s*(?:\)|$))/, 'This separator has nothing to separate'],
  [/\(\s*\)/, 'A value is missing between these brackets'],
];

type JsepNode = jsep.CoreExpression & Partial<TextRange> & { isGrouped?: boolean };

const BINARY_OPERATORS = new Map(BINARY_OPERATOR_LEVELS.flatMap((level) => Object.entries(level)));
/** The start offset of each token that jsep is currently parsing. jsep's nodes have no positions. */
const tokenStarts: number[] = [];

jsep.removeAllBinaryOps();
jsep.removeAllLiterals();
// A decoded signal's name joins its parts with dots, as in `bms.cells.0`.
jsep.addIdentifierChar('.');
for (const [index, level] of BINARY_OPERATOR_LEVELS.entries()) {
  for (const operator of Object.keys(level)) jsep.addBinaryOp(operator, index + 1, operator === '**');
}
jsep.hooks.add('gobble-token', function readNumber(env) {
  if (tokenStarts.push(this.index) > MAX_NESTING_DEPTH)
    this.throwError(`This is nested more than ${MAX_NESTING_DEPTH} deep`);
  NUMBER_PATTERN.lastIndex = this.index;
  const raw = NUMBER_PATTERN.exec(this.expr)?.[0];
  if (!raw) return;
  this.index += raw.length;
  env.node = { type: 'Literal', value: Number(raw), raw };
});
jsep.hooks.add('after-token', function recordRange({ node }) {
  const from = tokenStarts.pop()!;
  const to = this.expr.slice(0, this.index).trimEnd().length;
  if (node) Object.assign(node, { from, to, isGrouped: this.expr[from] === '(' });
});

function getRange(node: JsepNode): TextRange {
  if (node.from !== undefined) return { from: node.from, to: node.to! };
  const [first, last] = node.type === 'BinaryExpression' ? [node.left, node.right] : [node.test, node.alternate];
  return { from: getRange(first as JsepNode).from, to: getRange(last as JsepNode).to };
}

function getNumericParameter(expression: ExpressionNode, label: string, max: number): number {
  if (expression.kind === 'number' && expression.value > 0 && expression.value <= max) return expression.value;
  throw new ExpressionError(`${label} must be a number above 0 and up to ${max}`, expression);
}

function convertAggregate(name: string, operands: ExpressionNode[], range: TextRange): ExpressionNode {
  const [first] = operands as [ExpressionNode];
  const [reducer, liveSuffix] = name.split('_') as [AggregateNode['reducer'], string?];
  if (operands.length > 1) {
    const apply = reducer === 'min' ? Math.min : reducer === 'max' ? Math.max : BINARY_OPERATORS.get('+')!;
    const label = reducer === 'mean' ? 'sum' : reducer;
    const total = operands.reduce((left, right) =>
      createOperationNode(label, (a, b) => apply(a, b, 0), [left, right], range),
    );
    const count: ExpressionNode = { kind: 'number', value: operands.length, ...range };
    return reducer === 'mean' ? createOperationNode('/', BINARY_OPERATORS.get('/')!, [total, count], range) : total;
  }
  if (first.kind !== 'signal' || !first.isQuoted) {
    throw new ExpressionError(
      `${name} takes a wildcard in quotes, such as "cell_*"${liveSuffix ? '' : ', or several values'}`,
      first,
    );
  }
  const reason = findPatternError([first.name])?.reason ?? (first.name.includes(',') && 'it cannot contain a comma');
  if (reason) throw new ExpressionError(`This wildcard is not valid: ${reason}`, first);
  return { kind: 'aggregate', reducer, pattern: first.name, skipsStale: liveSuffix !== undefined, ...range };
}

function convertCall(node: JsepNode & jsep.CallExpression, text: string): ExpressionNode {
  const range = getRange(node);
  const name = node.callee.type === 'Identifier' ? String(node.callee.name) : '';
  const definition = FUNCTIONS.get(name);
  if (!definition)
    throw new ExpressionError(name ? `There is no function called ${name}` : 'An operator is missing here', range);
  const argumentRanges = (node.arguments as JsepNode[]).map(getRange);
  const unseparated = argumentRanges.find(
    ({ from }, index) => index > 0 && !text.slice(argumentRanges[index - 1]!.to, from).includes(','),
  );
  if (unseparated) throw new ExpressionError('A comma or an operator is missing before this', unseparated);
  if (argumentRanges.length < definition.minArguments || argumentRanges.length > definition.maxArguments) {
    throw new ExpressionError(`Write this as ${definition.signature}`, range);
  }
  const operands = (node.arguments as JsepNode[]).map((argument) => convertNode(argument, text));
  if (definition.apply) return createOperationNode(name, definition.apply, operands, range);
  if (name === 'lookup') return createLookupNode(operands, range);
  if (name === 'convert') return createConversionNode(operands, range);
  if (name === 'setup') return convertSetup(operands, range);
  if (name === 'bandpass') return convertBandPass(operands, range);
  const temporalName = TEMPORAL_NAMES.find((candidate) => candidate === name);
  return temporalName ? convertTemporal(temporalName, operands, range) : convertAggregate(name, operands, range);
}

function convertSetup(operands: ExpressionNode[], range: TextRange): ExpressionNode {
  const [label, unit] = operands.map((operand) => {
    if (operand.kind === 'signal' && operand.isQuoted) return operand.name;
    throw new ExpressionError('Write this in quotes, as in setup("Front wing", "°")', operand);
  });
  return { kind: 'setup', constant: { label: label!, unit }, ...range };
}

function convertBandPass([input, low, high]: ExpressionNode[], range: TextRange): ExpressionNode {
  if (low!.kind === 'number' && high!.kind === 'number' && low!.value >= high!.value)
    throw new ExpressionError('The second frequency must be above the first', high!);
  return convertTemporal('lowpass', [convertTemporal('highpass', [input!, low!], range), high!], range);
}

function convertTemporal(
  name: (typeof TEMPORAL_NAMES)[number],
  operands: ExpressionNode[],
  range: TextRange,
): ExpressionNode {
  const constantOperand = (name === 'integral' ? operands : operands.slice(0, 1)).find(isConstantNode);
  if (constantOperand) throw new ExpressionError(`${name} needs a signal here`, constantOperand);
  if (name === 'integral' || !operands[1]) return { kind: 'temporal', name, operands, parameter: 0, ...range };
  const parameter =
    name === 'lowpass' || name === 'highpass'
      ? getNumericParameter(operands[1], 'The frequency', 10_000)
      : getNumericParameter(operands[1], 'The window', MAX_WINDOW_S);
  return { kind: 'temporal', name, operands: operands.slice(0, 1), parameter, ...range };
}

/** jsep gives a unary operator higher precedence than `**`. This follows mathematics instead: -2 ** 2 is -4. */
function convertPower(base: JsepNode, exponent: ExpressionNode, text: string, range: TextRange): ExpressionNode {
  if (base.type !== 'UnaryExpression' || base.isGrouped) {
    return createOperationNode('**', BINARY_OPERATORS.get('**')!, [convertNode(base, text), exponent], range);
  }
  return createOperationNode(
    base.operator,
    UNARY_OPERATORS[base.operator]!,
    [convertPower(base.argument as JsepNode, exponent, text, range)],
    range,
  );
}

function convertNode(node: JsepNode, text: string): ExpressionNode {
  if (node.type === 'Compound' || node.type === 'SequenceExpression') {
    const [, second] = (node.body ?? node.expressions) as JsepNode[];
    if (!second) throw new ExpressionError('Write an expression', { from: 0, to: text.length });
    throw new ExpressionError(
      'An operator is missing before this. A name with spaces goes in quotes',
      getRange(second),
    );
  }
  const range = getRange(node);
  const convertOperands = (...nodes: jsep.Expression[]) => nodes.map((child) => convertNode(child as JsepNode, text));
  switch (node.type) {
    case 'Literal':
      if (node.value === '') throw new ExpressionError('A name is missing between these quotes', range);
      if (typeof node.value === 'string') return { kind: 'signal', name: node.value, isQuoted: true, ...range };
      return { kind: 'number', value: Number(node.value), ...range };
    case 'Identifier': {
      const value = CONSTANTS.get(node.name);
      return value === undefined
        ? { kind: 'signal', name: node.name, isQuoted: false, ...range }
        : { kind: 'number', value, ...range };
    }
    case 'UnaryExpression':
      return createOperationNode(node.operator, UNARY_OPERATORS[node.operator]!, convertOperands(node.argument), range);
    case 'BinaryExpression': {
      if (node.operator === '**')
        return convertPower(node.left as JsepNode, convertNode(node.right as JsepNode, text), text, range);
      const isComparison = (side: JsepNode) =>
        side.type === 'BinaryExpression' && side.operator in BINARY_OPERATOR_LEVELS[2]!;
      if (isComparison(node) && isComparison(node.left as JsepNode) && !node.left.isGrouped) {
        throw new ExpressionError('Join two comparisons with &&, as in a < b && b < c', range);
      }
      return createOperationNode(
        node.operator,
        BINARY_OPERATORS.get(node.operator)!,
        convertOperands(node.left, node.right),
        range,
      );
    }
    case 'ConditionalExpression':
      return createOperationNode(
        'if',
        evaluateConditional,
        convertOperands(node.test, node.consequent, node.alternate),
        range,
      );
    case 'CallExpression':
      return convertCall(node, text);
    default:
      throw new ExpressionError('If this is a name, put it in quotes', range);
  }
}

function parseWithJsep(text: string): JsepNode {
  tokenStarts.length = 0;
  try {
    return jsep(text) as JsepNode;
  } catch (error) {
    const { index, description } = error as { index: number; description?: string };
    if (description === undefined) throw error;
    const from = Math.max(0, Math.min(index, text.length - 1));
    throw new ExpressionError(description, { from, to: from + 1 });
  }
}

/** Throws an {@link ExpressionError} for the first error in `text`. */
export function parseExpression(text: string): ExpressionNode {
  if (text.length > MAX_EXPRESSION_LENGTH) {
    const excess = { from: MAX_EXPRESSION_LENGTH, to: text.length };
    throw new ExpressionError(`An expression can have at most ${MAX_EXPRESSION_LENGTH} characters`, excess);
  }
  const unquoted = text.replace(QUOTED_PATTERN, (quoted) => '_'.repeat(quoted.length));
  for (const [pattern, message] of COMMON_MISTAKES) {
    const match = pattern.exec(unquoted);
    if (match) throw new ExpressionError(message, { from: match.index, to: match.index + match[0].length });
  }
  // Pasted text can contain no-break spaces, which jsep would read as part of a name.
  const normalized = text.replace(/\s/g, (space, offset) => (unquoted[offset] === space ? ' ' : space));
  return convertNode(parseWithJsep(normalized), normalized);
}
