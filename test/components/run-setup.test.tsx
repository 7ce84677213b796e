import { screen, waitFor } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test } from 'vitest';
import { fillField, openDialog, renderApp } from '../support/render-app';

test('against Mapache alone, a channel says which constant it lacks, and works once the notes have it', async () => {
  const app = renderApp({
    signals: { speed: () => 10 },
    panels: [{ kind: 'table', signals: ['load'] }],
    layout: { channels: [{ name: 'load', expression: 'speed * setup("Ride height", "mm")' }] },
  });
  app.session.telemetry.setState({ hasCatalogue: false });
  const note = await screen.findByText("load: the run's set-up has no “Ride height”.");
  const getValues = () =>
    new Set(app.session.telemetry.getState().vehicles.get('kestrel').signals.get('load').slice().values);
  expect(getValues()).toEqual(new Set());

  const dialog = await openDialog(app, 'Run set-up');
  await fillField(await dialog.findByLabelText('Set-up notes of kestrel'), 'Wet track\nride height = 3,5 cm');
  expect(dialog.getByLabelText('Constants').textContent).toBe('setup("ride height", "cm")3.5');
  await userEvent.click(dialog.getByRole('button', { name: 'Save' }));
  await waitFor(() => expect([getValues(), note.isConnected]).toEqual([new Set([350]), false]));
  expect(localStorage.getItem(`pitwall.setup-notes.v1 ${app.urlParams.server}`)).toContain('3,5 cm');
  expect(app.session.persistedState.save().setup).toMatchObject({ version: 1, runs: [{ vehicle: 'kestrel' }] });
});
