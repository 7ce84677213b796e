import { act, screen, within } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test } from 'vitest';
import { updatePanel } from '../../src/app/workspace/edits';
import { answerConfirmation, expectNoDialog, fillField, openDialog, renderApp } from '../support/render-app';

const SIGNALS = { speed: () => 30, lap: () => 1 };

async function openChartSettings(settings: object) {
  const app = renderApp({ signals: SIGNALS, panels: [{ kind: 'strip', signals: ['speed'] }] });
  const getPanel = () => app.getLayout().pages[0].panels[0];
  act(() => app.workspace.edit((layout) => updatePanel(layout, getPanel().id, (panel) => ({ ...panel, settings }))));
  return { dialog: await openDialog(app, 'Panel settings'), getSettings: () => getPanel().settings };
}

async function retypeField(field: HTMLElement, text: string): Promise<void> {
  await userEvent.clear(field);
  await userEvent.keyboard(text);
}

test('a limit typed as 6,000 keeps its old value, and Done says why', async () => {
  const { dialog, getSettings } = await openChartSettings({ limits: [{ value: 80 }] });
  const field = await dialog.findByLabelText('Value');
  await retypeField(field, '6,000');
  expect(getSettings().limits).toMatchObject([{ value: 80 }]);
  await userEvent.click(dialog.getByRole('button', { name: 'Done' }));
  expect(await answerConfirmation('Keep editing')).toMatch(/Value is not saved\..*Enter 6000 or 6\./);
  await retypeField(field, '6,5');
  await userEvent.click(dialog.getByRole('button', { name: 'Done' }));
  expectNoDialog();
  expect(getSettings().limits).toMatchObject([{ value: 6.5 }]);
});

test.each([
  ['150', 'The maximum must be greater'],
  ['{Backspace}', 'Enter both minimum and maximum'],
])('a range whose minimum is retyped as %s keeps the old range', async (keys, reason) => {
  const { dialog, getSettings } = await openChartSettings({ range: { min: 0, max: 100 } });
  await retypeField(await dialog.findByLabelText('Range minimum'), keys);
  await userEvent.keyboard('{Escape}');
  expect(await answerConfirmation('Discard')).toContain(reason);
  expectNoDialog();
  expect(getSettings().range).toEqual({ min: 0, max: 100 });
});

test('clearing both ends of a range makes it automatic', async () => {
  const { dialog, getSettings } = await openChartSettings({ range: { min: 0, max: 100 } });
  await userEvent.clear(await dialog.findByLabelText('Range minimum'));
  await userEvent.clear(dialog.getByLabelText('Range maximum'));
  await userEvent.keyboard('{Escape}');
  expectNoDialog();
  expect(getSettings().range).toBeUndefined();
});

test('a negative capacity is not saved', async () => {
  const app = renderApp({ signals: SIGNALS });
  const dialog = await openDialog(app, 'Lap settings');
  await userEvent.click(dialog.getByLabelText('Count energy or fuel'));
  await fillField(dialog.getByLabelText('Consumption signal'), 'speed');
  await fillField(dialog.getByLabelText('Capacity'), '−5');
  await userEvent.click(dialog.getByRole('button', { name: 'Save' }));
  dialog.getByText('Enter a number above 0.');
  expect(app.getLayout().laps).toBeUndefined();
});

test('a half-written channel is discarded only after confirmation', async () => {
  const app = renderApp({ signals: SIGNALS, layout: { channels: [{ name: 'mph', expression: 'speed / 1.6' }] } });
  const dialog = await openDialog(app, 'Math channels');
  await fillField(dialog.getByLabelText('Name'), 'kw');
  await userEvent.keyboard('{Escape}');
  within(screen.getByRole('alertdialog')).getByText('The new channel is not saved.');
  await userEvent.keyboard('{Escape}');
  expect(dialog.getByLabelText('Name').value).toBe('kw');
  await userEvent.click(dialog.getByRole('button', { name: /^mph/ }));
  await answerConfirmation('Discard');
  expect(dialog.getByLabelText('Name').value).toBe('mph');
  await userEvent.keyboard('{Escape}');
  expectNoDialog();
});
