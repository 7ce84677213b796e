import * as fc from 'fast-check';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { FUNCTION_HELP, getCompletions, getRequiredPatterns, quoteName } from '../../../src/analysis';
import { AnalysisConfigSchema } from '../../../src/analysis/definitions';
import { AnalysisFixture, createSpan } from '../../support/analysis';
import { getFuzzOptions } from '../../support/fuzz';

const fixture = new AnalysisFixture({}).deliverAll({
  two: [[1, 2]],
  nan: [[1, Number.NaN]],
  'GPS Speed': [[1, 90]],
  wide: [[1, 2 ** 40 + 5]],
});
const previewExpression = (expression) =>
  fixture.analysis.previewChannel({ name: 'draft', expression }, createSpan(0, 2));

describe('an expression', () => {
  test.each([
    ['1 + two * 3', 7],
    ['-two ** 2', -4],
    ['(-two) ** 2', 4],
    ['two * -2**2', -8],
    ['two\u00a0+ 1\n\u00a0', 3],
    ['two ** -2 ** 2', 1 / 16],
    ['two ** 3 ** 2', 512],
    ['- -two ** 2', 4],
    ['8 / two / 2', 2],
    ['7 % two', 1],
    ['two > 1 && !(two >= 3)', 1],
    ['two == 3 || two != 2', 0],
    ['two > 3 ? 1 : two > 1 ? 2 : 3', 2],
    ['two > 1 ?.5 : 3', 0.5],
    ['if(two, 5, nan)', 5],
    ['two & 0x2 == 0b10', 1],
    ['two | 1 << 2', 6],
    ['~two & 7', 5],
    ['wide & 4', 4],
    ['wide >> 40', 1],
    ['bit(wide, 40)', 1],
    ['bit(wide, 1)', 0],
    ['bits(0xf4 + two, 1, 3)', 3],
    ['bit(-two, 15)', 1],
    ['xor(two, 3)', 1],
    ['"GPS Speed" / 3.6', 25],
    ["max('GPS Speed', two, 1e2)", 100],
    ['mean(two, 4, 9)', 5],
    ['clamp(two, 3, 4)', 3],
    ['round(-1.25 * two)', -3],
    ['degrees(pi / two)', 90],
    ['hypot(two + 1, 4)', 5],
    ['ln(exp(two))', 2],
    ['nan > 1', Number.NaN],
    ['!nan', Number.NaN],
    ['nan ? 1 : 2', Number.NaN],
    ['nan & 1', Number.NaN],
    ['nan ** 0', Number.NaN],
    ['max(nan, two)', Number.NaN],
  ])('%s is %d', (expression, value) => {
    const { error, series } = previewExpression(expression);
    expect(error).toBeUndefined();
    expect(series.values[0]).toBe(value);
  });

  test.each([
    ['', '', 'Write an expression'],
    ['two +', '+', 'Expected expression'],
    ['GPS Speed', 'Speed', 'quotes'],
    ['two ^ 2', '^', '**'],
    ['two = 2', '=', '=='],
    ['two and two', 'and', '&&'],
    ['1 + foo(two)', 'foo(two)', 'no function called foo'],
    ['max(two 3)', '3', 'comma'],
    ['clamp(two, 1)', 'clamp(two, 1)', 'clamp(x, low, high)'],
    ['two,', ',', 'separator'],
    ['1 < two < 3', '1 < two < 3', '&&'],
    ['(two).constructor', '(two).constructor', 'quotes'],
    ['constructor(two)', 'constructor(two)', 'no function'],
    ['max(two)', 'two', 'wildcard in quotes'],
    ['max("a[")', '"a["', 'closing ]'],
    ['moving_mean(two, two)', 'two', 'window'],
    ['lowpass(two, 0)', '0', 'frequency'],
    ['integral(1)', '1', 'needs a signal'],
    ['1 + 2', '1 + 2', 'at least one signal'],
    ['draft + 1', 'draft', 'draft → draft'],
    [`${'('.repeat(50)}two${')'.repeat(50)}`, '(', 'nested'],
    [`two${' '.repeat(997)}+`, '+', '1000 characters'],
  ])('%j is rejected, with the error at %j', (expression, errorText, expectedMessage) => {
    const { error } = previewExpression(expression);
    expect(error.message).toContain(expectedMessage);
    expect(expression.slice(error.from, error.to)).toBe(errorText);
  });

  test('of any text gives a result, or an error whose range is inside the text', async () => {
    const fragments = [
      ...FUNCTION_HELP.map(({ name }) => `${name}(`),
      ...'two two nan "t*" this null pi __proto__ 0 1 2.5 1e 1e999 0x . ?. ( ( ) ) ) , , ; ? : - + ! ~ * ** / % & && | || < <= == === >>> ?? << \\ " \' é \u00a0 😀'.split(
        ' ',
      ),
      ' ',
      '\n',
    ];
    const texts = fc.oneof(
      fc.array(fc.constantFrom(...fragments), { maxLength: 14, size: 'max' }).map((parts) => parts.join('')),
      fc.string({ unit: 'binary' }),
    );
    await fc.assert(
      fc.property(texts, fc.nat(), (text, caret) => {
        const { error } = previewExpression(text);
        for (const { from, to } of [
          error ?? { from: 0, to: 0 },
          getCompletions(text, caret % (text.length + 1), ['two']),
        ]) {
          expect(0 <= from && from <= to && to <= text.length).toBe(true);
        }
        expect(error?.message ?? '').not.toMatch(/undefined|false/);
      }),
      getFuzzOptions(6, 2_000),
    );
  });

  test('with minimal brackets evaluates to the same value as its syntax tree', async () => {
    const operators = [
      ['||', 1, (a, b) => +(!!a || !!b)],
      ['&&', 2, (a, b) => +(!!a && !!b)],
      ['<', 3, (a, b) => +(a < b)],
      ['+', 7, (a, b) => a + b],
      ['-', 7, (a, b) => a - b],
      ['*', 8, (a, b) => a * b],
      ['/', 8, (a, b) => a / b],
      ['**', 10, (a, b) => a ** b],
    ];
    const parenthesize = (part, level) => (part.level < level ? `(${part.text})` : part.text);
    const { tree } = fc.letrec((tie) => ({
      tree: fc.oneof(
        { maxDepth: 5 },
        fc.constantFrom({ text: 'two', value: 2, level: 11 }, { text: '3', value: 3, level: 11 }),
        tie('tree').map((part) => ({ text: `-${parenthesize(part, 9)}`, value: -part.value, level: 9 })),
        fc.tuple(tie('tree'), fc.constantFrom(...operators), tie('tree')).map(([a, [operator, level, apply], b]) => ({
          text: `${parenthesize(a, operator === '**' || operator === '<' ? level + 1 : level)} ${operator} ${parenthesize(b, operator === '**' ? 9 : level + 1)}`,
          value: Number.isNaN(a.value) || Number.isNaN(b.value) ? Number.NaN : apply(a.value, b.value),
          level,
        })),
      ),
    }));
    await fc.assert(
      fc.property(
        tree,
        ({ text, value }) => void expect(previewExpression(`if(two, ${text}, 0)`).series.values[0]).toBe(value),
      ),
      getFuzzOptions(6, 2_000),
    );
  });
});

describe('the editor', () => {
  test('can quote any name', async () => {
    const names = fc.oneof(
      fc.constantFrom('pi', 'this', 'and', 'null', 'max', '__proto__', 'a"b\\', 'Speed [km/h]'),
      fc.string({ minLength: 1, unit: 'binary' }),
    );
    await fc.assert(
      fc.property(names, (name) => {
        const nameFixture = new AnalysisFixture({
          channels: [{ name: `${name}!`, expression: `${quoteName(name)} + 1` }],
        }).deliverAll({
          [name]: [[1, 4]],
        });
        expect(nameFixture.getNewestValue(`${name}!`)).toBe(5);
      }),
      getFuzzOptions(6, 200),
    );
  });

  test('completes names and functions, with prefix matches first', () => {
    const { from, to, options } = getCompletions('1 + mov * 2', 6, ['dti_motor_temp', 'GPS Speed', 'motor rpm']);
    expect([from, to]).toEqual([4, 7]);
    expect(options.map(({ insert }) => insert)).toEqual(['"motor rpm"', 'moving_mean(', 'dti_motor_temp']);
  });

  test('completes inside quotes, closed or not', () => {
    expect(getCompletions('2 * "gps s', 10, ['GPS Speed', 'x'])).toMatchObject({
      from: 4,
      to: 10,
      options: [{ insert: '"GPS Speed"' }],
    });
    expect(getCompletions('"GPS x" + 1', 4, ['GPS Speed'])).toMatchObject({
      from: 0,
      to: 7,
      options: [{ label: 'GPS Speed' }],
    });
  });
});

test('a configuration requires its input signals, but not its own channels', () => {
  const patterns = getRequiredPatterns({
    channels: [
      { name: 'power', expression: 'volts * "amps, dc"' },
      { name: 'hot', expression: 'max("cell_*") + power' },
      { name: 'bad', expression: 'x +' },
    ],
    alarms: [
      { kind: 'limit', id: 'a', signal: 'tyre_*', gate: 'speed > 5' },
      { kind: 'no-data', id: 'b', signal: 'hot' },
      { kind: 'expression', id: 'c', expression: 'unwanted > 1', disabled: true },
    ],
    laps: {
      source: { kind: 'counter', signal: 'lap' },
      figures: [{ signal: 'power', statistic: 'max' }],
      budget: { signal: 'fuel', statistic: 'change' },
    },
  });
  expect(patterns.sort()).toEqual(['amps? dc', 'cell_*', 'fuel', 'lap', 'speed', 'tyre_*', 'volts']);
});

test('a configuration is rejected if it is too large or has duplicate names', () => {
  const createChannel = (name, expression = 'x') => ({ name, expression });
  const isAccepted = (channels) => v.is(AnalysisConfigSchema, { channels });
  expect(isAccepted([createChannel('a'), createChannel('b')])).toBe(true);
  expect(isAccepted([createChannel('a'), createChannel('a')])).toBe(false);
  expect(isAccepted([createChannel('a', 'x'.repeat(1_001))])).toBe(false);
  expect(isAccepted(Array.from({ length: 201 }, (_, index) => createChannel(`c${index}`)))).toBe(false);
});

test('a name with dots needs no quotes, and is never a property', () => {
  const expression = 'bms.cells.0 * .5 + (Pump.or.Fan ? .5 : 1)';
  const dotted = new AnalysisFixture({ channels: [{ name: 'c', expression }] });
  expect(dotted.deliverAll({ 'bms.cells.0': [[1, 4]], 'Pump.or.Fan': [[1, 1]] }).getSamples('c')).toEqual([[1, 2.5]]);
  expect(previewExpression('two.constructor').missingSignals).toEqual(['two.constructor']);
  expect(getCompletions('1 + bms.c', 9, ['bms.cells.0'])).toMatchObject({
    from: 4,
    options: [{ insert: 'bms.cells.0' }],
  });
});
