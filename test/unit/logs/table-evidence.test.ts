import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { getFuzzOptions } from '../../support/fuzz';
import { formatDiagnostics, parseLog, readLogFile } from '../../support/logs';

const createTable = (header, count, createRow) =>
  `${[header, ...Array.from({ length: count }, (_, row) => createRow(row))].join('\n')}\n`;
const findSignal = (log, name) => log.vehicles[0].signals.find((signal) => signal.name === name);
const getStepsMs = ({ carUs }) => [
  ...new Set(Array.from(carUs.slice(1), (atUs, index) => (atUs - carUs[index]) / 1000)),
];
const START_MS = Date.parse('2026-05-09T13:28:20Z');
const formatDate = (elapsedMs) => new Date(START_MS + elapsedMs).toISOString().slice(0, 19).replace('T', ' ');
const formatPacked = (ms) => new Date(ms).toISOString().slice(11, 22).replaceAll(':', '');

describe('the clock', () => {
  test('is the complete, increasing and finest column, whatever the order and names of the others', async () => {
    const distractors = [
      ['Time', (row) => (row % 5 === 0 ? row / 5 : '')],
      ['Timestamp', (row) => formatDate(row * 200)],
      ['Time (s)', (row) => ((row * 2) % 70) / 10],
      ['GPS Time', () => 0],
    ];
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray(distractors), fc.nat(4), async (others, position) => {
        const columns = others.toSpliced(position, 0, ['Log time (ms)', (row) => 5000 + row * 200]);
        const text = createTable([...columns.map(([name]) => name), 'v'].join(), 60, (row) =>
          [...columns.map(([, getCell]) => getCell(row)), 1].join(),
        );
        const signal = findSignal(await parseLog(text), 'v');
        expect([signal.values.length, getStepsMs(signal)]).toEqual([60, [200]]);
      }),
      getFuzzOptions(1, 40),
    );
  });

  test.each([
    ['an unnamed uptime', 'tick', (ms) => 71_234 + ms],
    ['an uptime that restarts', 'millis', (ms) => (71_234 + ms - 400) % 77_234],
    ['a count of ms within each second', 'ms', (ms) => ms % 1000],
  ])('combines whole seconds with %s', async (_, name, getCount) => {
    const signal = findSignal(
      await parseLog(
        createTable(`date,${name},v`, 60, (row) => `${formatDate(400 + row * 200)},${getCount(400 + row * 200)},1`),
      ),
      'v',
    );
    expect([signal.values.length, signal.carUs[0]]).toEqual([60, (START_MS + 400) * 1000]);
    expect(Math.abs(signal.carUs.at(-1) / 1000 - START_MS - 12_200)).toBeLessThan(200);
  });

  test('with only whole seconds for faster rows is a question', async () => {
    const text = createTable('date,v', 23, (row) => `${formatDate(400 + row * 200)},1`);
    expect((await readLogFile(text)).ambiguity).toMatchObject({
      option: 'repeatedTimes',
      cause: expect.stringMatching(/^18 rows of 23/),
    });
    const signal = findSignal(await parseLog(text, { repeatedTimes: 'spread' }), 'v');
    expect([signal.values.length, signal.carUs[0], getStepsMs(signal)]).toEqual([23, (START_MS + 400) * 1000, [200]]);
  });

  test('that fails after the first rows is a question', async () => {
    const padding = ',1.0000000000'.repeat(50);
    const text = createTable(
      `Time (s),Elapsed (s)${padding.replace(/[\d.]+/g, (_, offset) => `v${offset}`)}`,
      600,
      (row) => `${row < 300 ? row : ''},${row}${padding}`,
    );
    const { ambiguity } = await readLogFile(text);
    expect(ambiguity.cause).toMatch(/^Of 600 rows, the file has 300 rows with no readable time in "Time"/);
    expect(ambiguity.choices.slice(0, 2).map(({ value }) => value)).toContain('Elapsed');
  });

  test.each([
    ['from its first rows', 86_399_000, ''],
    ['at the end of the first minute', 47_701_000, ',1.0000000000'.repeat(50)],
  ])('is found to be HHMMSS %s', async (_, startMs, padding) => {
    const header = `time,v${padding.replace(/[\d.]+/g, (_, offset) => `v${offset}`)}`;
    expect(
      getStepsMs(
        findSignal(
          await parseLog(createTable(header, 700, (row) => `${formatPacked(startMs + row * 200)},1${padding}`)),
          'v',
        ),
      ),
    ).toEqual([200]);
  });

  test('in seconds is not mistaken for HHMMSS', async () => {
    expect(
      getStepsMs(findSignal(await parseLog(createTable('time,v', 300, (row) => `${101_500 + row / 2},1`)), 'v')),
    ).toEqual([500]);
  });

  test.each([
    'Sat May 09 15:28:20 CEST 2026',
    'Sat May  9 13:28:20 2026',
    'Sat May 09 2026 14:28:20 GMT+0100 (British Summer Time)',
    '2026-05-09 15:28:20 +0200',
    '2026/05/09 13:28:20::000',
    '2026-05-09 13:28:20:000',
    '20260509T132820Z',
    '20260509 13:28:20',
    '2026-05-09_13-28-20',
    '09-mai-2026 13:28:20',
    '9 maggio 2026 13:28:20',
  ])('reads the date %s', async (cell) => {
    expect(findSignal(await parseLog(`time;v\n${cell};1\n`), 'v').carUs[0]).toBe(START_MS * 1000);
  });

  test('in an unknown spelling is not replaced by a data column', async () => {
    await expect(readLogFile('Date/Time,v,w\n9 V 2026 13h28,1,1\n9 V 2026 13h29,2,1\n')).rejects.toThrow(
      'is in an unknown format',
    );
  });

  test('that restarts in a long table is a question, and its signals stay aligned', async () => {
    const rows = (name, count) =>
      Array.from({ length: count }, (_, row) => `car,${name},${(row < count - 10 ? row : row - count + 10) * 2e5},1`);
    const text = `vehicle,signal,timestamp_us,value\n${[...rows('a', 30), ...rows('b', 29)].join('\n')}\n`;
    expect((await readLogFile(text)).ambiguity.option).toBe('restarts');
    const [a, b] = (await parseLog(text, { restarts: 'append' })).vehicles[0].signals;
    expect([a.values.length, b.values.length, b.carUs.at(-1)]).toEqual([30, 29, a.carUs.at(-1)]);
  });
});

test('a table without a header skips a partial first row, and finds a column of dates', async () => {
  const log = await parseLog(createTable('0;1,5', 5, (row) => `${formatDate(row * 1000)};3000;${row},5`));
  expect([...findSignal(log, 'Column 3').values]).toEqual([0.5, 1.5, 2.5, 3.5, 4.5]);
});

test('a table whose rows mostly have too many cells is refused', async () => {
  await expect(
    readLogFile(createTable('Time (s),a,b', 20, (row) => `${row},1,2${row > 5 ? ',3' : ''}`)),
  ).rejects.toThrow('14 rows with more cells');
});

describe('words', () => {
  const readColumn = async (cells) => {
    const log = await parseLog(createTable('Time (s),a,b,x', cells.length, (row) => `${row},1,2,${cells[row]}`));
    const signal = findSignal(log, 'x');
    return signal && [[...signal.values], signal.states?.map(([, name]) => name)];
  };

  test.each([
    [
      ['On', 'off', 'ON', 'Auto'],
      [
        [1, 0, 1, 2],
        ['off', 'On', 'Auto'],
      ],
    ],
    [
      ['Idle', 'N/A', 'Off', 'Idle'],
      [
        [2, 0, 2],
        ['Off', 'Idle'],
      ],
    ],
    [
      ['N', '1', '2', 'N'],
      [[0, 1, 2, 0], undefined],
    ],
    [
      ['18', '1A', '0F', '10'],
      [[24, 26, 15, 16], undefined],
    ],
    [['Driver', 'Driver'], undefined],
    [Array.from({ length: 70 }, (_, index) => `id${index}`), undefined],
  ])('in a column: %#', async (cells, expected) => {
    expect(await readColumn(cells)).toEqual(expected);
  });

  test('are states of their own signal in a long table', async () => {
    const log = await parseLog(
      'Time (s),name,value\n0,mode,Idle\n0,fan,On\n0,v,1\n1,mode,Drive\n1,fan,Off\n1,v,Fault\n',
    );
    expect(log.vehicles[0].signals.map(({ name, values }) => [name, ...values])).toEqual([
      ['mode', 0, 1],
      ['fan', 1, 0],
      ['v', 1],
    ]);
    expect(formatDiagnostics(log)).toContain('States in "mode": 0 for "Idle", 1 for "Drive".');
    expect(formatDiagnostics(log)).toContain('1 cell of "value" with no number, such as "Fault"');
  });

  test('beside one column of numbers are states if they last, and otherwise may be names', async () => {
    const createText = (getWord) => createTable('Time (s),x,v', 8, (row) => `${row},${getWord(row)},1`);
    expect(findSignal(await parseLog(createText((row) => (row < 4 ? 'Idle' : 'Drive'))), 'x').states).toHaveLength(2);
    expect((await readLogFile(createText((row) => (row % 2 ? 'rpm' : 'speed')))).ambiguity.option).toBe('nameColumn');
  });
});

describe('laps', () => {
  const readMarks = async (laps) => {
    const [{ lapMarksUs, lapMarkDetails }] = (
      await parseLog(createTable('Time (s),v,Lap', laps.length, (row) => `${row},1,${laps[row].trim()}`))
    ).vehicles;
    return lapMarksUs.map((atUs, index) => `${atUs / 1e6}:${lapMarkDetails[index].startedLap ?? ''}`).join(' ');
  };

  test.each([
    ['start from blank and end at blank', '   555666777    ', '3:5 6:6 9:7 12:'],
    ['end in the pits and resume', '0111222   333444', '1:1 4:2 7: 10:3 13:4'],
    ['end where the counter restarts at 1', '2333444555111222', '1:3 4:4 7:5 10: 13:2'],
    ['ignore a glitch to zero', '0111202233', '1:1 4:2 8:3'],
    ['do not end early where the logger is reset', '01111222230000', '1:1 5:2 9:3'],
  ])('%s', async (_, laps, expected) => {
    expect(await readMarks(laps)).toBe(expected);
  });
});

test.each([
  ['VBOX_Lat_Min,VBOX_Long_Minutes', '3020.1,-416.52', [50.335, 6.942]],
  ['VBOX_Lat_Min,VBOX_Long_Minutes', '33.532,-86.619', [33.532, -86.619]],
  ['Latitude,Longitude', '3080.1,416.52', [51.335, 6.942]],
])('the position %s of %s is in degrees', async (names, cells, expected) => {
  const { signals } = (await parseLog(`Time (s),${names}\n0,${cells}\n`)).vehicles[0];
  expect(signals.map(({ values }) => Number(values[0].toFixed(3)))).toEqual(expected);
});

test('details are read from comments above the table', async () => {
  const log = await parseLog('# Driver: Driver 1\n# Track = Test loop\nTime (s),v\n0,1\n');
  expect(log.details).toEqual({ driver: 'Driver 1', venue: 'Test loop' });
});

test.each([
  ['n,Time (s),v\n1,0.2,1\n2,0.4,2\nTotal,0.6,3\n'],
  ['time,v\n095959.4,\n095959.6,\n095959.8,1\n100000.0,2\nTotal,3\n'],
  ['GPS Time;v\nSat\u00a0May\u00a009 13:28:20.2 2026;1\nSat May 09 13:28:20.4\u00a02026;2\n'],
])('a row of totals or a no-break space changes no sample: %#', async (text) => {
  const signal = findSignal(await parseLog(text), 'v');
  expect([[...signal.values], getStepsMs(signal)]).toEqual([[1, 2], [200]]);
});

test('reverse gear is -1, and HHMMSSmmm has its own choice', async () => {
  const signal = findSignal(
    await parseLog('time,v,w,Gear\n135959800,1,1,1\n140000000,1,1,N\n140000200,1,1,R\n', { timeUnit: 'hhmmss' }),
    'Gear',
  );
  expect([[...signal.values], getStepsMs(signal)]).toEqual([[1, 0, -1], [200]]);
});

test('a column that turns out to be hexadecimal is read as that from its start', async () => {
  const log = await parseLog(
    createTable('Time (s),v,flags', 12_000, (row) => `${row},1.000000,${row < 11_990 ? 18 : '1A'}`),
  );
  const { values } = findSignal(log, 'flags');
  expect([values.length, values[0], values.at(-1)]).toEqual([12_000, 24, 26]);
  expect(formatDiagnostics(log)).toContain('understood: Hexadecimal numbers in "flags".');
});
