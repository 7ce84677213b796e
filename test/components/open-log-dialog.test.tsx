import { fireEvent, screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test, vi } from 'vitest';
import { fillField, findDialog, openDialog, renderApp } from '../support/render-app';
import '../../src/app/sources/log/worker';

vi.mock('comlink', () => import('../support/in-process-comlink'));

const DATES_CSV = 'Date,Speed,Driver\n05/09/2025 10:00:00,1,Ann\n05/09/2025 10:00:01,2,Ann\n';

function dropFiles(...files: File[]): void {
  fireEvent(window, Object.assign(new Event('drop'), { dataTransfer: { types: ['Files'], files } }));
}

test('an empty file shows an error, and offers to open another', async () => {
  const { sessions } = renderApp({ query: '' });
  dropFiles(new File([''], 'empty.csv'));
  const dialog = await findDialog('Opening empty.csv');
  expect((await dialog.findByRole('alert')).textContent).toBe('The file is empty.');
  dialog.getByRole('button', { name: 'Open a log file' });
  expect(sessions.active.getState()).toBe(sessions.live);
});

test.each([
  ['dmy', Date.UTC(2025, 8, 5, 10)],
  ['mdy', Date.UTC(2025, 4, 9, 10)],
])('an ambiguous date is read as %s when the user says so', async (order, expectedMs) => {
  const { sessions } = renderApp({ query: '' });
  dropFiles(new File([DATES_CSV], 'dates.csv'));
  const dialog = await findDialog('Opening dates.csv');
  await userEvent.click(await dialog.findByRole('radio', { name: new RegExp(order) }));
  await userEvent.click(dialog.getByRole('button', { name: 'Read it that way' }));
  const diagnostics = await findDialog('dates.csv');
  expect(diagnostics.getByRole('region', { name: 'Left out' }).textContent).toContain('Driver');
  const speed = sessions.active.getState().telemetry.getState().vehicles.get('dates').signals.get('Speed');
  expect([speed.timeUs[0], speed.values[0]]).toEqual([expectedMs * 1000, 1]);
});

test('a file that is dropped on a half-written channel opens only after confirmation', async () => {
  const dialog = await openDialog(renderApp(), 'Math channels');
  await fillField(dialog.getByLabelText('Name'), 'kw');
  dropFiles(new File([''], 'empty.csv'));
  await userEvent.click(await screen.findByRole('button', { name: 'Keep editing' }));
  expect(dialog.getByLabelText<HTMLInputElement>('Name').value).toBe('kw');
  dropFiles(new File([''], 'empty.csv'));
  await userEvent.click(await screen.findByRole('button', { name: 'Discard' }));
  await findDialog('Opening empty.csv');
});
