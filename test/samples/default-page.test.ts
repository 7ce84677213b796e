import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createDefaultPage } from '../../src/app/workspace/default-page';
import { readLog } from '../../src/logs/read-log';
import { getSamplePath } from '../support/samples';

const readSample = (name) => readFileSync(getSamplePath(name));

async function createLogPanels(name, options = {}) {
  const { log } = await readLog([readSample(name)], options);
  return createDefaultPage(log.vehicles[0].signals).panels;
}

const listSignals = (panels, kind) => panels.filter((panel) => panel.kind === kind).flatMap(({ signals }) => signals);

test("GR26's page has its state of charge, powertrain temperatures and steering", () => {
  const names = new Set(JSON.parse(readSample('mapache/gr26-signals.json')).frames.flatMap(({ signals }) => signals));
  const { panels } = createDefaultPage(Array.from(names, (name) => ({ name })));
  expect(listSignals(panels, 'strip')).toEqual(
    expect.arrayContaining([
      'bcu_accumulator_soc',
      'inverter_motor_temp',
      'dti_controller_temp',
      'ecu_steering_angle_signal',
    ]),
  );
  expect(panels.find(({ title }) => title === 'bcu cell temp').settings.worst).toBe('highest');
});

test.each([
  ['motec/iracing-barcelona.ld', ['Lat', 'Lon', 'Ground Speed']],
  ['logs/gr-cup-long.csv', ['VBOX_Lat_Min', 'VBOX_Long_Minutes', 'speed']],
])('%s has a map', async (name, expectedSignals) => {
  expect(listSignals(await createLogPanels(name), 'map')).toEqual(expectedSignals);
});

test("a Model 3's speed is charted although its DBC names the value SNA", async () => {
  const dbcFiles = [{ name: 'Model3CAN.dbc', bytes: readSample('can/tesla-model3/Model3CAN.dbc') }];
  const panels = await createLogPanels('can/tesla-model3/model3.log', { dbcFiles });
  expect(listSignals(panels, 'strip')[0]).toBe('ID257DIspeed.DI_vehicleSpeed');
});
