/**
 * The operators, constants and functions of expressions. True is 1 and false is 0. NaN means unknown, and propagates
 * through every operator.
 */

type Operation = (a: number, b: number, c: number) => number;

export interface FunctionHelp {
  name: string;
  signature: string;
  help: string;
}

export interface FunctionDefinition extends FunctionHelp {
  minArguments: number;
  maxArguments: number;
  /** Set if the result depends only on the arguments' current values. */
  apply?: Operation;
}

const propagateNaN =
  (apply: (a: number, b: number) => number | boolean): Operation =>
  (a, b) =>
    Number.isNaN(a) || Number.isNaN(b) ? Number.NaN : Number(apply(a, b));

/** JavaScript's bitwise operators truncate to 32 bits and fault words can be longer, so larger integers use BigInt. */
const createBitwiseOperation =
  (applyInt32: (a: number, b: number) => number, applyBigInt: (a: bigint, b: bigint) => bigint): Operation =>
  (a, b) => {
    if ((a | 0) === a && (b | 0) === b) return applyInt32(a, b);
    return Number.isSafeInteger(a) && Number.isSafeInteger(b) ? Number(applyBigInt(BigInt(a), BigInt(b))) : Number.NaN;
  };

const shiftRight = (value: number, bitCount: number) => Math.floor(value / 2 ** bitCount);

function extractBits(value: number, firstBit: number, bitCount: number): number {
  const shifted = shiftRight(value, firstBit);
  return Number.isInteger(value) ? shifted - shiftRight(shifted, bitCount) * 2 ** bitCount : Number.NaN;
}

/** In ascending order of precedence. Unlike in C, `faults & 4 == 4` compares the masked value. */
export const BINARY_OPERATOR_LEVELS: Record<string, Operation>[] = [
  { '||': propagateNaN((a, b) => a !== 0 || b !== 0) },
  { '&&': propagateNaN((a, b) => a !== 0 && b !== 0) },
  {
    '==': propagateNaN((a, b) => a === b),
    '!=': propagateNaN((a, b) => a !== b),
    '<': propagateNaN((a, b) => a < b),
    '<=': propagateNaN((a, b) => a <= b),
    '>': propagateNaN((a, b) => a > b),
    '>=': propagateNaN((a, b) => a >= b),
  },
  {
    '|': createBitwiseOperation(
      (a, b) => a | b,
      (a, b) => a | b,
    ),
  },
  {
    '&': createBitwiseOperation(
      (a, b) => a & b,
      (a, b) => a & b,
    ),
  },
  { '<<': (a, b) => a * 2 ** b, '>>': shiftRight },
  { '+': (a, b) => a + b, '-': (a, b) => a - b },
  { '*': (a, b) => a * b, '/': (a, b) => a / b, '%': (a, b) => a % b },
  { '**': propagateNaN((a, b) => a ** b) },
];

export const UNARY_OPERATORS: Record<string, Operation> = {
  '-': (a) => -a,
  '+': (a) => a,
  '!': (a) => (Number.isNaN(a) ? a : Number(a === 0)),
  '~': (a) => (Number.isInteger(a) ? -a - 1 : Number.NaN),
};

export const CONSTANTS = new Map([
  ['pi', Math.PI],
  ['true', 1],
  ['false', 0],
]);

export const evaluateConditional: Operation = (condition, whenTrue, whenFalse) =>
  Number.isNaN(condition) ? condition : condition !== 0 ? whenTrue : whenFalse;

function defineFunction(signature: string, help: string, apply?: Operation): FunctionDefinition {
  const [name, parameters] = signature.split('(') as [string, string];
  const parameterCount = parameters.split(',').length;
  const optionalCount = parameters.split('?').length - 1;
  const isVariadic = parameters.includes('…');
  return {
    name,
    signature,
    help,
    apply,
    minArguments: isVariadic ? 1 : parameterCount - optionalCount,
    maxArguments: isVariadic ? 64 : parameterCount,
  };
}

const FUNCTION_DEFINITIONS = [
  defineFunction('if(test, yes, no)', 'One of two values; the same as test ? yes : no', evaluateConditional),
  defineFunction('abs(x)', 'The absolute value', Math.abs),
  defineFunction('sign(x)', '-1, 0 or 1', Math.sign),
  defineFunction('sqrt(x)', 'The square root', Math.sqrt),
  defineFunction('pow(x, y)', 'x to the power of y; the same as x ** y', propagateNaN(Math.pow)),
  defineFunction('exp(x)', 'e to the power of x', Math.exp),
  defineFunction('ln(x)', 'The natural logarithm', Math.log),
  defineFunction('log10(x)', 'The logarithm to base 10', Math.log10),
  defineFunction(
    'round(x)',
    'The nearest whole number, with halves away from zero',
    (x) => Math.sign(x) * Math.round(Math.abs(x)),
  ),
  defineFunction('floor(x)', 'Rounds down', Math.floor),
  defineFunction('ceil(x)', 'Rounds up', Math.ceil),
  defineFunction('clamp(x, low, high)', 'x, limited to the range from low to high', (x, low, high) =>
    Math.min(Math.max(x, low), high),
  ),
  defineFunction('hypot(x, y)', 'The length of a vector, such as combined g', propagateNaN(Math.hypot)),
  defineFunction('sin(radians)', 'The sine', Math.sin),
  defineFunction('cos(radians)', 'The cosine', Math.cos),
  defineFunction('tan(radians)', 'The tangent', Math.tan),
  defineFunction('asin(x)', 'The inverse sine, in radians', Math.asin),
  defineFunction('acos(x)', 'The inverse cosine, in radians', Math.acos),
  defineFunction('atan(x)', 'The inverse tangent, in radians', Math.atan),
  defineFunction('atan2(y, x)', 'The angle of a vector, in radians', Math.atan2),
  defineFunction('degrees(radians)', 'Radians as degrees', (x) => (x * 180) / Math.PI),
  defineFunction('radians(degrees)', 'Degrees as radians', (x) => (x * Math.PI) / 180),
  defineFunction('bit(word, n)', 'Bit n of a whole number, counting from 0', (word, n) => extractBits(word, n, 1)),
  defineFunction('bits(word, first, count)', 'A field of bits, as a number', extractBits),
  defineFunction(
    'xor(a, b)',
    'The bits that differ',
    createBitwiseOperation(
      (a, b) => a ^ b,
      (a, b) => a ^ b,
    ),
  ),
  defineFunction('min(a, b, …)', 'The minimum of the values, or of the signals that match one quoted wildcard'),
  defineFunction('max(a, b, …)', 'The maximum of the values, or of the signals that match one quoted wildcard'),
  defineFunction('mean(a, b, …)', 'The mean of the values, or of the signals that match one quoted wildcard'),
  defineFunction('sum(a, b, …)', 'The sum of the values, or of the signals that match one quoted wildcard'),
  defineFunction(
    'min_live("wildcard")',
    'The minimum of the matching signals that are not stale; an estimate while any is stale',
  ),
  defineFunction(
    'max_live("wildcard")',
    'The maximum of the matching signals that are not stale; an estimate while any is stale',
  ),
  defineFunction(
    'mean_live("wildcard")',
    'The mean of the matching signals that are not stale; an estimate while any is stale',
  ),
  defineFunction('count_live("wildcard")', 'The number of matching signals that are not stale'),
  defineFunction('derivative(x, seconds?)', 'Change per second, since the previous sample or over a window'),
  defineFunction('integral(x, reset?)', 'The running total of x times seconds; zero while reset is true'),
  defineFunction('moving_mean(x, seconds)', 'The mean of the samples in a window of this many seconds'),
  defineFunction('lowpass(x, hertz)', 'A first-order low-pass filter with this corner frequency'),
  defineFunction('highpass(x, hertz)', 'A first-order high-pass filter with this corner frequency'),
  defineFunction(
    'bandpass(x, low_hertz, high_hertz)',
    'A high-pass filter at the low frequency, and then a low-pass filter',
  ),
  defineFunction('lookup(x, x1, y1, x2, y2, …)', 'Interpolates in a table of inputs and results, and holds its ends'),
  defineFunction('convert(x, "from", "to")', 'Converts a unit, such as "km/h" to "mph" or "°C" to "°F"'),
  defineFunction('setup("name", "unit"?)', "A number from the run's set-up notes, converted to the unit"),
];

export const FUNCTIONS: ReadonlyMap<string, FunctionDefinition> = new Map(
  FUNCTION_DEFINITIONS.map((definition) => [definition.name, definition]),
);
