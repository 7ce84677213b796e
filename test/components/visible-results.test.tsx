import { act, fireEvent, screen, within } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test, vi } from 'vitest';
import { bindGestures } from '../../src/app/rendering/plot/gestures';
import { createPage, createPanel } from '../../src/app/workspace/edits';
import { getCurrentPage } from '../../src/app/workspace/workspace';
import { LOG_START_US, openLog } from '../support/open-log';
import { NOW_US, openDialog, type RenderedApp, renderApp } from '../support/render-app';

const SIGNALS = {
  speed: () => 30,
  oil_temp: (timeS: number) => (timeS >= -10 && timeS < -8 ? 130 : 90),
  water_temp: () => 80,
};
const HOT_RULE = { id: 'hot', name: 'Hot oil', severity: 'warning', kind: 'limit', signal: 'oil_temp', above: 120 };

const getPanels = ({ workspace }: RenderedApp) => getCurrentPage(workspace.getState()).panels;
const getPanelSignals = (app: RenderedApp) => getPanels(app).map(({ signals }) => signals);

async function submitSearch(query: string): Promise<void> {
  await userEvent.keyboard('/');
  await userEvent.clear(await screen.findByRole('searchbox'));
  await userEvent.paste(query);
  await userEvent.keyboard('{Enter}');
}

test('a plotted signal is scrolled into view, is not plotted twice, and leaves the shortcuts working', async () => {
  const app = renderApp({ signals: SIGNALS });
  const scrollSpy = vi.spyOn(Element.prototype, 'scrollIntoView');
  await submitSearch('speed');
  expect(scrollSpy.mock.contexts).toContain(screen.getByRole('figure', { name: 'speed' }));
  await submitSearch('speed');
  screen.getByText('Already plotted: speed.');
  expect(getPanelSignals(app)).toEqual([['speed']]);
  await userEvent.keyboard(' ');
  expect(app.session.view.getState().pausedSpan).toBeDefined();
  await userEvent.keyboard('/{Control>}z{/Control}');
  expect(getPanels(app)).toEqual([]);
});

test('Ctrl+Z belongs to a text field that has typing to undo', async () => {
  const app = renderApp({ signals: SIGNALS });
  await submitSearch('speed');
  await userEvent.keyboard('/oil{Control>}z{/Control}');
  expect(getPanels(app)).toHaveLength(1);
});

test('shortcuts work after a drop-down list was used', async () => {
  const { session } = renderApp({ query: 'vehicle=a,b,c,d', signals: SIGNALS });
  await userEvent.selectOptions(screen.getByRole('combobox', { name: 'Vehicle' }), 'c');
  expect(document.activeElement.tagName).toBe('SELECT');
  await userEvent.keyboard('m');
  expect(session.view.getState().markers).toHaveLength(1);
});

test('a mixed list plots its names as well as its wildcards', async () => {
  const app = renderApp({ signals: SIGNALS });
  await submitSearch('speed, *_temp, brake');
  expect(getPanelSignals(app)).toEqual([['speed', '*_temp', 'brake']]);
});

test.each([
  ['alarms', []],
  ['xy', ['oil_temp', 'water_temp']],
])('a signal that a panel of the kind %s would not draw gets a new chart', async (kind, signals) => {
  const app = renderApp({ signals: SIGNALS, panels: [{ kind, signals }] });
  expect(app.extensions.findPanel(kind)).toBeDefined();
  await userEvent.keyboard('/');
  await screen.findByText(/Click to plot in a new chart/);
  const dataTransfer = { types: ['application/x-pitwall-signal'], getData: () => 'speed' };
  fireEvent(document.querySelector('.panel'), Object.assign(new Event('drop', { bubbles: true }), { dataTransfer }));
  expect(getPanelSignals(app)).toEqual([signals, ['speed']]);
  screen.getByText(/Click to add to the outlined panel/);
});

async function jumpToAlarm(app: RenderedApp): Promise<void> {
  const dialog = await openDialog(app, 'Alarm log');
  await userEvent.click(await dialog.findByRole('button', { name: /Hot oil/ }));
}

test('a jump from the alarm log shades the event, on a temporary chart if the layout has none', async () => {
  const app = renderApp({
    signals: SIGNALS,
    panels: [{ kind: 'number', signals: ['oil_temp'] }],
    layout: { alarms: [HOT_RULE] },
  });
  const layoutBefore = app.getLayout();
  await jumpToAlarm(app);
  await jumpToAlarm(app);
  expect(getPanels(app)).toMatchObject([{ kind: 'strip', signals: ['oil_temp'] }]);
  expect(app.session.view.getState().highlight).toEqual({
    fromUs: NOW_US - 10e6,
    toUs: NOW_US - 8e6,
    label: 'Hot oil',
  });
  await userEvent.keyboard('l');
  expect(app.getLayout()).toEqual(layoutBefore);
  expect(app.workspace.getState().pageId).toBe(layoutBefore.pages[0].id);
});

test("a jump goes to the page that charts an expression's signal", async () => {
  const pages = [createPage('Driver'), createPage('Cooling', [createPanel('strip', ['*_temp'])])];
  const alarms = [
    { id: 'hot', name: 'Hot oil', severity: 'warning', kind: 'expression', expression: 'oil_temp > 120' },
  ];
  const app = renderApp({ signals: SIGNALS, layout: { pages, alarms } });
  await jumpToAlarm(app);
  expect(app.workspace.getState()).toMatchObject({ pageId: pages[1].id, activePanelId: pages[1].panels[0].id });
});

test("a log's out lap shows the time before its first lap mark", async () => {
  const app = renderApp();
  const { view } = await openLog(app, { rpm: () => 1 }, [20, 40]);
  await userEvent.click(await screen.findByRole('button', { name: 'Show lap Out' }));
  expect(view.getSpan()).toEqual({ fromUs: LOG_START_US, toUs: LOG_START_US + 20e6 });
});

test('the click that chooses another panel to measure leaves the cursor, and the next one moves it', async () => {
  const panels = ['speed', 'oil_temp'].map((name) => ({ kind: 'number', signals: [name] }));
  const app = renderApp({ signals: SIGNALS, panels });
  const { view } = app.session;
  const surface = screen.getByRole('figure', { name: 'oil_temp' }).appendChild(document.createElement('div'));
  surface.getBoundingClientRect = () => new DOMRect(0, 0, 100, 100);
  bindGestures(surface, view, () => undefined);
  act(() => view.setState({ referenceUs: NOW_US - 9e6, cursorUs: NOW_US - 5e6 }));
  await userEvent.click(surface);
  expect(view.getState().cursorUs).toBe(NOW_US - 5e6);
  expect(app.workspace.getState().activePanelId).toBe(getPanels(app)[1].id);
  await userEvent.click(surface);
  expect(view.getState().cursorUs).toBe(view.getSpan().fromUs);
});

test('undo names a change that no page shows, and a deleted page can be restored from its notice', async () => {
  const app = renderApp({ signals: SIGNALS, panels: [{ kind: 'number', signals: ['speed'] }] });
  act(() => app.workspace.edit((layout) => ({ ...layout, signals: ['*'] })));
  await userEvent.keyboard('{Control>}z{/Control}');
  screen.getByText('Undid a change to the signals to collect.');
  act(() => app.commandRegistry.find('delete-page').run());
  const notice = within(screen.getByText('Deleted the page “Race”.').parentElement);
  await userEvent.click(notice.getByRole('button', { name: 'Undo' }));
  expect(getPanelSignals(app)).toEqual([['speed']]);
  expect(screen.queryByText(/^Deleted/)).toBeNull();
});

test('undo scrolls to the panel that it restores', async () => {
  const panels = ['speed', 'oil_temp'].map((name) => ({ kind: 'number', signals: [name] }));
  const app = renderApp({ signals: SIGNALS, panels });
  act(() => app.commandRegistry.find('remove-panel').run());
  const scrollSpy = vi.spyOn(Element.prototype, 'scrollIntoView');
  await userEvent.keyboard('{Control>}z{/Control}');
  expect(scrollSpy.mock.contexts).toEqual([screen.getByRole('figure', { name: 'speed' })]);
});
