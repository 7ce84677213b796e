import { screen, waitFor, within } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test } from 'vitest';
import { fillField, openDialog, renderApp } from '../support/render-app';

const SIGNALS = { pack_volts: () => 500, 'pack amps': () => 170, speed: () => 30 };
const POWER_CHANNEL = { name: 'kw', unit: 'kW', expression: 'pack_volts * "pack amps" / 1000' };

const listCompletions = () => screen.queryAllByRole('option').map((option) => option.textContent.trim());

test('a math channel that refers to itself is marked and cannot be added', async () => {
  const dialog = await openDialog(renderApp({ signals: SIGNALS }), 'Math channels');
  await fillField(dialog.getByLabelText('Name'), 'kw');
  await fillField(dialog.getByLabelText('Expression'), '1 + kw * 2');
  const error = dialog.getByText(/kw → kw/);
  expect(error.textContent).toContain('This is a cycle: kw → kw');
  expect(error.querySelector('mark').textContent).toBe('kw');
  expect(dialog.getByRole('button', { name: 'Add the channel' }).disabled).toBe(true);
});

test('a math channel cannot take the name of a signal', async () => {
  const dialog = await openDialog(renderApp({ signals: SIGNALS }), 'Math channels');
  await fillField(dialog.getByLabelText('Name'), 'speed');
  await fillField(dialog.getByLabelText('Expression'), 'pack_volts * 2');
  expect(dialog.getByLabelText('Name').getAttribute('aria-invalid')).toBe('true');
  expect(dialog.getByRole('button', { name: 'Add the channel' }).disabled).toBe(true);
});

test('the expression field completes names by keyboard, and the channel is previewed and added', async () => {
  const app = renderApp({ signals: SIGNALS });
  const dialog = await openDialog(app, 'Math channels');
  await fillField(dialog.getByLabelText('Name'), 'kw');
  await fillField(dialog.getByLabelText('Unit'), 'kW');
  const expressionField = dialog.getByLabelText('Expression');
  await userEvent.type(expressionField, 'pack_v');
  expect(listCompletions()).toEqual(['pack_volts']);
  await userEvent.keyboard('{Enter} * amp');
  expect(listCompletions()).not.toEqual([]);
  // Escape closes the completions and leaves the dialog open.
  await userEvent.keyboard('{Escape}');
  expect(listCompletions()).toEqual([]);
  await userEvent.keyboard('s{Tab} / 1000');
  expect(expressionField.value).toBe(POWER_CHANNEL.expression);
  const preview = dialog.getByRole('figure', { name: 'Preview' });
  await waitFor(() => expect(preview.querySelector('.preview-value').textContent).toBe('85 kW'));
  await userEvent.click(dialog.getByRole('button', { name: 'Add the channel' }));
  expect(app.getLayout().channels).toEqual([POWER_CHANNEL]);
});

test('a saved math channel says what renaming does, and can be deleted', async () => {
  const app = renderApp({ signals: SIGNALS, layout: { channels: [POWER_CHANNEL] } });
  const dialog = await openDialog(app, 'Math channels');
  await userEvent.click(dialog.getByRole('button', { name: /^kw/ }));
  expect(dialog.getByRole('button', { name: 'Save' }).disabled).toBe(true);
  await fillField(dialog.getByLabelText('Name'), 'power');
  dialog.getByText(/^Anything that uses kw/);
  dialog.getByText('Not saved yet');
  await userEvent.click(dialog.getByRole('button', { name: 'Delete' }));
  expect(app.getLayout().channels).toEqual([]);
});

test('a limit rule needs a limit, and raises its alarm once it is added', async () => {
  const app = renderApp({ signals: SIGNALS, layout: { channels: [POWER_CHANNEL] } });
  const dialog = await openDialog(app, 'Alarm rules');
  const addButton = dialog.getByRole('button', { name: 'Add the rule' });
  await fillField(dialog.getByLabelText('Signal or wildcard'), 'kw');
  dialog.getByText(/^Enter an upper or a lower limit/);
  expect(addButton.disabled).toBe(true);
  await fillField(dialog.getByLabelText('Above'), '80');
  await userEvent.click(addButton);
  expect(app.getLayout().alarms).toMatchObject([{ name: 'kw', kind: 'limit', signal: 'kw', above: 80 }]);
  await userEvent.keyboard('{Escape}');
  await waitFor(() => within(screen.getByRole('region', { name: 'Alarms' })).getByText(/peak 85 kW/i));
});

test('a rule keeps typed values across a change of kind, and saves only those of its kind', async () => {
  const app = renderApp({ signals: SIGNALS });
  const dialog = await openDialog(app, 'Alarm rules');
  const kindField = dialog.getByLabelText('Goes off when');
  await fillField(dialog.getByLabelText('Signal or wildcard'), 'pack*');
  await fillField(dialog.getByLabelText('Above'), '80');
  await userEvent.selectOptions(kindField, 'no-data');
  await userEvent.selectOptions(kindField, 'limit');
  expect(dialog.getByLabelText('Above').value).toBe('80');

  await userEvent.selectOptions(kindField, 'no-data');
  await fillField(dialog.getByLabelText('No data for (s)'), '0.1');
  expect(dialog.getByRole('alert').textContent).toBe('Enter a number from 0.5 to 3600.');
  await fillField(dialog.getByLabelText('No data for (s)'), '3');
  await userEvent.click(dialog.getByRole('button', { name: 'Add the rule' }));
  expect(app.getLayout().alarms).toEqual([
    { id: expect.any(String), name: 'pack*', severity: 'warning', kind: 'no-data', signal: 'pack*', seconds: 3 },
  ]);
});
