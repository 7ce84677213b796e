import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LogError } from '../../../src/logs/errors';
import { readLog } from '../../../src/logs/read-log';
import { formatDiagnostics, listLogSamples, parseLog, readLogFile } from '../../support/logs';

const PLAIN = 'Time (s),Speed (km/h),Oil (°C)\n0,10.5,-1.25\n0.05,11,1200.5\n0.1,12.25,90\n';
const readTimes = async (file, options = {}) => [...(await parseLog(file, options)).vehicles[0].signals[0].carUs];
const readValues = async (file, options = {}) => [...(await parseLog(file, options)).vehicles[0].signals[0].values];
const getNamesAndUnits = (log) => log.vehicles[0].signals.map(({ name, unit }) => [name, unit]);
const createTimeTable = (heading, times) =>
  `${heading};v\n${times.map((time, index) => `${time};${index}\n`).join('')}`;
const createRows = (rowCount, from = 0) =>
  Array.from({ length: rowCount }, (_, index) => `${from + index},${index}\n`).join('');

describe('one log, saved in many ways', () => {
  const european = PLAIN.replaceAll(',', ';').replaceAll('.', ',');
  test.each([
    ['as it is', PLAIN],
    ['with CRLF', PLAIN.replaceAll('\n', '\r\n')],
    ['with CR', PLAIN.replaceAll('\n', '\r')],
    ['with mixed line ends', PLAIN.replace('\n', '\r\n')],
    ['with no last line end', PLAIN.trimEnd()],
    ['with a byte-order mark', `\ufeff${PLAIN}`],
    ["as Excel's Unicode text", Buffer.from(`\ufeff${PLAIN.replaceAll(',', '\t')}`, 'utf16le')],
    ['in big-endian UTF-16', Buffer.from(`\ufeff${PLAIN}`, 'utf16le').swap16()],
    ['with tabs', PLAIN.replaceAll(',', '\t')],
    ['with bars', PLAIN.replaceAll(',', '|')],
    ['with spaces', PLAIN.replaceAll(',', ' ')],
    ['aligned with spaces', `Session 3\n\n  ${PLAIN.replaceAll(',', '    ').replaceAll('\n', ' \r\n  ')}`],
    ['with spaces and decimal commas', european.replaceAll(';', ' ')],
    ['with spaces after commas', PLAIN.replaceAll(',', ', ')],
    ['with decimal commas', european],
    ['with decimal commas in quotes', european.replace(/[^;\n]+/g, '"$&"').replaceAll(';', ',')],
    ['with grouped thousands', european.replace('1200,5', '1.200,5')],
    ['with thousands spaced', european.replace('1200,5', '1\u00a0200,5')],
    ['with typographic minus signs', PLAIN.replace('-', '−')],
    ['with title rows', `sep=,\nSession 3\nTime,8:14 AM\nRate,20,Hz\n\n${PLAIN}`],
    ['with a row of groups', `Clock,Chassis,Engine\n${PLAIN}`],
    ['with a group named Time', `Time,Chassis,Engine\n${PLAIN}`],
    ['with its header as a comment', `# made today\n# ${PLAIN}`],
    ['with empty rows and comments', PLAIN.replace('\n0.05', '\n\n,,\n  \n# pit, "in\n0.05')],
    ['with separators at the ends', PLAIN.replaceAll('\n', ',\n')],
    ['with a row of totals', `${PLAIN}Total,33.75,1289.25\n`],
    ['with a row of units', PLAIN.replace(/^.*/, 'Time,Speed,Oil\ns,km/h,°C\n')],
    ['with units in square brackets', PLAIN.replaceAll('(', '[').replaceAll(')', ']')],
    ['with packed headings', PLAIN.replace(/(\w+) \((.*?)\)/g, '"$1"|"$2"|0|1.5|10')],
    ['with a heading on two lines', PLAIN.replace('Speed (km/h)', '"Speed\n(km/h)"')],
    ['newest first', `${PLAIN.split('\n')[0]}\n${PLAIN.trim().split('\n').slice(1).reverse().join('\n')}\n`],
  ])('reads the same %s', async (_, file) => {
    const log = await parseLog(file);
    expect(getNamesAndUnits(log)).toEqual([
      ['Speed', 'km/h'],
      ['Oil', '°C'],
    ]);
    expect(listLogSamples(log).map((sample) => sample.slice(2).join(' '))).toEqual([
      '0 10.5',
      '50000 11',
      '100000 12.25',
      '0 -1.25',
      '50000 1200.5',
      '100000 90',
    ]);
  });

  test.each([
    ['windows-1252', Buffer.from(PLAIN, 'latin1')],
    ['utf-16le', Buffer.from(PLAIN.replace('°', ''), 'utf16le')],
  ])('asks for the encoding of a file in %s, then reads it', async (encoding, file) => {
    expect((await readLogFile(file)).ambiguity).toMatchObject({ option: 'encoding', flag: '--encoding' });
    expect(listLogSamples(await parseLog(file, { encoding }))).toEqual(listLogSamples(await parseLog(PLAIN)));
  });

  test('reads the same from a Blob, a stream and single bytes, and reports progress', async () => {
    const bytes = new TextEncoder().encode(PLAIN);
    for (const source of [
      new Blob([bytes]),
      new Blob([bytes]).stream(),
      Array.from(bytes, (byte) => Uint8Array.of(byte)),
    ]) {
      const progress = [];
      const { log } = await readLog(source, { onProgress: (bytesRead) => progress.push(bytesRead) });
      expect(log).toEqual(await parseLog(PLAIN));
      expect(progress.at(-1)).toBe(bytes.length);
    }
  });
});

describe('time', () => {
  const US = Date.UTC(2025, 8, 25, 13, 28, 20) * 1000;
  test.each([
    ['timestamp', ['1758806900', '1758806900.5']],
    ['timestamp', ['1758806900000', '1758806900500']],
    ['timestamp', ['1758806900000000', '1758806900500000']],
    ['timestamp', ['1758806900000000000', '1758806900500000000']],
    ['when', ['2025-09-25T13:28:20Z', '2025-09-25T13:28:20.500Z']],
    ['time', ['2025-09-25 18:58:20+05:30', '2025-09-25 09:28:20,5 -0400']],
    ['time', ['25/09/2025 13:28:20', '25/09/2025 13:28:20.5']],
    ['time', ['9/25/25 1:28:20 PM', '9/25/25 1:28:20.5 PM']],
    ['Zeit', ['25.09.2025 13:28:20', '25.09.2025 13:28:20,5']],
    ['time', ['25-Sep-2025 13:28:20', 'Thu, September 25, 2025 13:28:20.5 GMT']],
    ['Date;Time', ['2025/09/25;13:28:20', '2025/09/25;13:28:20.5']],
  ])('reads %s as in %j', async (heading, times) => {
    expect(await readTimes(createTimeTable(heading, times))).toEqual([US, US + 500_000]);
  });

  test.each([
    ['time_ms', ['0', '500'], [0, 500_000]],
    ['Time_min', ['0.5', '1.0'], [30e6, 60e6]],
    ['Time in milliseconds', ['0.5', '1.0'], [500, 1000]],
    ['Time of day', ['0.5', '1.0'], [500_000, 1e6]],
    ['TimeUS', ['7', '9'], [7, 9]],
    ['Time', ['0.00', '0.05'], [0, 50_000]],
    ['Time', ['1:02.5', '1:03.0'], [62.5e6, 63e6]],
    ['Time', ['59:59.9', '00:00.0'], [3599.9e6, 3600e6]],
    ['Time', ['23:59:59', '00:00:01'], [86_399e6, 86_401e6]],
  ])('reads %s as in %j', async (heading, times, expected) => {
    expect(await readTimes(createTimeTable(heading, times))).toEqual(expected);
  });

  test('never uses a lap time or a fixed interval as the time column', async () => {
    expect(await readTimes('Lap Time (s),Interval (ms),Elapsed (s)\n9,50,1\n0,50,2\n')).toEqual([1e6, 2e6]);
  });

  test.each([
    createTimeTable('timestamp', ['1.73128E+15', '1.73128e+15']),
    'vehicle,signal,timestamp_us,value\ncar,a,1.73128E+15,1\ncar,a,1.73128E+15,2\n',
    'vehicle,timestamp_us,a\ncar,1.73128E+15,1\ncar,1.73128E+15,2\n',
    createTimeTable('Time', Array(5).fill('9/25/2025 13:28')),
  ])('rejects times that a spreadsheet has rounded, in %j', async (file) => {
    await expect(readLogFile(file)).rejects.toThrow(/spreadsheet/);
  });
});

describe('ambiguities', () => {
  const restart = createTimeTable('t (s)', [0, 1, 2, 3, 0, 1]);
  test.each([
    ['timeUnit', createTimeTable('Time', [0, 50, 100]), 'ms', readTimes, [0, 50_000, 100_000]],
    [
      'timeUnit',
      createTimeTable('Time', [1_200_000_000, 1_200_010_000]),
      'us',
      readTimes,
      [1_200_000_000, 1_200_010_000],
    ],
    ['timeUnit', createTimeTable('Time', ['12:30', '12:31']), 's', readTimes, [750e6, 751e6]],
    ['timeUnit', createTimeTable('Time [60 s]', [0.5, 1]), 'min', readTimes, [30e6, 60e6]],
    ['timeUnit', createTimeTable('Time', [45_925.5, 45_925.500_694]), 'days', readValues, [0, 1]],
    ['timeColumn', 'a (s),b\n1,5\n2,6\n', 'a', readTimes, [1e6, 2e6]],
    ['dateOrder', createTimeTable('Time', ['25-09-13 00:00:00']), 'ymd', readTimes, [Date.UTC(2025, 8, 13) * 1000]],
    ['dateOrder', createTimeTable('Time', ['01/02/1970 00:00:00']), 'mdy', readTimes, [86_400e6]],
    ['decimal', 't (s);v\n1;1,234\n2;5\n', 'comma', readValues, [1.234, 5]],
    ['decimal', 't (s);v\n1;1,234\n2;5\n', 'point', readValues, [1234, 5]],
    ['decimal', 't (s);rpm;v\n1;860;0,5\n2;1,003;1\n', 'point', readValues, [860, 1003]],
    ['nameColumn', 't (s),kanal,wert\n1,a,5\n1,b,6\n2,a,7\n', 'kanal', readValues, [5, 7]],
    ['nameColumn', 't (s),flag,speed\n1,a,5\n2,b,6\n', 'none', readValues, [5, 6]],
    ['restarts', restart, 'append', readTimes, [0, 1e6, 2e6, 3e6, 4e6, 5e6]],
    ['restarts', restart, 'sort', readTimes, [0, 0, 1e6, 1e6, 2e6, 3e6]],
  ])('asks for %s in %j, and accepts %s', async (option, file, override, readColumn, expected) => {
    const { ambiguity } = await readLogFile(file);
    expect(ambiguity.option).toBe(option);
    expect(ambiguity.choices.map(({ value }) => value)).toContain(override);
    expect(await readColumn(file, { [option]: override })).toEqual(expected);
  });

  test('asks again after an override that is not among the choices', async () => {
    expect((await readLogFile(PLAIN, { timeUnit: 'weeks' })).ambiguity.flag).toBe('--time-unit');
    expect((await readLogFile(PLAIN, { timeColumn: 'Clock' })).ambiguity.cause).toContain('no column "Clock"');
  });

  test('asks about an ambiguous number that comes long after the first rows', async () => {
    const file = `t (s),v\n${createRows(30_000)}30000,"1,234"\n`;
    expect((await readLogFile(file)).ambiguity.cause).toContain('"1,234" on line 30002');
  });
});

describe('names, vehicles and laps', () => {
  test('removes only units from names, and makes duplicate names unique', async () => {
    const log = await parseLog('t (s),Temp (FL),Alt (m),Alt (ft),x,x,x (2),cell[3],__proto__,\n0,1,2,3,4,5,6,7,8,9\n');
    expect(getNamesAndUnits(log).map((pair) => pair.join('|'))).toEqual([
      'Temp (FL)|',
      'Alt (m)|m',
      'Alt (ft)|ft',
      'x|',
      'x (2) (6)|',
      'x (2)|',
      'cell[3]|',
      '__proto__|',
      'Column 10|',
    ]);
  });

  test("names an export's column whose heading is empty", async () => {
    expect(
      getNamesAndUnits(await parseLog('vehicle,timestamp_us,,b\ncar,1,2,3\n'))
        .flat()
        .join(),
    ).toBe('Column 3,,b,');
  });

  test('reads an export that a spreadsheet has saved again with decimal commas', async () => {
    const file = 'vehicle,signal,timestamp_us,value\ncar,a,1,"1,234"\ncar,a,2,"2,25"\n';
    expect(await readValues(file)).toEqual([1.234, 2.25]);
  });

  test('splits a long table by vehicle, with its units and laps', async () => {
    const log = await parseLog('Lap,Car,Channel,Unit,Value,Time (s)\n1,a,v,m/s,5,1\n1,b,v,mph,6,1\n2,a,v,m/s,7,2\n');
    expect(log.vehicles.map(({ id, signals, lapMarksUs }) => [id, signals[0].unit, lapMarksUs])).toEqual([
      ['a', 'm/s', [2e6]],
      ['b', 'mph', []],
    ]);
  });

  test('ignores glitches and outliers in a lap counter, and follows a reset', async () => {
    const laps = [1, 2, 1, 2, 32_768, 2, 3, 0, 0, 1];
    const log = await parseLog(`t (s),lap\n${laps.map((lap, index) => `${index},${lap}\n`).join('')}`);
    expect(log.vehicles[0].lapMarksUs).toEqual([1e6, 6e6, 9e6]);
  });

  test('reads beacons that share one cell', async () => {
    expect((await parseLog(`"Beacon Markers","0.02 0.075 "\n${PLAIN}`)).vehicles[0].lapMarksUs).toEqual([
      20_000, 75_000,
    ]);
  });
});

describe('skipped input', () => {
  test('is counted, with its lines', async () => {
    const log = await parseLog('t (s),v,note\n0,1,"a\nb"\n1,#N/A,\nsoon,3,\n3,4,5,6\n4,0xZZ,\n');
    expect(listLogSamples(log)).toEqual([['log', 'v', 0, 1]]);
    expect(formatDiagnostics(log)).toContain('2 cells of "v" with no number, such as "#N/A" (lines 4, 7)');
    expect(formatDiagnostics(log)).toContain('1 row with no readable time, such as "soon" (line 5)');
    expect(formatDiagnostics(log)).toMatch(/1 row with more cells .*\(line 6\)/);
  });

  test('includes the zero padding from a power cut, and the truncated number', async () => {
    const log = await parseLog(`t (s),v\n0,1\n1,2.${'\0'.repeat(3e6)}`);
    expect(listLogSamples(log)).toEqual([['log', 'v', 0, 1]]);
    expect(formatDiagnostics(log)).toContain('(line 3)');
  });

  test('is none when rows omit their empty cells, however wide the header', async () => {
    const log = await parseLog(`t (s)${',v'.repeat(10_000)}\n${createRows(30_000)}`);
    expect(log.vehicles[0].signals.map(({ values }) => values.length)).toEqual([30_000]);
    expect(formatDiagnostics(log)).toContain('30,000 rows with fewer cells');
  });

  test('includes a second table with other columns', async () => {
    const log = await parseLog('t (s),a,b\n0,1,2\nt (s),a,b\n1,1,2\nt (s),d,c\n2,2,1\n');
    expect([...log.vehicles[0].signals[0].values]).toEqual([1, 1]);
    expect(formatDiagnostics(log)).toContain('Everything from line 5 onwards');
  });

  test('is one line for a stray quote, however long the file', async () => {
    const log = await parseLog(`t (s),v\n${createRows(20_000)}20000,"7\n${createRows(200_000, 20_001)}`);
    expect(log.vehicles[0].signals[0].values.length).toBe(220_000);
    expect(formatDiagnostics(log)).toContain('(line 20002)');
  });

  test('never includes a different value at a duplicate time', async () => {
    const log = await parseLog('t (us),v\n1,5\n1,5\n1,6\n1,7\n2,8\n9,9\n');
    expect(listLogSamples(log).map((sample) => sample.slice(2))).toEqual([
      [1, 5],
      [1, 6],
      [1, 7],
      [2, 8],
      [9, 9],
    ]);
    expect(formatDiagnostics(log)).toMatch(/1 exact repeat/);
  });

  test('is reported when the file is truncated anywhere in its last row, and the other samples are correct', async () => {
    const allSamples = listLogSamples(await parseLog(PLAIN));
    for (let end = PLAIN.lastIndexOf('\n0.1') + 2; end < PLAIN.lastIndexOf(','); end++) {
      const log = await parseLog(PLAIN.slice(0, end));
      expect(log.isTruncated).toBe(true);
      expect(formatDiagnostics(log)).toContain('line 4: the file ends in the middle');
      expect(allSamples).toEqual(expect.arrayContaining(listLogSamples(log)));
    }
    expect(formatDiagnostics(await parseLog(PLAIN.slice(0, -2)))).toContain('line 4 with no line end');
  });

  test.each([
    ['', /empty/],
    ['time,speed\n', /no table/],
    [`t (s)${',v'.repeat(50_000)}\n1,1\n`, /limit of 50,000 cells/],
    ['Track,Spa\nDriver,A\nRate,20\nNote,\ntime,speed\n', /no table/],
    ['1\n3\n', /no table/],
    ['t (s),v\n1,a\n2,a\n', /no samples.*"v" with no number/],
    [`t (s),v\n1,${'9'.repeat(2_300_000)}`, /line exceeds the limit/],
    [`t (s),name,value\n${Array.from({ length: 50_001 }, (_, index) => `1,s${index},1\n`).join('')}`, /50,000 signals/],
  ])('rejection %# names its cause', async (file, cause) => {
    const error = await readLogFile(file).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(LogError);
    expect(error.message).toMatch(cause);
  });
});

test('any decimal is read exactly as Number reads it', async () => {
  const createDigitsArbitrary = (maxLength) =>
    fc.stringMatching(new RegExp(`^\\d{1,${maxLength}}$`), { size: 'medium' });
  const decimal = fc
    .tuple(fc.constantFrom('', '-'), createDigitsArbitrary(17), createDigitsArbitrary(25))
    .map(([sign, a, b]) => `${sign}${a}.${b}`);
  const printed = Array.from({ length: 3000 }, (_, index) => String(Math.sin(index) * 10 ** ((index % 32) - 9)));
  const halfway = ['9007199254740993', '9007199254740995', '4503599627370496.5', '1125899906842624.375'];
  const cells = ['0.5', '1E3', ...printed, ...halfway, ...(await fc.sample(decimal, { seed: 1, numRuns: 2000 }))];
  const file = `t (s);v\n${cells.map((cell, index) => `${index};${cell}\n`).join('')}`;
  expect(await readValues(file)).toEqual(cells.map(Number));
  expect(await readValues(file.replaceAll('.', ','))).toEqual(cells.map(Number));
});

test('rows are read the same with and without a quote in their chunk', async () => {
  const cell = fc.constantFrom('', '1', '-0', '2.5', '7.', '.5', '-', '1.2.3', '3,25', '1e3', ' 4', '5 ', 'x', '6\r');
  const rows = fc.array(fc.array(cell, { maxLength: 5 }), { maxLength: 12 });
  const header = fc.constantFrom('t (s);a;lap;b', 't (s);name;unit;value');
  const property = fc.property(header, rows, fc.constantFrom('\n', '\r\n'), async (names, extraRows, newline) => {
    const lines = [names, ...Array(12).fill('0;1.5;1;2'), ...extraRows.map((cells) => cells.join(';')), ''];
    const file = lines.join(newline);
    expect(await readLogFile(file)).toEqual(await readLogFile(file.replace('t (s)', '"t (s)"')));
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test('a long file is read the same with occasional non-ASCII letters, and with any line ending', async () => {
  const rows = Array.from(
    { length: 30_000 },
    (_, index) => `${index},${index % 7000 === 0 ? 'öl°' : 'oil'},${index / 8}`,
  );
  for (const newline of ['\n', '\r\n', '\r']) {
    const log = await parseLog(['t (us),name,value', ...rows, ''].join(newline));
    const samples = listLogSamples(log).sort((a, b) => a[2] - b[2]);
    expect(samples.map(([, name, atUs, value]) => `${atUs},${name},${value}`).join() === rows.join()).toBe(true);
  }
});

test('JSON lines give each sample once, and report invalid lines and truncation', async () => {
  const formatLine = (timestamp, extraRows = {}) =>
    JSON.stringify({ timestamp, vehicle_id: 'a', name: 'v', value: 1, ...extraRows });
  const lines = [
    formatLine(2),
    formatLine(1, { replay: true }),
    formatLine(2),
    'oops',
    formatLine(3, { value: null }),
    formatLine(4).slice(0, -3),
  ];
  const log = await parseLog(lines.join('\n'));
  expect(listLogSamples(log)).toEqual([
    ['a', 'v', 1, 1],
    ['a', 'v', 2, 1],
    ['a', 'v', 3, Number.NaN],
  ]);
  expect(log).toMatchObject({ format: 'json lines', isTruncated: true });
  expect(formatDiagnostics(log)).toMatch(/"oops" \(line 4\).*\n.*Line 6/);
});

test('columns that are full, start late, end early or have gaps each get their own times', async () => {
  const present = [() => true, () => true, (row) => row > 9000, (row) => row < 5000, (row) => row !== 7000];
  const rows = Array.from({ length: 20_000 }, (_, row) => row);
  const lines = rows.map((row) => `${[row, ...present.map((isPresent) => (isPresent(row) ? row : ''))]}\n`);
  const { log } = await readLog(new Blob(['t (us),a,b,c,d,e\n', ...lines]));
  const { signals } = log.vehicles[0];
  for (const [index, name] of [...'abcde'].entries()) {
    const { carUs, values } = signals.find((signal) => signal.name === name);
    const expected = rows.filter(present[index]).join();
    expect([carUs.join() === expected, values.join() === expected]).toEqual([true, true]);
  }
});

test('ISO times are read exactly as Date reads them, row after row', async () => {
  const steps = await fc.sample(fc.integer({ min: 1, max: 40_000 }), { seed: 1, numRuns: 2000 });
  let timeMs = Date.UTC(2024, 11, 31, 23);
  const timesMs = steps.map((step) => {
    timeMs += step;
    return timeMs;
  });
  const cells = timesMs.map((sampleMs) => new Date(sampleMs).toISOString());
  expect(await readTimes(createTimeTable('time', cells))).toEqual(timesMs.map((sampleMs) => sampleMs * 1000));
});

test('a signal whose unit changes midway is rejected, with the line and both units', async () => {
  const file = 'Time (s),name,value,unit\n0,oil,90,C\n1,oil,91,C\n2,oil,196,F\n';
  await expect(parseLog(file)).rejects.toThrow(/line 4, a signal's unit changes from .C. to .F./);
});

test('a table separated by spaces is refused at a row that lacks a cell, however late', async () => {
  const rows = Array.from({ length: 30_000 }, (_, index) => `${index}.5 ${index} 7\n`).join('');
  expect(await readValues(`time_s a b\n${rows}`)).toHaveLength(30_000);
  await expect(parseLog(`time_s a b\n${rows}30000.5   7\n30001.5 1 7\n`)).rejects.toThrow(
    'Line 30002 has 2 values between spaces, but the table has 3 columns',
  );
});

test.each([0, 3_000])('stated seconds that jump from 59 to 100 after %i more rows are a question', async (rowCount) => {
  const earlyTimes = Array.from({ length: rowCount }, (_, index) => index / 100);
  const file = createTimeTable('Time (s)', [...earlyTimes, 58.98, 58.99, 59, 59.99, 100, 100.01, 100.02]);
  await expect(parseLog(file)).rejects.toThrow('read as HHMMSS');
  expect((await readTimes(file, { timeUnit: 's' })).at(-1)).toBe(100.02e6);
});

test('fault codes such as E1 among single digits are states, not hexadecimal numbers', async () => {
  const codes = ['0', 'E1', 'E1', '0', 'E2', 'E2', 'E1', '0'];
  const log = await parseLog(`Time (s),Fault\n${codes.map((code, index) => `${index},${code}\n`).join('')}`);
  const { values, states } = log.vehicles[0].signals[0];
  expect(Array.from(values, (value) => new Map(states).get(value) ?? String(value))).toEqual(codes);
});
