import { expect, test } from 'vitest';
import { isStepped } from '../../../src/app/rendering/strip-chart/paint';
import { StripScales } from '../../../src/app/rendering/strip-chart/scales';
import { createVehicleData } from '../../../src/app/session/telemetry';
import { createDefaultPage } from '../../../src/app/workspace/default-page';
import { isEnumeration } from '../../../src/protocol/named-values';
import { createColumns } from '../../../src/series/columns';
import { findPositionSignals } from '../../../src/series/position-signals';
import { Series } from '../../../src/series/series';

const toSignals = (names) => names.split(' ').map((name) => ({ name }));
const describePanels = (signals) =>
  createDefaultPage(signals).panels.map(({ kind, signals }) => [kind, ...signals].join(' '));

function createTrace(name, min, max, style = {}) {
  const series = new Series();
  series.merge(createColumns([1, 2], [min + 0.5, max + 0.5]));
  return { key: name, name, series, vehicle: createVehicleData('car'), style: { unit: '', ...style } };
}

function groupNames(...traces) {
  const scales = new StripScales();
  scales.update(traces, { arrangement: 'auto', limits: [] }, { fromUs: 0, toUs: 10 }, 0, true);
  return scales.current.map((scale) => scale.traces.map(({ name }) => name).join(' '));
}

test("an electric car's page has its charge, steering and main temperatures, and outlines the limiting cells", () => {
  const cellNames = Array.from({ length: 12 }, (_, index) => `cell${index}_temp cell${index}_voltage`).join(' ');
  const signals = toSignals(
    `speed throttle brake rpm current voltage soc steering accel_x a_temp b_temp pack_temp inverter_temp z_motor_temp ${cellNames}`,
  );
  expect(describePanels(signals)).toEqual(
    expect.arrayContaining(['strip soc', 'strip steering', 'strip z_motor_temp inverter_temp pack_temp a_temp']),
  );
  const heatmaps = createDefaultPage(signals).panels.filter(({ kind }) => kind === 'heat');
  expect(heatmaps.map(({ title, settings }) => [title, settings.worst])).toEqual([
    ['cell temp', 'highest'],
    ['cell voltage', 'lowest'],
  ]);
});

test('a value table that names only special values leaves a signal a measurement', () => {
  const speed = { name: 'DriveStatus.speed', unit: 'kph', states: [[287.6, 'SNA']] };
  const gear = { name: 'Drive.selector', states: Object.entries(['P', 'D']).map(([value, name]) => [+value, name]) };
  expect(describePanels([speed, gear])).toEqual(['strip DriveStatus.speed', 'states Drive.selector']);
  expect(isEnumeration({ states: [[511, 'UI_SPEED_SNA']] })).toBe(false);
  expect(
    isEnumeration({
      unit: 'C',
      states: [
        [15, 'LO'],
        [28, 'HI'],
      ],
    }),
  ).toBe(false);
  expect(isEnumeration({ unit: 'bool', states: gear.states })).toBe(true);

  const trace = createTrace(speed.name, 0, 120, speed);
  expect(isStepped(trace)).toBe(false);
  expect(groupNames(trace, createTrace('gps', 0, 118, { unit: 'kph' }))).toEqual(['DriveStatus.speed gps']);
});

test('a coordinate that is split into degrees and minutes is not preferred to a whole one', () => {
  const parts = ['Latitude', 'Longitude'].flatMap((name) => [`${name} Degrees`, `${name} Minutes`]);
  expect(findPositionSignals([...parts, 'Lat', 'Lon'])).toEqual({ latitude: 'Lat', longitude: 'Lon' });
  expect(findPositionSignals(['Latitude Degrees', 'Lat']).latitude).toBe('Latitude Degrees');
});

test('without units, traces share a scale only if their names allow it', () => {
  const voltage = createTrace('pack_voltage', 380, 400);
  expect(groupNames(voltage, createTrace('soc', 90, 99))).toEqual(['pack_voltage', 'soc']);
  expect(groupNames(voltage, createTrace('fan_duty', 0, 99))).toEqual(['pack_voltage', 'fan_duty']);
  expect(groupNames(voltage, createTrace('level', 0, 99))).toEqual(['pack_voltage', 'level']);
  expect(groupNames(voltage, createTrace('ts_voltage', 0, 399))).toEqual(['pack_voltage ts_voltage']);
  expect(groupNames(createTrace('speed', 0, 90), createTrace('wheel_speed_fl', 0, 99))).toHaveLength(1);
});
