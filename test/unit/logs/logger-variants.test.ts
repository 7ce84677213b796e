import { expect, test } from 'vitest';
import { formatDiagnostics, parseLog } from '../../support/logs';

const createTable = (header, rowCount, formatRow) =>
  `${header}\n${Array.from({ length: rowCount }, (_, index) => `${formatRow(index)}\n`).join('')}`;
async function parseSignals(text, options = {}) {
  const { signals } = (await parseLog(text, options)).vehicles[0];
  return Object.fromEntries(signals.map((signal) => [signal.name, signal]));
}
const listSteps = ({ carUs }) => [...new Set(carUs.slice(1).map((timeUs, index) => timeUs - carUs[index]))];
const listIndexes = (count) => [...Array(count).keys()];

test.each([
  ['a date and time', 'Time,rpm', ' '],
  ['separate columns', 'Date,Time,rpm', ','],
])('minutes and seconds without a leading zero are read in %s', async (_, header, separator) => {
  const { rpm } = await parseSignals(
    createTable(header, 900, (index) => `2026/5/9${separator}13:${Math.floor(index / 60)}:${index % 60},${index}`),
  );
  expect([rpm.carUs[0], rpm.carUs.length, listSteps(rpm)]).toEqual([Date.UTC(2026, 4, 9, 13) * 1000, 900, [1e6]]);
});

test.each([
  ['unpadded milliseconds', (index) => (index % 50) * 20],
  ['a fraction without trailing zeros', (index) => `${(index % 50) / 50}`.slice(2) || '0'],
])('times with %s keep their order and spacing', async (_, formatFraction) => {
  const { rpm } = await parseSignals(
    createTable('Time,rpm', 300, (index) => `13:00:0${Math.floor(index / 50)}.${formatFraction(index)},${index}`),
  );
  expect([[...rpm.values], listSteps(rpm)]).toEqual([listIndexes(300), [20_000]]);
});

test.each(['Time (s),speed,Time (s),rpm', 'Time [s],speed,Time.1 [s],rpm'])(
  'the header %s is refused if its time columns differ',
  async (header) => {
    const createFile = (rateHz) => createTable(header, 50, (index) => `${index / 10},1,${index / rateHz},2`);
    await expect(parseLog(createFile(100))).rejects.toThrow(/^The signals have separate time columns/);
    expect(listSteps((await parseSignals(createFile(10))).rpm)).toEqual([100_000]);
    expect(listSteps((await parseSignals(createFile(100), { timeColumn: 'Time' })).rpm)).toEqual([100_000]);
  },
);

test.each([
  [
    ['Init', 'Off', 'On'],
    [2, 0, 1],
  ],
  [
    ['HIGH', 'LOW'],
    [1, 0],
  ],
  [
    ['FAULT', 'OK'],
    [1, 0],
  ],
  [
    ['High', 'Medium', 'Low'],
    [0, 1, 2],
  ],
  [
    ['P', 'R', 'N', 'D'],
    [0, 1, 2, 3],
  ],
])('the words %j have the values %j', async (words, values) => {
  const { mode } = await parseSignals(
    createTable('Time (s),mode,a,b', words.length, (index) => `${index},${words[index]},1,2`),
  );
  expect([...mode.values]).toEqual(values);
  expect(values.map((value) => new Map(mode.states).get(value))).toEqual(words);
});

test('a gear that is N for a long time at the start is 0', async () => {
  const log = await parseLog(
    createTable('Time (s),gear,a,b', 52_000, (index) => `${index},${index < 50_000 || index % 2 ? 'N' : 1},1,2`),
  );
  const { values } = log.vehicles[0].signals.find(({ name }) => name === 'gear');
  expect([values.length, values[0], ...values.slice(49_999, 50_002)]).toEqual([52_000, 0, 0, 1, 0]);
  expect(formatDiagnostics(log)).not.toContain('left out');
});

test.each([
  ['labelled as degrees and minutes', 'deg min', () => '4807.5,-1130', [48.125, -11.5]],
  ['labelled as ddmm.mmmm', 'ddmm.mmmm', () => '4807.5,-1130', [48.125, -11.5]],
  ['in minutes after a long wait for a fix', 'min', (index) => (index < 8 ? '0,0' : '3090,-75'), [51.5, -1.25]],
])('a position %s is converted to degrees', async (_, unit, formatPosition, expectedPosition) => {
  const signals = await parseSignals(
    createTable(`Time (s),Latitude (${unit}),Longitude (${unit})`, 10, (index) => `${index},${formatPosition(index)}`),
  );
  expect(Object.values(signals).map(({ values }) => values.at(-1))).toEqual(expectedPosition);
});

test('a lap counter that becomes -1 ends the last lap', async () => {
  const log = await parseLog(
    createTable(
      'Time (s),Lap',
      400,
      (index) => `${index},${index < 50 || index >= 320 ? -1 : Math.ceil((index - 49) / 90)}`,
    ),
  );
  expect(log.vehicles[0].lapMarksUs).toEqual([50e6, 140e6, 230e6, 320e6]);
});

test('the rows of a VBOX log before its first fix are left out, not put at midnight', async () => {
  const log = await parseLog(
    createTable('[column names]\nsats time velocity\n[data]', 10, (index) =>
      index < 2 ? '000 000000.00 0' : `008 23000${index}.00 10`,
    ),
  );
  expect(listSteps(log.vehicles[0].signals[0])).toEqual([1e6]);
  expect(formatDiagnostics(log)).toContain('left out: 2 rows without a time');
});

test('a date and time written as one number is read across the end of a minute', async () => {
  const { rpm } = await parseSignals('timestamp,rpm\n20260509132859,1\n20260509132900,2\n20260509132901,3\n');
  expect([rpm.carUs[0], listSteps(rpm)]).toEqual([Date.UTC(2026, 4, 9, 13, 28, 59) * 1000, [1e6]]);
});

const formatIso = (elapsedMs) => new Date(Date.UTC(2026, 4, 19, 13, 28, 50) + elapsedMs).toISOString();

test.each([
  ['Year,Month,Day,Hour,Minute,Second,Millis', (ms) => formatIso(ms).match(/\d+/g).map(Number).join()],
  ['millis,stamp,datetime', (ms) => `${999 + ms}, 7, "${formatIso(ms).slice(0, 19)}"`],
  ['sec,nanosec', (ms) => `${Math.floor(Date.parse(formatIso(ms)) / 1000)},${(ms % 1000) * 1e6}`],
])('the columns %s are one clock', async (header, formatTime) => {
  const { rpm } = await parseSignals(createTable(`${header},rpm`, 200, (index) => `${formatTime(index * 100)},1`));
  expect([rpm.carUs[0], rpm.carUs.length, listSteps(rpm)]).toEqual([Date.parse(formatIso(0)) * 1000, 200, [100_000]]);
});

test('a 12-hour clock that passes 1:00 is a question, and is not sorted', async () => {
  const text = createTable(
    'Date,Time,rpm',
    20,
    (index) => `5/19/2026,${index < 10 ? '12:59:5' : '01:00:0'}${index % 10},${index}`,
  );
  await expect(parseLog(text)).rejects.toThrow('On line 12 the time goes back');
  const { rpm } = await parseSignals(text, { restarts: 'append' });
  expect([[...rpm.values], listSteps(rpm)]).toEqual([listIndexes(20), [1e6]]);
});

test.each(['12.5, 25.0, 37', '12.5,25,37', '12,5 25,0 37'])('the beacon markers "%s" are three', async (markers) => {
  const log = await parseLog(`Beacon Markers;${markers}\nTime (s);a;b\n0;1;2\n40;1;2\n`);
  expect(log.vehicles[0].lapMarksUs).toEqual([12.5e6, 25e6, 37e6]);
});

test('a column of hemispheres is the sign of the coordinate that it follows or names', async () => {
  const signals = await parseSignals('Time (s),E/W,lat,dir,lon\n0,W,34.5,S,0.25\n1,E,34.5,S,0.5\n');
  expect(Object.values(signals).map(({ values }) => [...values])).toEqual([
    [-34.5, -34.5],
    [-0.25, 0.5],
  ]);
});

test('words beside small integers are states, and words in a measurement are not', async () => {
  const cells = ['P', 'R', 'N', 'D', '1', '2', 'D', 'P', 'P'];
  const { gear, rpm } = await parseSignals(
    createTable(
      'Time (s),gear,rpm,a,b',
      cells.length,
      (index) => `${index},${cells[index]},${index < 6 ? 'ERR' : 900},1,2`,
    ),
  );
  expect([...gear.values]).toEqual([-2, -1, 0, -3, 1, 2, -3, -2, -2]);
  expect(gear.states.map(([, name]) => name)).toEqual(['D', 'P']);
  expect([...rpm.values]).toEqual([900, 900, 900]);
});

test('a time of day under any name is the clock across midnight, and WAHR is 1', async () => {
  const formatRow = (index) => {
    const time = new Date(Date.UTC(2026, 8, 25, 23, 59, 50 + index)).toISOString();
    return `${time.slice(8, 10)}.09.2026;${time.slice(11, 19)};${index},5;${index < 3 ? 'WAHR' : 'FALSCH'}`;
  };
  const { rpm, fan } = await parseSignals(createTable('Datum;Uhrzeit;rpm;fan', 30, formatRow));
  expect([rpm.carUs[0], listSteps(rpm)]).toEqual([Date.UTC(2026, 8, 25, 23, 59, 50) * 1000, [1e6]]);
  expect([...fan.values.slice(0, 5)]).toEqual([1, 1, 1, 0, 0]);
});

test("pandas' durations are times", async () => {
  const { rpm } = await parseSignals(
    'Time,rpm\n0 days 23:59:59.500000,1\n1 days 00:00:00,2\n1 days 00:00:00.500000,3\n',
  );
  expect([...rpm.carUs]).toEqual([86_399.5e6, 86_400e6, 86_400.5e6]);
});

test('rows whose date fields are zero, before a GPS fix, have no time', async () => {
  const formatRow = (index) => `${index < 3 ? '2000,0,0,0,0' : '2026,5,14,14,30'},${index},${index}`;
  const { speed } = await parseSignals(createTable('year,month,day,hour,minute,second,speed', 30, formatRow));
  expect([speed.carUs[0], listSteps(speed)]).toEqual([Date.UTC(2026, 4, 14, 14, 30, 3) * 1000, [1e6]]);
});

test.each(['None', 'ovf', 'ERR'])('%s among small integers gives no sample', async (word) => {
  const { count } = await parseSignals(
    createTable('time_s,count,rpm', 40, (index) => `${index},${index % 4 === 3 ? word : 2},${index}`),
  );
  expect([...count.values]).toEqual(Array(30).fill(2));
});

test('the only increasing column with a unit of time is the clock, whatever its name', async () => {
  const { rpm } = await parseSignals(
    createTable('Point,Offset,rpm,Inj PW\n,sec,rpm,msec', 40, (index) => `${index},${index / 20},900,${index % 3}`),
  );
  expect(listSteps(rpm)).toEqual([50_000]);
});

test("an OBD app's PID column names the signals", async () => {
  const formatRow = (index) => `${index / 8};${index % 2 ? 'Engine;900;rpm' : 'Speed;50;km/h'}`;
  const signals = await parseSignals(createTable('SECONDS;PID;VALUE;UNITS', 10, formatRow));
  expect(signals).toMatchObject({ Engine: { unit: 'rpm' }, Speed: { unit: 'km/h' } });
});

test('unlabelled NMEA coordinates beside their hemispheres become degrees', async () => {
  const { Latitude, Longitude } = await parseSignals(
    createTable('time_s,Latitude,NS,Longitude,EW', 10, (index) => `${index},3430.0,S,05615.0,W`),
  );
  expect([Latitude.values[0], Longitude.values[0]]).toEqual([-34.5, -56.25]);
});

test("the Arduino Serial Monitor's timestamps are named, and the advice works", async () => {
  const text = listIndexes(9)
    .map((index) => `13:53:20.${index}00 -> ${index},7\n`)
    .join('');
  await expect(parseLog(text)).rejects.toThrow('Arduino Serial Monitor');
  expect(listSteps((await parseSignals(text.replaceAll(' -> ', ',')))['Column 2'])).toEqual([100_000]);
});
