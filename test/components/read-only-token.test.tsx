import { waitFor } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test, vi } from 'vitest';
import { resolveToken } from '../../src/app/sources/live/token';
import { openDialog, renderApp } from '../support/render-app';

test("a wall's link has the read-only token, and never the full one", async () => {
  const app = renderApp({ query: 'server=https://relay.test&vehicle=kestrel#token=full-secret' });
  vi.spyOn(globalThis, 'fetch').mockImplementation(async () => Response.json({ readToken: 'read-only-abc' }));
  app.session.telemetry.setState({ hasCatalogue: true });
  const dialog = await openDialog(app, 'Share the layout as a link', 'Share the layout');
  const getLink = () => dialog.getByLabelText('Link').value;
  await dialog.findByLabelText('Include the read-only token');
  await waitFor(() => expect(getLink()).toContain('#page='));
  expect(getLink()).not.toContain('token=');
  await userEvent.click(dialog.getByLabelText('Open as a wall'));
  await waitFor(() => expect(new URL(getLink()).hash).toContain('token=read-only-abc'));
  expect(getLink()).not.toContain('full-secret');
});

test('opening a read-only link does not replace a stored full token', () => {
  const openAddress = (fragment: string) => {
    history.replaceState(null, '', `/${fragment}`);
    return resolveToken('https://other.test');
  };
  expect([openAddress('#token=read-only-a'), openAddress('')]).toEqual(['read-only-a', 'read-only-a']);
  expect([openAddress('#token=full'), openAddress('#token=read-only-b')]).toEqual(['full', 'read-only-b']);
  expect(resolveToken('https://other.test')).toBe('read-only-b');
  expect(openAddress('')).toBe('full');
});
