import { act } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test } from 'vitest';
import { expectNoDialog, findDialog, NOW_US, renderApp } from '../support/render-app';

test('a marker gets a note, leads to its time, and is deleted', async () => {
  const { session } = renderApp({ signals: { speed: () => 1 } });
  const markerUs = NOW_US - 5e6;
  act(() => session.view.placeCursor(markerUs));
  await userEvent.keyboard('mln');
  let dialog = await findDialog('Markers');
  expect(document.activeElement).toBe(dialog.getByLabelText('Note on marker 1'));
  await userEvent.keyboard('Over the limit{Enter}');
  expectNoDialog();
  expect(session.view.getState().markers).toMatchObject([{ atUs: markerUs, note: 'Over the limit' }]);
  expect(session.view.getState().cursorUs).toBeUndefined();

  await userEvent.keyboard('n');
  dialog = await findDialog('Markers');
  await userEvent.click(dialog.getByTitle('Go to this marker'));
  expect(session.view.getState().cursorUs).toBe(markerUs);

  await userEvent.keyboard('n');
  dialog = await findDialog('Markers');
  await userEvent.click(dialog.getByRole('button', { name: 'Delete marker 1' }));
  dialog.getByText('No markers yet');
  expect(session.view.getState().markers).toEqual([]);
});

test('the dialog does not claim that there are no markers while the recording loads', async () => {
  const { session } = renderApp();
  act(() => session.persistedState.isLoading.setState(true));
  await userEvent.keyboard('n');
  const dialog = await findDialog('Markers');
  expect(dialog.getByRole('status').textContent).toBe("Loading the recording's markers…");
  expect(dialog.queryByText('No markers yet')).toBeNull();
  act(() => session.persistedState.isLoading.setState(false));
  dialog.getByText('No markers yet');
});
