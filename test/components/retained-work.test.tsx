import { act, cleanup, screen, waitFor } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, onTestFinished, test, vi } from 'vitest';
import { resolveLapSettings } from '../../src/app/analysis-runner/config';
import { countAlarmEvents } from '../../src/app/analysis-runner/count-alarm-events';
import { persistView } from '../../src/app/features/layout/persist-view';
import { Session } from '../../src/app/session/session';
import { parseUrlParams } from '../../src/app/session/url-params';
import { createLayout, createPage, createPanel } from '../../src/app/workspace/edits';
import { createStyleResolver } from '../../src/app/workspace/signal-style';
import { createWorkspace } from '../../src/app/workspace/workspace';
import { closeLog, LOG_START_US, openLog } from '../support/open-log';
import {
  answerConfirmation,
  captureDownloads,
  fillField,
  findDialog,
  NOW_US,
  openDialog,
  renderApp,
} from '../support/render-app';

const SIGNALS = { speed: () => 30, wheel_speed: () => 30, lap: () => 1 };
const LIVE_LAPS = { source: { kind: 'counter', signal: 'lap' } };

test('added pages do not restyle the signals of the existing ones', async () => {
  const app = renderApp({ signals: SIGNALS, panels: [{ kind: 'number', signals: ['speed', 'cell_*'] }] });
  const styles = [
    { pattern: '*speed', unit: 'mph' },
    { pattern: '*_temp', unit: '°F' },
    { pattern: 'oil_*', unit: 'psi' },
  ];
  const imported = { ...createLayout([createPage('US', [createPanel('number', ['*speed'])])]), styles };
  const dialog = await openDialog(app, 'Open a layout file');
  await userEvent.upload(dialog.getByLabelText('Layout file'), new File([JSON.stringify(imported)], 'us.json'));
  await userEvent.click(await dialog.findByRole('button', { name: 'Add to my layout' }));
  const resolveStyle = createStyleResolver(app.getLayout().styles, new Map());
  const units = ['speed', 'cell_1_temp', 'wheel_speed', 'oil_pressure'].map(
    (name) => resolveStyle('kestrel', name).unit,
  );
  expect(units).toEqual(['', '', 'mph', 'psi']);
  screen.getByText(/^Your own settings are kept.*the style of \*speed, the style of \*_temp\.$/);
});

test('a wall link has the selected car, the window and the rotation, and a file obeys "This page only"', async () => {
  const pages = [createPage('Driver'), createPage('Cooling')];
  const app = renderApp({ query: 'vehicle=a,b&selected=b&window=30s&rotate=20s', layout: { pages } });
  const dialog = await openDialog(app, 'Share the layout as a link', 'Share the layout');
  const getQuery = () => Object.fromEntries(new URL(dialog.getByLabelText('Link').value).searchParams);
  await waitFor(() => expect(getQuery()).toMatchObject({ selected: 'b', window: '30s', kiosk: '', rotate: '20s' }));
  await fillField(dialog.getByLabelText('Change page every (s)'), '45');
  await waitFor(() => expect(getQuery().rotate).toBe('45s'));
  const downloads = captureDownloads();
  await userEvent.click(dialog.getByLabelText('This page only'));
  await userEvent.click(dialog.getByRole('button', { name: 'Save as a file' }));
  expect(JSON.parse(await downloads[0].text()).pages).toEqual([pages[0]]);
});

test('a reload keeps the selected car and the window, and a different address overrides them', () => {
  const loadPage = (query: string) => {
    cleanup();
    const { view, vehicleSelection } = renderApp({ query: `vehicle=a,b,c&${query}` }).session;
    return { view, vehicleSelection, state: [vehicleSelection.getState().selected, view.getState().windowUs] };
  };
  const { view, vehicleSelection } = loadPage('selected=a&window=30s');
  act(() => {
    vehicleSelection.setState({ selected: 'b' });
    view.setWindow(120e6);
  });
  expect(loadPage('selected=a&window=30s').state).toEqual(['b', 120e6]);
  expect(loadPage('selected=c&window=10s').state).toEqual(['c', 10e6]);
  expect(parseUrlParams(new URL('http://pit.test/?vehicle=a,b&selected=d')).warnings).toEqual([
    '“selected=d” in the address is ignored: it must be a or b.',
  ]);
});

test('a reload keeps the linked page after the fragment is gone, and a page chosen since', () => {
  const loadPage = (url: string) => {
    history.replaceState(null, '', url);
    const workspace = createWorkspace(createLayout([createPage('Overview')]));
    const urlParams = parseUrlParams(new URL(location.href));
    persistView({ workspace, urlParams, sessions: { live: new Session(urlParams.windowUs, () => ({})) } });
    return workspace;
  };
  onTestFinished(() => sessionStorage.clear());
  loadPage('/#page=cooling');
  expect(loadPage('/').getState().pageId).toBe('cooling');
  loadPage('/#page=cooling').setState({ pageId: 'driver' });
  expect(loadPage('/#page=cooling').getState().pageId).toBe('driver');
});

test("entering a token keeps the link's layout, and a token link reloads an open tab", async () => {
  const app = renderApp();
  const reloadSpy = vi.spyOn(location, 'reload').mockImplementation(() => undefined);
  history.replaceState(null, '', '#token=first');
  window.dispatchEvent(new Event('hashchange'));
  expect(reloadSpy).toHaveBeenCalled();
  history.replaceState(null, '', '#page=p&layout=abc');
  const dialog = await openDialog(app, 'Change the connection', 'Connection');
  await userEvent.type(dialog.getByLabelText('Token'), 'second{Enter}');
  expect(location.hash).toBe('#page=p&layout=abc&token=second');
});

test('markers keep their numbers after a deletion and a reload, and a deletion can be undone', async () => {
  const { session } = renderApp();
  for (const ageS of [1, 5, 3]) {
    act(() => session.view.placeCursor(NOW_US - ageS * 1e6));
    await userEvent.keyboard('m');
  }
  await userEvent.keyboard('n');
  const dialog = await findDialog('Markers');
  await userEvent.keyboard('Kerb');
  for (const name of ['Delete marker 1', 'Delete marker 3', 'Undo'])
    await userEvent.click(dialog.getByRole('button', { name }));
  cleanup();
  expect(renderApp().session.view.getState().markers).toMatchObject([
    { number: 2, atUs: NOW_US - 5e6 },
    { number: 3, atUs: NOW_US - 3e6, note: 'Kerb' },
  ]);
});

test("a log keeps its markers and lap settings, and changes neither the live car's nor another log's", async () => {
  const app = renderApp({ signals: SIGNALS, layout: { laps: LIVE_LAPS } });
  const { view } = await openLog(app, SIGNALS);
  act(() => view.placeCursor(LOG_START_US + 7e6));
  await userEvent.keyboard('m');
  const dialog = await openDialog(app, 'Lap settings', 'Lap settings for this log');
  await fillField(dialog.getByLabelText('Shortest lap (s)'), '30');
  await userEvent.click(dialog.getByRole('button', { name: 'Save' }));
  closeLog(app);
  expect(app.getLayout().laps).toEqual(LIVE_LAPS);

  const otherLog = await openLog(app, { ...SIGNALS, speed: () => 31 });
  expect([otherLog.view.getState().markers, otherLog.analysis.getState().lapOverride]).toEqual([[], undefined]);
  const nextWeekMs = Date.now() + 7 * 86_400_000;
  vi.spyOn(Date, 'now').mockReturnValue(nextWeekMs);
  const reopenedLog = await openLog(app, SIGNALS);
  expect(reopenedLog.view.getState().markers).toMatchObject([{ atUs: LOG_START_US + 7e6, number: 1 }]);
  expect(reopenedLog.analysis.getState().lapOverride).toEqual({ settings: { ...LIVE_LAPS, minimumLapS: 30 } });
});

test.each([
  [52, 'line'],
  [48, 'marks'],
])('with a start line at 52° N, a log at %i° N is timed by the source %s', async (latitude, expectedKind) => {
  const ends = { left: { latitude: 52.001, longitude: -1.0002 }, right: { latitude: 52.001, longitude: -0.9998 } };
  const laps = { source: { kind: 'line', latitude: 'lat', longitude: 'lon', ...ends } };
  const app = renderApp({ layout: { laps } });
  const log = await openLog(app, { lat: (timeS) => latitude + timeS / 10_000, lon: () => -1 }, [20, 40]);
  expect(resolveLapSettings(log, app.getLayout(), undefined).source.kind).toBe(expectedKind);
});

test("closing a log offers to keep the changes to the log's page", async () => {
  const app = renderApp();
  await openLog(app, { rpm: () => 1 });
  closeLog(app);
  expect(screen.queryByRole('button', { name: 'Keep the page' })).toBeNull();
  await openLog(app, { rpm: () => 1 });
  act(() => void app.workspace.plotSignals(['r*']));
  closeLog(app);
  await userEvent.click(screen.getByRole('button', { name: 'Keep the page' }));
  expect(app.getLayout().pages.at(-1).panels.at(-1).signals).toEqual(['r*']);
  expect(app.getLayout().pages.at(-1).isTemporary).toBeUndefined();
});

const FAST_RULE = { id: 'fast', name: 'Fast', severity: 'warning', kind: 'limit', signal: 'mph', above: 10 };
const ANALYSIS_LAYOUT = { channels: [{ name: 'mph', expression: 'speed / 1.6' }], alarms: [FAST_RULE] };

test('deleting a channel in use lists what uses it, and can be cancelled', async () => {
  const app = renderApp({ signals: SIGNALS, panels: [{ kind: 'number', signals: ['mph'] }], layout: ANALYSIS_LAYOUT });
  const dialog = await openDialog(app, 'Math channels');
  await userEvent.click(dialog.getByRole('button', { name: /^mph/ }));
  await userEvent.click(dialog.getByRole('button', { name: 'Delete' }));
  expect(await answerConfirmation('Cancel')).toContain('the alarm rule “Fast”, 1 panel on the page “Race”');
  expect(app.getLayout().channels).toHaveLength(1);
  await userEvent.click(dialog.getByRole('button', { name: 'Delete' }));
  await answerConfirmation('Delete');
  expect(app.getLayout().channels).toEqual([]);
});

test("changing a rule's limit asks first if it has logged alarms, and renaming it does not", async () => {
  const app = renderApp({ signals: SIGNALS, layout: ANALYSIS_LAYOUT });
  await waitFor(() =>
    expect(app.session.analysis.getState().results.get('kestrel').analysis.getAlarmEvents()).toHaveLength(1),
  );
  const dialog = await openDialog(app, 'Alarm rules');
  await userEvent.click(dialog.getByRole('button', { name: /^Fast/ }));
  await userEvent.type(dialog.getByLabelText('Name'), 'er{Enter}');
  await userEvent.type(dialog.getByLabelText('Above'), '0{Enter}');
  expect(app.getLayout().alarms).toMatchObject([{ name: 'Faster', above: 10 }]);
  expect(await answerConfirmation('Change the rule')).toContain('It has 1 alarm in the alarm log.');
  expect(app.getLayout().alarms).toMatchObject([{ above: 100 }]);
});

test('changing a channel asks first if a rule that depends on it has logged alarms', async () => {
  const channels = [
    { name: 'base', expression: 'speed' },
    { name: 'mph', expression: 'base / 1.6' },
  ];
  const app = renderApp({ signals: SIGNALS, layout: { channels, alarms: [FAST_RULE] } });
  await waitFor(() => expect(countAlarmEvents(app.session, ['fast'])).toBe(1));
  const dialog = await openDialog(app, 'Math channels');
  await userEvent.click(dialog.getByRole('button', { name: /^base/ }));
  await fillField(dialog.getByLabelText('Expression'), 'speed / 10');
  await userEvent.click(dialog.getByRole('button', { name: 'Save' }));
  expect(await answerConfirmation('Cancel')).toContain('have 1 alarm in the alarm log');
  expect(app.getLayout().channels).toEqual(channels);
});
