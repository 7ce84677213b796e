/** Compares the manual with what the dashboard registers and reads. servers/manual.test.ts covers the command line. */
import { act, screen, waitFor } from '@testing-library/react';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FEATURES } from '../../src/app/feature-list';
import { parseUrlParams } from '../../src/app/session/url-params';
import { createLogSession } from '../../src/app/sources/log/show-log';
import { expectDocumented, MANUAL_PAGES, readPages } from '../support/manual';
import { renderApp } from '../support/render-app';

const PANEL_KINDS = FEATURES.flatMap((feature) => feature.panels ?? []).map(({ id }) => id);
const KEY_SPELLINGS = { $mod: 'Ctrl', ArrowLeft: '←', ArrowRight: '→', PageUp: 'PgUp', PageDown: 'PgDn' };

/** Renders two vehicles, an alarm rule and a panel of each kind, since each of those mounts further components. */
async function renderEveryFeature(query = '') {
  const app = renderApp({
    query: `vehicle=kestrel,merlin&${query}`,
    signals: { speed: () => 1 },
    panels: PANEL_KINDS.map((kind) => ({ kind, signals: ['speed'] })),
    layout: { alarms: [{ id: 'fast', name: 'Fast', severity: 'info', kind: 'limit', signal: 'speed', above: 2 }] },
  });
  await act(vi.dynamicImportSettled);
  await waitFor(() => screen.getByRole('button', { name: 'Alarm log' }));
  return app;
}

test('the manual has every URL parameter', () => {
  const pageUrl = new URL('http://garage.test/');
  const spies = ['get', 'getAll', 'has'].map((method) => vi.spyOn(pageUrl.searchParams, method));
  parseUrlParams(pageUrl);
  const names = spies.flatMap((spy) => spy.mock.calls.map(([name]) => name));
  expectDocumented(names, readPages('docs/dashboard.md'), 10);
});

test('the manual has every kind of panel', () => {
  expectDocumented(PANEL_KINDS, readPages('docs/panels.md'), 11);
});

test('the manual has every keyboard shortcut of a live session and of a log', async () => {
  const { commandRegistry, sessions } = await renderEveryFeature();
  const listBindings = () => commandRegistry.getState().commands.flatMap(({ keys }) => keys ?? []);
  const liveBindings = listBindings();
  expect(liveBindings).toEqual(expect.arrayContaining(['a', 'v', 'p', ',']));
  act(() => sessions.activate(createLogSession(sessions, 'run.csv', [])));
  await waitFor(() => expect(listBindings()).toContain('Home'));
  const shortcuts = [...liveBindings, ...listBindings()].map((binding) =>
    binding.replace(/\$?\w+/g, (key) => KEY_SPELLINGS[key] ?? key[0].toUpperCase() + key.slice(1)),
  );
  expectDocumented(shortcuts, readPages(...MANUAL_PAGES), 25);
});

test('the manual has every web storage key', async () => {
  const keys: string[] = [];
  for (const area of ['localStorage', 'sessionStorage']) {
    // A key's suffix, after a space, is a server or a vehicle.
    const recordKey = (key: string) => {
      keys.push(key.split(' ')[0]);
      return null;
    };
    vi.stubGlobal(area, { getItem: recordKey, setItem: recordKey, clear() {} });
  }
  onTestFinished(() => vi.unstubAllGlobals());
  // A page with `plot` keeps its layout as a draft, until the user switches to the saved layout.
  const { workspace } = await renderEveryFeature('plot=speed');
  act(() => workspace.getState().transientLayout.switchToSaved((layout) => layout));
  expectDocumented(keys, readPages('docs/dashboard.md'), 11);
});
