import userEvent from '@testing-library/user-event';
import { expect, test } from 'vitest';
import { expectNoDialog, fillField, openDialog, renderApp } from '../support/render-app';

const SIGNALS = { lap: (timeS) => Math.floor((timeS + 20) / 6), speed: () => 30, fuel: (timeS) => timeS + 20 };

test('guesses the lap counter, and saves the distance source, a column and a budget', async () => {
  const app = renderApp({ signals: SIGNALS });
  const dialog = await openDialog(app, 'Lap settings');
  await userEvent.selectOptions(dialog.getByLabelText('Distance, for overlays'), 'speed');
  await fillField(dialog.getByLabelText('Speed'), 'speed');
  await userEvent.selectOptions(dialog.getByLabelText('Its unit'), 'm/s');
  await userEvent.click(dialog.getByRole('button', { name: 'Add a lap table column' }));
  await fillField(dialog.getByLabelText('Lap table column 1'), 'speed');
  await userEvent.selectOptions(dialog.getByLabelText('Statistic'), 'mean');
  await userEvent.click(dialog.getByLabelText('Count energy or fuel'));
  await fillField(dialog.getByLabelText('Consumption signal'), 'fuel');
  await fillField(dialog.getByLabelText('Target for a lap'), '1.1');
  await fillField(dialog.getByLabelText('Capacity'), '100');
  await userEvent.click(dialog.getByRole('button', { name: 'Save' }));
  expectNoDialog();
  expect(app.getLayout().laps).toEqual({
    source: { kind: 'counter', signal: 'lap' },
    distance: { kind: 'speed', signal: 'speed', unit: 'm/s' },
    figures: [{ signal: 'speed', statistic: 'mean' }],
    budget: { signal: 'fuel', statistic: 'change', targetPerLap: 1.1, capacity: 100 },
  });
});

test('rejects a shortest lap that is out of range', async () => {
  const app = renderApp({ signals: SIGNALS });
  const dialog = await openDialog(app, 'Lap settings');
  await fillField(dialog.getByLabelText('Shortest lap (s)'), '0');
  await userEvent.click(dialog.getByRole('button', { name: 'Save' }));
  expect(dialog.getByRole('alert').textContent).toContain('from 1 to 3600');
  expect(app.getLayout().laps).toBeUndefined();
});

test('a start line must be placed before it is saved', async () => {
  const app = renderApp({ signals: { latitude: (timeS) => 52 + timeS / 5_000, longitude: () => -1 } });
  const dialog = await openDialog(app, 'Lap settings');
  await userEvent.selectOptions(dialog.getByLabelText('A lap begins at'), 'line');
  await userEvent.click(dialog.getByRole('button', { name: 'Save' }));
  expect(dialog.getByRole('alert').textContent).toBe('Place the start line first.');
  await userEvent.click(dialog.getByRole('button', { name: 'Start line at the cursor' }));
  await userEvent.click(dialog.getByRole('button', { name: 'Save' }));
  // The car drives north, so the line runs from west to east.
  const { left, right } = app.getLayout().laps.source;
  expect(left.latitude).toBeCloseTo(right.latitude, 6);
  expect([left.longitude < -1, right.longitude > -1]).toEqual([true, true]);
});

test('stops timing laps', async () => {
  const app = renderApp({ signals: SIGNALS, layout: { laps: { source: { kind: 'counter', signal: 'lap' } } } });
  const dialog = await openDialog(app, 'Lap settings');
  await userEvent.click(await dialog.findByRole('button', { name: 'Stop timing laps' }));
  expect(app.getLayout().laps).toBeUndefined();
});
