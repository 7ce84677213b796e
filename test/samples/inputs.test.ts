import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseLog, readLogFile } from '../support/logs';
import { getSamplePath } from '../support/samples';

const readInput = (file) => readFileSync(getSamplePath(`inputs/${file}`));
const findSignal = ({ signals }, name) => signals.find((signal) => signal.name === name);
const getValues = (vehicle, name) => [...findSignal(vehicle, name).values];

function expectEvenSamples(vehicle, name, count, stepMs) {
  const { carUs } = findSignal(vehicle, name);
  expect(Array.from(carUs, (atUs) => (atUs - carUs[0]) / 1000)).toEqual(
    Array.from({ length: count }, (_, index) => index * stepMs),
  );
}

const CHECKS = {
  'sparse-time-column.csv': (vehicle) => expectEvenSamples(vehicle, 'RPM', 30, 200),
  'coarse-clock.csv': (vehicle) => {
    for (const name of ['rpm', 'gear']) expectEvenSamples(vehicle, name, 10, 200);
    expect(vehicle.signals[0].carUs[0]).toBe(Date.parse('2026-05-09T13:28:20Z') * 1000);
  },
  'coarse-clock-singular-unit.csv': (vehicle) => expectEvenSamples(vehicle, 'speed', 10, 200),
  'packed-hhmmss.csv': (vehicle) => expectEvenSamples(vehicle, 'velocity', 7, 200),
  'unit-row-overruled.csv': ({ signals }) =>
    expect(signals.map(({ name, unit }) => [name, unit])).toEqual([
      ['Inj Duty', '%'],
      ['Inj Duty (Sec)', '%'],
    ]),
  'laps-last-closed-by-zero.csv': ({ lapMarksUs }) => expect(lapMarksUs).toEqual([1e6, 2.5e6, 4e6]),
  'laps-first-opened-from-blank.csv': ({ lapMarksUs }) => expect(lapMarksUs).toEqual([102e6, 105e6, 108e6]),
  'laps-lapindex.csv': ({ lapMarksUs, lapMarkDetails, signals }) => {
    expect(lapMarksUs.map((atUs) => atUs - signals[0].carUs[0])).toEqual([0.8e6, 1.6e6]);
    expect(lapMarkDetails).toEqual([{ startedLap: 32 }, { startedLap: 33 }]);
  },
  'state-words.msl': (vehicle) => {
    expect(['Fan', 'Clutch', 'Mode'].map((name) => getValues(vehicle, name))).toEqual([
      [0, 0, 1, 1],
      [0, 1, 1, 0],
      [0, 0, 1, 1],
    ]);
    expect(findSignal(vehicle, 'Mode').states).toEqual([
      [0, 'Idle'],
      [1, 'Drive'],
    ]);
  },
  'hex-flags.csv': (vehicle) => expect(getValues(vehicle, 'flags')).toEqual([24, 26, 255]),
  'long-named-value.csv': (vehicle) => {
    for (const name of ['CELL1', 'CELL2', 'CELL3']) expectEvenSamples(vehicle, name, 4, 500);
  },
  'advantagescope-list.csv': ({ signals }) =>
    expect(signals.map(({ name, values }) => [name, values.length])).toEqual([
      ['/Drive/Speed', 4],
      ['/DS/Enabled', 4],
    ]),
  'date-serial-studio.csv': (vehicle) => expectEvenSamples(vehicle, 'Temp', 8, 250),
  'date-torque.csv': (vehicle) => {
    expectEvenSamples(vehicle, 'Speed', 4, 1000);
    expect(findSignal(vehicle, 'Speed').carUs[0]).toBe(Date.parse('2026-08-09T12:28:20Z') * 1000);
  },
  'vbox.vbo': (vehicle) => {
    expectEvenSamples(vehicle, 'velocity', 4, 200);
    expect(['lat', 'long'].map((name) => getValues(vehicle, name)[0].toFixed(3))).toEqual(['50.335', '6.942']);
  },
  'stream-as-array.json': (vehicle) => expect(getValues(vehicle, 'speed')).toEqual([40, 41, 42]),
};

test('every file has a check', () => {
  const files = readdirSync(getSamplePath('inputs')).filter((file) => file !== 'README.md');
  expect(files.sort()).toEqual([...Object.keys(CHECKS), 'haltech.csv', 'no-header.csv'].sort());
});

test.each(Object.entries(CHECKS))('%s gives its expected result with no option', async (file, check) => {
  check((await parseLog(readInput(file))).vehicles[0]);
});

test('haltech.csv is named', async () => {
  await expect(readLogFile(readInput('haltech.csv'))).rejects.toThrow('is a Haltech data log');
});

test('no-header.csv is read after the questions about its clock', async () => {
  const file = readInput('no-header.csv');
  expect((await readLogFile(file)).ambiguity.choices[0].value).toBe('Column 1');
  const [vehicle] = (await parseLog(file, { timeColumn: 'Column 1', timeUnit: 'ms' })).vehicles;
  expectEvenSamples(vehicle, 'Column 3', 6, 50);
});
