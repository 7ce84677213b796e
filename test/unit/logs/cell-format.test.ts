import { expect, test } from 'vitest';
import { formatDiagnostics, parseLog, readLogFile } from '../../support/logs';

/**
 * Reads one column beside two numeric ones, so that a text column is not mistaken for the name column of a long table.
 */
async function readColumn(heading, cells) {
  const rows = cells.map((cell, index) => `${index};${cell};${index};${index}\n`);
  const log = await parseLog(`t (s);${heading};a;b\n${rows.join('')}`);
  const signal = log.vehicles[0].signals.find(({ name }) => name === 'v');
  return { values: [...(signal?.values ?? [])], unit: signal?.unit, diagnostics: formatDiagnostics(log) };
}

test.each([
  ['v', ['91 m', '-2.5 m', '', '1,200.5 m'], [91, -2.5, 1200.5], 'm'],
  ['v', ['900 rpm', '1 200 rpm'], [900, 1200], 'rpm'],
  ['v', ['56.5 W', '60 W'], [56.5, 60], 'W'],
  ['v', ['45%', '7,5%'], [45, 7.5], '%'],
  ['v', ['90\u00a0°C', '#N/A', '91\u00a0°C'], [90, 91], '°C'],
  ['v (km/h)', ['80', '81 km/h'], [80, 81], 'km/h'],
  ['v', ['(1.5 g)', '0.5 g'], [-1.5, 0.5], 'g'],
])('a unit after the numbers is read and reported: %s %j', async (heading, cells, values, unit) => {
  const diagnostics = expect.stringContaining('A unit after the numbers in "v"');
  expect(await readColumn(heading, cells)).toEqual({ values, unit, diagnostics });
});

test('numbers in round brackets are read as negative and reported', async () => {
  const { values, diagnostics } = await readColumn('v', ['2.50 ', '(1.50)', '(1,200.25)']);
  expect(values).toEqual([2.5, -1.5, -1200.25]);
  expect(diagnostics).toContain('changed: Read numbers in round brackets as negative, in "v"');
});

test.each([
  ['units that differ', 'v', ['950 m', '1.2 km'], []],
  ['a k for thousands', 'v', ['950', '1.2k'], [950]],
  ["a unit other than the heading's", 'v (ft)', ['300', '91 m'], [300]],
  ['a prefix before the unit', 'v (m)', ['950', '1.2 km'], [950]],
  ['a word that is not a unit', 'v', ['1st', '21st'], []],
  ['a unit that starts with a digit', 'v [1/min]', ['900', '9001/min'], [900]],
  ['a trailing minus under a dash for no unit', 'v [-]', ['1', '1.5-'], [1]],
  ['a hemisphere after many decimals', 'v', ['34.9021 S', '34.9022 S'], []],
  ['a hemisphere after degrees', 'v', ['84.2° W', '84.3° W'], []],
  ['brackets beside minus signs', 'v', ['-1', '(2)'], [-1]],
])('a cell is left out and reported for %s', async (_, heading, cells, values) => {
  expect(await readColumn(heading, cells)).toMatchObject({
    values,
    diagnostics: expect.stringContaining('of "v" with no number'),
  });
});

test('a unit that changes far down a column is left out', async () => {
  const { values, diagnostics } = await readColumn('v', [...Array(20_000).fill('950 m'), '1.2 km']);
  expect([values.length, values.at(-1)]).toEqual([20_000, 950]);
  expect(diagnostics).toContain('such as "1.2 km" (line 20002)');
});

test("a long table's signals take the unit after their values", async () => {
  const log = await parseLog('t (s),name,value\n0,front,1.5 bar\n0,rear,1.25 bar\n');
  expect(log.vehicles[0].signals.map(({ unit, values }) => [unit, ...values])).toEqual([
    ['bar', 1.5],
    ['bar', 1.25],
  ]);
});

test('the W of a longitude is not read as watts', async () => {
  const log = await parseLog('t (s),Longitude,a,b\n0,56.1 W,1,1\n1,56.2 W,2,2\n');
  const [{ name, unit, values }] = log.vehicles[0].signals;
  expect([name, unit, values[0]]).toEqual(['Longitude', undefined, -56.1]);
});

test.each(['reading', 'volts'])(
  'names that look like quantities, beside a column %s, are ambiguous',
  async (heading) => {
    const file = `t (s),rail,${heading}\n0,5V,5.01\n0,12V,12.2\n1,5V,5.02\n1,12V,12.1\n`;
    expect((await readLogFile(file)).ambiguity.cause).toBe('Does a column name the signal of each row?');
    const log = await parseLog(file, { nameColumn: 'rail' });
    expect(Object.fromEntries(log.vehicles[0].signals.map(({ name, values }) => [name, [...values]]))).toEqual({
      '5V': [5.01, 5.02],
      '12V': [12.2, 12.1],
    });
  },
);

test('a unit after a value that contradicts the unit column is rejected', async () => {
  await expect(parseLog('t (s),name,value,unit\n0,way,91 m,km\n1,way,92 m,km\n')).rejects.toThrow('from "km" to "m"');
});
