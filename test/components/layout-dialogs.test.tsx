import { readFileSync } from 'node:fs';
import { screen, waitFor } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test } from 'vitest';
import { decodeLayout } from '../../src/app/features/layout/share-url';
import { expectNoDialog, fillField, openDialog, renderApp } from '../support/render-app';

const LAYOUT_V1_TEXT = readFileSync('test/support/fixtures/layout-version-1.json', 'utf8');
const IMPORTED_PAGE_NAMES = JSON.parse(LAYOUT_V1_TEXT).pages.map(({ name }) => name);

const getTabNames = () => screen.getAllByRole('tab').map((tab) => tab.textContent);

test('renames a page, but not to a blank name', async () => {
  const dialog = await openDialog(renderApp(), 'Rename the page');
  await fillField(dialog.getByLabelText('Name'), '  ');
  expect(dialog.getByRole('button', { name: 'Rename' }).disabled).toBe(true);
  await userEvent.keyboard('Cooling {Enter}');
  expectNoDialog();
  expect(getTabNames()).toEqual(['Cooling']);
});

test('subscribes to the signals to collect', async () => {
  const app = renderApp({ signals: { bms_volts: () => 1, speed: () => 1 } });
  const dialog = await openDialog(app, 'Signals to collect');
  await fillField(dialog.getByLabelText('Signals'), 'bms_*');
  dialog.getByText(/^1 of 2 known signals/);
  await userEvent.click(dialog.getByRole('button', { name: 'Collect' }));
  expect(app.session.subscriptions.getPatterns()).toEqual(['bms_*']);
});

test('a layout file that is not JSON is reported, and changes nothing', async () => {
  const app = renderApp();
  const layoutBefore = app.getLayout();
  const dialog = await openDialog(app, 'Open a layout file');
  await userEvent.upload(dialog.getByLabelText('Layout file'), new File(['{'], 'a.json'));
  expect((await dialog.findByRole('alert')).textContent).toMatch(/^a\.json can't be opened: .*not valid JSON/);
  expect(dialog.queryByRole('button', { name: 'Replace my layout' })).toBeNull();
  expect(app.getLayout()).toBe(layoutBefore);
});

test.each([
  ['Add to my layout', ['Race', ...IMPORTED_PAGE_NAMES]],
  ['Replace my layout', IMPORTED_PAGE_NAMES],
])('"%s" imports a layout file, and can be undone', async (name, expectedTabNames) => {
  const app = renderApp({ panels: [{ kind: 'number', signals: ['speed'] }] });
  const dialog = await openDialog(app, 'Open a layout file');
  await userEvent.upload(dialog.getByLabelText('Layout file'), new File([LAYOUT_V1_TEXT], 'layout.json'));
  await userEvent.click(await dialog.findByRole('button', { name }));
  expect(getTabNames()).toEqual(expectedTabNames);
  await userEvent.keyboard('{Control>}z{/Control}');
  expect(getTabNames()).toEqual(['Race']);
});

test('a share link has the server, the vehicles and the layout, and never the token', async () => {
  const app = renderApp({ query: 'server=https://gateway.test&vehicle=kestrel#token=hush-hush' });
  expect(app.liveSource.token).toBe('hush-hush');
  const dialog = await openDialog(app, 'Share the layout as a link', 'Share the layout');
  const linkField = dialog.getByLabelText('Link');
  await waitFor(() => expect(linkField.value).not.toBe(''));
  const link = new URL(linkField.value);
  expect(link.href).not.toContain('hush');
  expect(Object.fromEntries(link.searchParams)).toEqual({ server: 'https://gateway.test', vehicle: 'kestrel' });
  expect(await decodeLayout(new URLSearchParams(link.hash.slice(1)).get('layout'))).toEqual(app.getLayout());

  await userEvent.click(dialog.getByLabelText('Open as a wall'));
  await waitFor(() => expect(new URL(linkField.value).searchParams.has('kiosk')).toBe(true));
});
