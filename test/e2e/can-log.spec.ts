import { dropFile } from '../support/files';
import { expect, test } from '../support/page';

const DBC = `BO_ 291 Motor: 3 ECU
 SG_ Speed : 0|16@1+ (0.5,0) [0|0] "rpm" ECU
 SG_ Mode : 16|8@1+ (1,0) [0|0] "" ECU
VAL_ 291 Mode 0 "Idle" 1 "Drive";
`;
const LOG = Array.from({ length: 50 }, (_, index) => `(${(index / 10).toFixed(6)}) can0 123#E80301\n`).join('');

test('a CAN log asks for its DBC file, and shows units and state names', async ({
  page,
  openDashboard,
  sendSignal,
}) => {
  sendSignal('speed', () => 1);
  await openDashboard('plot=speed');
  await dropFile(page, 'run.log', LOG);
  await expect(page.getByRole('dialog')).toContainText("needs the car's DBC file");
  await dropFile(page, 'notes.dbc', 'notes');
  await expect(page.getByRole('dialog')).toContainText('notes.dbc defines no CAN message');
  await dropFile(page, 'car.dbc', DBC);
  await page.getByRole('button', { name: 'View the log' }).click();
  await expect(page.locator('.app-main')).toContainText(/500\s*rpm/);
  await expect(page.locator('.app-main')).toContainText('Drive');
});
