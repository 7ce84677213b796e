import { act, screen, waitFor, within } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test } from 'vitest';
import { createCircularTrack } from '../support/analysis';
import { fillField, NOW_US, openDialog, renderApp } from '../support/render-app';

/** Laps of 120 m take 6, 4 and 5 s, each at a constant speed. */
const STARTS_S = [-22, -18, -12, -8, -3, 2];
const getLapNumber = (timeS) => STARTS_S.findLastIndex((startS) => startS <= timeS + 1e-9);
function getTurns(timeS) {
  const number = getLapNumber(timeS);
  return number + (timeS - STARTS_S[number]) / (STARTS_S[number + 1] - STARTS_S[number]);
}
const track = createCircularTrack(60 / Math.PI);
const signals = {
  lap: getLapNumber,
  odometer: (timeS) => 120 * getTurns(timeS),
  fuel: (timeS) => 40 - 2 * getTurns(timeS),
  cell: (timeS) => 40 + 3 * getLapNumber(timeS),
  latitude: (timeS) => track.getPosition(getTurns(timeS)).latitude,
  longitude: (timeS) => track.getPosition(getTurns(timeS)).longitude,
};
const laps = {
  source: { kind: 'counter', signal: 'lap' },
  distance: { kind: 'distance', signal: 'odometer', unit: 'm' },
};
const mapPanel = { kind: 'map', signals: ['latitude', 'longitude'] };
const getRows = (table) =>
  [...table.querySelectorAll('tbody tr')].map((row) =>
    [...row.children]
      .map((cell) => cell.textContent.trim())
      .join(' ')
      .trim(),
  );

test('the sector table follows the cursor, and sectors that are edited on the map', async () => {
  const app = renderApp({ signals, layout: { laps }, panels: [{ kind: 'sectors', signals: [] }, mapPanel] });
  const table = await screen.findByRole('table', { name: 'Sector times of kestrel' });
  expect(getRows(table)).toEqual([
    'Ideal 0:04.000 1.333 1.333 1.333',
    'Spread  0.333 0.333 0.333',
    '3 0:05.000 1.667 1.667 1.667',
    '2 0:04.000 1.333 1.333 1.333',
    '1 0:06.000 2.000 2.000 2.000',
  ]);
  act(() => app.session.view.placeCursor(NOW_US - 15e6));
  await waitFor(() => expect(table.querySelector('[aria-current=true]').textContent.trim()).toBe('2.000'));

  await userEvent.click(await screen.findByRole('button', { name: 'Sectors' }));
  (await screen.findByRole('button', { name: 'Start of S3, 80 m' })).focus();
  await userEvent.keyboard('{ArrowRight}');
  expect(app.getLayout().laps.sectors).toEqual([1 / 3, 2 / 3 + 0.005]);
  await userEvent.keyboard('{Delete}');
  await waitFor(() => expect(getRows(table).at(-1)).toBe('1 0:06.000 2.000 4.000'));
  await userEvent.click(screen.getByRole('button', { name: 'From corners' }));
  expect(app.getLayout().laps.sectors).toBeUndefined();
});

test('the overlay takes six laps, puts their cars on the map, and sets the reference of the lap channels', async () => {
  const app = renderApp({ signals, layout: { laps }, panels: [{ kind: 'overlay', signals: ['cell'] }, mapPanel] });
  await screen.findAllByRole('option', { name: 'kestrel, lap 1, 0:06.000' });
  const select = screen.getByLabelText('Add a lap');
  const selectOption = (element, name) =>
    userEvent.selectOptions(element, within(element).getByRole('option', { name }));
  for (const name of [/kestrel, lap 1/, /kestrel, lap 2/, /kestrel, lap 3/, /The lap before/])
    await selectOption(select, name);
  expect(select.disabled).toBe(true);
  // Halfway through lap 3, lap 1 is a second behind the best lap.
  act(() => app.session.view.placeCursor(NOW_US - 5.5e6));
  await waitFor(() => expect(document.querySelector('.overlay-extra').textContent).toMatch(/\+(0\.99\d|1\.00\d) s43/));
  await waitFor(() => expect(document.querySelectorAll('.track-layer .vehicle-marker')).toHaveLength(5));

  const getDeltaS = () =>
    app.session.telemetry.getState().vehicles.get('kestrel').signals.get('laps_delta').slice().values.at(-1);
  expect(getDeltaS()).toBeCloseTo(3 - 2.4, 3);
  await selectOption(screen.getByLabelText('Reference'), /kestrel, lap 1/);
  await waitFor(() => expect(getDeltaS()).toBeCloseTo(3 - 3.6, 3));
});

test('a fuel level and a race length give the margin, and a projected signal calls for a lift', async () => {
  const app = renderApp({ signals, layout: { laps }, panels: [{ kind: 'budget', signals: [] }] });
  const dialog = await openDialog(app, 'Lap settings');
  await userEvent.click(dialog.getByLabelText('Count energy or fuel'));
  await userEvent.selectOptions(dialog.getByLabelText('Read as'), 'Fuel level, or energy left');
  await fillField(dialog.getByLabelText('Consumption signal'), 'fuel');
  await fillField(dialog.getByLabelText('Race length in laps'), '10');
  await userEvent.click(dialog.getByRole('button', { name: 'Project a signal to the last lap' }));
  await fillField(dialog.getByLabelText('Projected signal 1'), 'cell');
  await fillField(dialog.getByLabelText('Limit'), '60');
  await userEvent.click(dialog.getByRole('button', { name: 'Save' }));
  const getValue = (label) => screen.getByText(label).nextElementSibling.textContent.trim();
  await waitFor(() => expect(getValue('Push or lift')).toBe('Lift'));
  expect(getValue('Margin at the finish')).toMatch(/^\+18\.0+ ± 0\.0+$/);
  expect(getValue('cell in lap 10')).toMatch(/^70\.0 ± 0\.0 +· past 60 in lap 7$/);
});
