/** Evidence that may lie in the first rows, from which the schema is inferred, or only after them. */
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { getFuzzOptions } from '../../support/fuzz';
import { formatDiagnostics, parseLog, readLogFile } from '../../support/logs';

/** With `isLate`, each row is padded so that the schema is inferred from about 130 of them. */
const createTable = (header, rows, isLate = false) =>
  `${header},note\n${rows.map((row) => `${row},${isLate ? '-'.repeat(1000) : ''}\n`).join('')}`;
const createRows = (count, createRow) => Array.from({ length: count }, (_, row) => createRow(row));
async function readSignal(text, options = {}) {
  const { carUs, values } = (await parseLog(text, options)).vehicles[0].signals.find(({ name }) => name === 'v');
  return { timesMs: Array.from(carUs, (atUs) => atUs / 1000), values: [...values] };
}
const packTime = (ms) => Number(new Date(ms).toISOString().slice(11, 23).replaceAll(':', ''));

describe('HHMMSS without leading zeros', () => {
  test('is the time of day at any hour, wherever its first minute ends', async () => {
    const minutes = fc.oneof(fc.nat(61), fc.constant(1439), fc.nat(1439));
    const property = fc.asyncProperty(minutes, fc.nat(59), fc.boolean(), async (minute, second, isLate) => {
      const timesMs = createRows(320, (row) => (minute * 60 + second) * 1000 + row * 200);
      const rows = timesMs.map((ms) => `${packTime(ms)},1`);
      expect((await readSignal(createTable('time,v', rows, isLate))).timesMs).toEqual(timesMs);
    });
    await fc.assert(property, getFuzzOptions(1, 15));
  });

  test.each([100, 1000])('may have its fraction as more digits, times %i', async (factor) => {
    const timesMs = createRows(50, (row) => 48_537_000 + row * 100);
    const rows = timesMs.map((ms) => `${Math.round(packTime(ms) * factor)},1`);
    expect((await readSignal(createTable('time,v', rows))).timesMs).toEqual(timesMs);
  });

  test.each([
    ['seconds that pause at 60 s', (row) => (row < 300 ? row / 5 : row / 5 + 40)],
    ['a minute that ends in a gap', (row) => packTime(row < 200 ? row * 200 : row * 200 + 30_000)],
  ])('is a question for %s', async (_, getTime) => {
    const text = createTable(
      'time,v',
      createRows(700, (row) => `${getTime(row)},1`),
      true,
    );
    expect((await readLogFile(text)).ambiguity.option).toBe('timeUnit');
  });
});

describe('an uptime beside a wall clock', () => {
  const START_MS = Date.parse('2026-05-19T13:28:20Z');
  const formatIso = (ms) => new Date(START_MS + ms).toISOString();
  const CLOCKS = [
    ['datetime', (ms) => formatIso(ms).slice(0, 19)],
    ['date,time', (ms) => formatIso(ms).slice(0, 19).replace('T', ',')],
    ['time', (ms) => formatIso(ms).slice(11, 19)],
    ['unixtime', (ms) => Math.floor((START_MS + ms) / 1000)],
  ];
  /** The logger is off for 300 s after 200 rows. */
  const elapsedMs = createRows(260, (row) => row * 200 + (row < 200 ? 0 : 300_000));
  const createLog = (header, formatClock, jumpMs, isLate) =>
    createTable(
      `millis,${header},v`,
      elapsedMs.map((ms, row) => `${5000 + row * 200 + (row < 200 ? 0 : jumpMs)},${formatClock(ms)},1`),
      isLate,
    );

  describe.each(CLOCKS)('%s', (header, formatClock) => {
    test.each([
      ['a restart to a lower value', -44_000, false],
      ['a restart to a higher value', 20_000, false],
      ['a late restart to a higher value', 20_000, true],
      ['sleep, in which it stops', 0, true],
    ])('keeps the gap of %s', async (_, jumpMs, isLate) => {
      const { timesMs } = await readSignal(createLog(header, formatClock, jumpMs, isLate));
      expect(timesMs.map((ms) => ms - timesMs[0])).toEqual(elapsedMs);
    });
  });

  test('keeps the gap although one of its cells is damaged', async () => {
    const { timesMs } = await readSignal(createLog(...CLOCKS[0], 20_000, false).replace('\n5200,', '\n52#0,'));
    expect(timesMs.map((ms) => ms - timesMs[0])).toEqual(elapsedMs.toSpliced(1, 1));
  });

  test('asks about an ambiguous date only if the uptime is interrupted', async () => {
    const formatClock = (ms) => `05/09/2026 ${formatIso(ms).slice(11, 19)}`;
    expect((await readSignal(createLog('date', formatClock, 300_000, true))).timesMs.at(-1)).toBe(356_800);
    const text = createLog('date', formatClock, 20_000, true);
    expect((await readLogFile(text)).ambiguity.option).toBe('dateOrder');
    const { timesMs } = await readSignal(text, { dateOrder: 'mdy' });
    expect(timesMs.map((ms) => ms - timesMs[0])).toEqual(elapsedMs);
  });

  test.each([
    ['drifts', (ms) => ms * 1.008],
    ['stands still for a while', (ms) => (ms > 200_000 && ms < 230_000 ? 200_000 : ms)],
    ['is corrupt in one row', (ms) => (ms === 200_000 ? 4e12 : ms)],
  ])('gets no gap from a date that %s', async (_, getDateMs) => {
    const rows = createRows(1000, (row) => `${row * 500},${formatIso(getDateMs(row * 500)).slice(0, 19)},1`);
    const { timesMs } = await readSignal(createTable('millis,datetime,v', rows, true));
    expect(timesMs).toEqual(createRows(1000, (row) => START_MS + row * 500));
  });
});

describe('hexadecimal without a prefix', () => {
  const createColumn = (cells, isLate = false) =>
    createTable(
      'Time (s),a,b,v',
      cells.map((cell, row) => `${row},1,2,${cell}`),
      isLate,
    );

  test('is read whole, with any padding and wherever its letters start', async () => {
    const numbers = fc.array(fc.nat(0xffff), { maxLength: 20 });
    const property = fc.asyncProperty(numbers, fc.constantFrom(0, 4), fc.boolean(), async (later, width, isLate) => {
      const values = [...createRows(150, (row) => (row % 2 ? 0x18 : 0x1e5)), ...later, 0xa, 0x1a, 0xff, 0xc0, 0xfe];
      const cells = values.map((value) => value.toString(16).toUpperCase().padStart(width, '0'));
      expect(await readSignal(createColumn(cells, isLate))).toEqual({
        values,
        timesMs: values.map((_, row) => row * 1000),
      });
    });
    await fc.assert(property, getFuzzOptions(1, 15));
  });

  test('is read in a column that is empty in the first rows, and in one signal of a long table', async () => {
    const cells = ['1A', 'FF', '0C', '1A'];
    expect((await readSignal(createColumn([...createRows(150, () => ''), ...cells], true))).values).toEqual([
      26, 255, 12, 26,
    ]);
    const rows = ['10', ...cells, 'A0'].flatMap((cell, row) => [`${row},v,${cell}`, `${row},w,100`]);
    const { signals } = (await parseLog(createTable('Time (s),name,value', rows))).vehicles[0];
    expect(signals.map(({ values }) => values[0])).toEqual([16, 100]);
  });

  test('is a question if a cell with a letter may be noise', async () => {
    const text = createColumn(['9', '80', '8C', '81']);
    expect((await readLogFile(text)).ambiguity.option).toBe('radix');
    expect((await readSignal(text, { radix: 'hex' })).values).toEqual([9, 128, 140, 129]);
    expect((await readSignal(text, { radix: 'decimal' })).values).toEqual([9, 80, 81]);
  });

  test.each([
    ['many distinct numbers', [...createRows(300, (row) => row), ...createRows(6, () => '1A')]],
    ['fractions', [10.5, ...createRows(6, () => '1A')]],
    ['a label', [1, 2, 'D', 'D']],
  ])('is not inferred beside %s', async (_, cells) => {
    expect((await readSignal(createColumn(cells))).values).toEqual(cells.filter(Number.isFinite));
  });
});

describe('a later header with other columns', () => {
  const createLog = (header) =>
    `Time (s),a,v\n0,1,2\n1,1,3\n${header}\n${createRows(6, (row) => `${row},${row + 2},7\n`).join('')}`;

  test('continues the signals that it names, and adds the others', async () => {
    const log = await parseLog(createLog('v,Time (s),oil (bar)'));
    expect(log.vehicles[0].signals.map(({ name, unit, carUs, values }) => [name, unit, carUs[0], ...values])).toEqual([
      ['a', undefined, 0, 1, 1],
      ['v', undefined, 0, 2, 3, 0, 1, 2, 3, 4, 5],
      ['oil', 'bar', 2e6, 7, 7, 7, 7, 7, 7],
    ]);
    expect(formatDiagnostics(log)).not.toContain('left out');
  });

  test.each(['a,Time (s),a', 'v (psi),Time (s),a'])(
    'is refused if it starts another large table: %s',
    async (header) => {
      await expect(readLogFile(createLog(header))).rejects.toThrow(/^On line 4, a table .* with 6 rows/);
    },
  );
});

test('a hemisphere letter is the sign of a coordinate', async () => {
  const log = await parseLog('Time (s),Latitude,GPS Long\n0,34.9021 S,W 56.1622°\n1,0.5N,1.5 E\n');
  expect(log.vehicles[0].signals.map(({ values }) => [...values])).toEqual([
    [-34.9021, 0.5],
    [-56.1622, 1.5],
  ]);
});

test('a JSON array may be one line that exceeds the limit of a line', async () => {
  const text = JSON.stringify(createRows(2100, (row) => ({ time_ms: row, v: row }))).replaceAll(
    '},',
    `},${' '.repeat(2000)}`,
  );
  expect((await readSignal(text)).values).toEqual(createRows(2100, (row) => row));
});

test('a VBOX log reads every spelling of a number, and is refused if its rows do not fit its names', async () => {
  const createLog = (names) =>
    `[column names]\n${names}\n[data]\n${['+001.50', '-1.5E+01', 'NaN', '.5\u00a0', '7'].map((cell, row) => `10000${row}.00\t${cell}\n`).join('')}`;
  expect((await readSignal(createLog('time v'))).values).toEqual([1.5, -15, Number.NaN, 0.5, 7]);
  await expect(readLogFile(createLog('time v w'))).rejects.toThrow(/^The VBOX log has 5 rows without/);
});
