import { screen, waitFor } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test, vi } from 'vitest';
import { expectNoDialog, fillField, openDialog, renderApp } from '../support/render-app';

const getConnectButton = () => screen.getByRole('button', { name: 'Connect' });

function stubReload() {
  return vi.spyOn(location, 'reload').mockImplementation(() => undefined);
}

test('reports an invalid pattern, then puts the server, vehicles and signals in the URL and reloads', async () => {
  renderApp({ query: '' });
  const reload = stubReload();
  await waitFor(getConnectButton);
  await fillField(screen.getByLabelText('Server'), 'https://gateway.test/api/live/sse');
  await fillField(screen.getByLabelText('Vehicles'), 'kestrel, harrier');
  const signalsField = screen.getByRole('textbox', { name: 'Signals' });
  await fillField(signalsField, 'ecu_[a-z');
  expect(screen.getByRole('alert').textContent).toContain('has no closing ]');
  await userEvent.click(getConnectButton());
  expect(reload).not.toHaveBeenCalled();

  await fillField(signalsField, 'ecu_[a-z]*');
  await userEvent.click(getConnectButton());
  expect(Object.fromEntries(new URLSearchParams(location.search))).toEqual({
    server: 'https://gateway.test/api',
    vehicle: 'kestrel,harrier',
    signals: 'ecu_[a-z]*',
  });
  expect(reload).toHaveBeenCalledOnce();
});

test('rejects a server address that is not HTTP', async () => {
  const dialog = await openDialog(renderApp(), 'Change the connection', 'Connection');
  const reload = stubReload();
  await fillField(dialog.getByLabelText('Server'), 'ftp://gateway.test');
  expect(dialog.getByRole('alert').textContent).toBe('Enter an http or https address.');
  await userEvent.click(getConnectButton());
  expect(reload).not.toHaveBeenCalled();
  expect(location.search).toBe('?vehicle=kestrel');
});

test('passes a token in the fragment, which is never sent to a server', async () => {
  const dialog = await openDialog(renderApp(), 'Change the connection', 'Connection');
  const reload = stubReload();
  await userEvent.type(dialog.getByLabelText('Token'), ' s3cret{Enter}');
  expect([location.search, location.hash]).toEqual(['?vehicle=kestrel', '#token=s3cret']);
  expect(reload).toHaveBeenCalledOnce();
});

test('follows other vehicles on the same server without a reload', async () => {
  const app = renderApp();
  const dialog = await openDialog(app, 'Change the connection', 'Connection');
  const reload = stubReload();
  await userEvent.type(dialog.getByLabelText('Vehicles'), ', merlin{Enter}');
  expect(app.session.vehicleSelection.getState().vehicles).toEqual(['kestrel', 'merlin']);
  expect(reload).not.toHaveBeenCalled();
  expectNoDialog();
});
