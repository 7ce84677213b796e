import { fireEvent, screen, waitFor } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test } from 'vitest';
import { findDialog, openDialog, renderApp } from '../support/render-app';

const queryHelp = () => screen.queryByRole('dialog', { name: 'Keys and gestures' });
const queryPalette = () => screen.queryByRole('dialog', { name: 'Commands' });
const querySearch = () => screen.queryByRole('searchbox');

/** Unlike a browser, happy-dom reports AltGraph whenever Alt is down. */
function dispatchKey(keyInit: KeyboardEventInit): void {
  const event = new KeyboardEvent('keydown', { ...keyInit, bubbles: true });
  const modifiers = { Shift: event.shiftKey, Control: event.ctrlKey, Alt: event.altKey, Meta: event.metaKey };
  event.getModifierState = (modifier) => modifiers[modifier] ?? false;
  fireEvent(document.body, event);
}

test('the palette ranks a prefix match first, and runs the selected command', async () => {
  renderApp();
  await userEvent.keyboard('{Control>}k{/Control}');
  const dialog = await findDialog('Commands');
  expect(document.activeElement).toBe(dialog.getByRole('combobox', { name: 'Find a command' }));
  await userEvent.keyboard('re');
  expect(dialog.getAllByRole('option')[0].textContent).toMatch(/^Re/);
  await userEvent.keyboard('name');
  expect(dialog.getByRole('option', { selected: true }).textContent).toContain('Rename the page');
  await userEvent.keyboard('{Enter}');
  await findDialog('Rename the page');
});

test('the palette says when no command matches', async () => {
  const dialog = await openDialog(renderApp(), 'Command palette', 'Commands');
  await userEvent.keyboard('xyzzy');
  expect(dialog.queryAllByRole('option')).toEqual([]);
  dialog.getByText(/^No command matches/);
});

test('the help lists every registered command, with its key if it has one', async () => {
  const app = renderApp();
  const dialog = await openDialog(app, 'Keys and gestures');
  const helpText = queryHelp().textContent;
  expect(app.commandRegistry.getState().commands.filter(({ label }) => !helpText.includes(label))).toEqual([]);
  expect(dialog.getByText('Undo').nextElementSibling.textContent).toBe('CtrlZ');
});

test.each([
  ['US', { key: '?', code: 'Slash', shiftKey: true }, queryHelp, querySearch],
  ['German', { key: '/', code: 'Digit7', shiftKey: true }, querySearch, queryHelp],
  ['Brazilian', { key: '?', code: 'KeyW', ctrlKey: true, altKey: true }, queryHelp, querySearch],
  ['Russian', { key: 'л', code: 'KeyK', ctrlKey: true }, queryPalette, querySearch],
])('on a %s keyboard, %j runs only its own command', async (_layout, keyInit, queryOpened, queryOther) => {
  renderApp();
  dispatchKey(keyInit);
  await waitFor(() => expect(queryOpened()).not.toBeNull());
  expect(queryOther()).toBeNull();
  await userEvent.keyboard('{Escape}');
  expect(queryOpened()).toBeNull();
});
