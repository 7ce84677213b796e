import { screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test, vi } from 'vitest';
import { expectNoDialog, fillField, findDialog, openDialog, renderApp } from '../support/render-app';

const SIGNALS = { speed: () => 2, throttle: () => 2, oil_temp: () => 2, water_temp: () => 2 };

async function openPanelSettings(signals: string[]) {
  const app = renderApp({ signals: SIGNALS, panels: [{ kind: 'number', signals }] });
  const getPanels = () => app.getLayout().pages[0].panels;
  return { app, getPanels, dialog: await openDialog(app, 'Panel settings') };
}

test('counts the matches of a wildcard, and applies it when the dialog closes', async () => {
  const { dialog, getPanels } = await openPanelSettings([]);
  await fillField(dialog.getByLabelText('Signals'), '*_temp');
  dialog.getByText('2 of 4 known signals match.');
  await userEvent.keyboard('{Escape}');
  expectNoDialog();
  expect(getPanels()[0].signals).toEqual(['*_temp']);
});

test('completes a partial signal name, and removes one match of a wildcard', async () => {
  const { dialog, getPanels } = await openPanelSettings([]);
  await fillField(dialog.getByLabelText('Signals'), '*_temp, THRO');
  await userEvent.click(dialog.getByRole('button', { name: 'Use throttle' }));
  expect(getPanels()[0].signals).toEqual(['*_temp', 'throttle']);
  await userEvent.click(dialog.getByRole('button', { name: 'Remove oil_temp' }));
  expect(getPanels()[0].signals).toEqual(['water_temp', 'throttle']);
});

test('changes the title, the kind and the vehicles, and names a vehicle that is not followed', async () => {
  const { dialog, getPanels } = await openPanelSettings(['speed']);
  await fillField(dialog.getByLabelText('Title'), 'Pace');
  await userEvent.selectOptions(dialog.getByLabelText('Kind'), 'table');
  await userEvent.selectOptions(dialog.getByLabelText('Vehicles'), 'Specific vehicles');
  await fillField(dialog.getByLabelText('Vehicle ids'), 'kestrel, merlin');
  dialog.getByText(/^Not followed: merlin\./);
  expect(getPanels()).toMatchObject([{ title: 'Pace', kind: 'table', vehicles: ['kestrel', 'merlin'] }]);
});

test.each([
  ['Duplicate', 2],
  ['Remove the panel', 0],
])('"%s" closes the dialog and leaves %i panels', async (name, expectedCount) => {
  const { dialog, getPanels } = await openPanelSettings(['speed']);
  await userEvent.click(dialog.getByRole('button', { name }));
  expectNoDialog();
  expect(getPanels()).toHaveLength(expectedCount);
});

test('styles all matches of a wildcard in a second dialog, and returns to the first', async () => {
  const { app, dialog } = await openPanelSettings(['*_temp']);
  await userEvent.click(dialog.getByRole('button', { name: 'Style *_temp' }));
  const styleDialog = await findDialog('Signal styles');
  await fillField(styleDialog.getByLabelText('Unit'), '°C');
  await fillField(styleDialog.getByLabelText('Decimals'), '2');
  await userEvent.click(styleDialog.getByRole('button', { name: 'Done' }));
  expect(app.getLayout().styles).toEqual([{ pattern: '*_temp', unit: '°C', decimals: 2 }]);
  await findDialog('Panel settings');
});

test('the style editor rejects an invalid pattern, parses state names, and deletes a rule', async () => {
  const app = renderApp({ signals: SIGNALS });
  const dialog = await openDialog(app, 'Signal styles');
  await fillField(dialog.getByLabelText('Name or wildcard'), 'oil_[');
  expect(dialog.getByRole('alert').textContent).toContain('has no closing ]');
  await fillField(dialog.getByLabelText('Name or wildcard'), 'oil_*');
  dialog.getByText(/^1 of 4 known signals/);
  await fillField(dialog.getByLabelText('State names'), '0=Cold, 1=Warm');
  expect(app.getLayout().styles).toEqual([
    {
      pattern: 'oil_*',
      states: [
        [0, 'Cold'],
        [1, 'Warm'],
      ],
    },
  ]);
  await userEvent.click(dialog.getByRole('button', { name: 'Delete the rule' }));
  expect(app.getLayout().styles).toEqual([]);
});

test('typing in a style rule does not scroll the dialog, and leaving a rejected entry asks first', async () => {
  const styles = [
    { pattern: 'speed', decimals: 1 },
    { pattern: 'oil_temp', decimals: 2 },
  ];
  const dialog = await openDialog(renderApp({ signals: SIGNALS, layout: { styles } }), 'Signal styles');
  await userEvent.click(dialog.getByRole('button', { name: 'speed' }));
  using scrollIntoView = vi.spyOn(Element.prototype, 'scrollIntoView');
  await fillField(dialog.getByLabelText('Label'), 'Speed');
  expect(scrollIntoView).not.toHaveBeenCalled();
  await fillField(dialog.getByLabelText('State names'), '0=Cold, 0=Warm');
  await userEvent.click(dialog.getByRole('button', { name: 'oil_temp' }));
  await userEvent.click(await screen.findByRole('button', { name: 'Keep editing' }));
  expect(dialog.getByLabelText<HTMLInputElement>('State names').value).toBe('0=Cold, 0=Warm');
});
