import { act, fireEvent, screen, waitFor } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readLayout } from '../../src/team/layout-entries';
import { openDialog, renderApp } from '../support/render-app';
import { createSuggestedLayout, deliverAll, SimulatedRelay, SimulatedScreen } from '../support/team';

/** Renders the app as Strategy's screen, with one page called Race. */
async function renderTeamApp(options = {}) {
  vi.spyOn(globalThis, 'fetch').mockImplementation(async () => Response.json({ error: 'not found' }, { status: 404 }));
  const relay = new SimulatedRelay();
  const strategy = new SimulatedScreen({ author: 'Strategy' });
  const chassis = new SimulatedScreen({ author: 'Chassis' });
  for (const member of [strategy, chassis]) member.connect(relay);
  const deliver = () => act(() => deliverAll([strategy, chassis]));
  const app = renderApp({ team: strategy.team, signals: { speed: () => 1 }, ...options });
  await deliver();
  await screen.findByRole('button', { name: 'Team' });
  const runCommand = async (id) => {
    act(() => app.commandRegistry.find(id).run());
    await deliver();
  };
  const getTeamPageNames = () => readLayout(relay.store.read('layout').values()).pages.map(({ name }) => name);
  return { app, strategy, chassis, relay, deliver, runCommand, getTeamPageNames };
}

test('a private copy reaches the team only when it is shared, and restoring a version keeps it', async () => {
  const { app, deliver, runCommand, getTeamPageNames } = await renderTeamApp();
  await runCommand('private-copy');
  expect(screen.getByRole('tab', { selected: true }).querySelector('[aria-label=Private]')).not.toBeNull();
  expect(getTeamPageNames()).toEqual(['Race']);

  const summary = { id: 'v1', author: 'Chassis', atMs: 1e12, pageNames: ['Overview'], alarmCount: 0 };
  vi.stubGlobal('fetch', async (url) => Response.json(url.search ? createSuggestedLayout() : [summary]));
  onTestFinished(() => vi.unstubAllGlobals());
  const dialog = await openDialog(app, 'Team');
  expect(dialog.getByRole('list', { name: 'Recent changes' }).textContent).toContain(
    'Changed the page “Race”Strategy, ',
  );
  await userEvent.click(await dialog.findByRole('button', { name: 'Restore' }));
  await screen.findByText(/^Restored the layout of Chassis, /);
  await deliver();
  expect(getTeamPageNames()).toEqual(['Overview']);
  await runCommand('share-page');
  expect(getTeamPageNames()).toEqual(['Overview', 'Race 2']);
});

test('changes that have not reached the team are reported until they do', async () => {
  const { strategy, relay, deliver, runCommand, getTeamPageNames } = await renderTeamApp();
  act(() => strategy.disconnect());
  await runCommand('add-page');
  await screen.findByText(/only on this screen\. The relay is unreachable/);
  strategy.connect(relay);
  await deliver();
  await waitFor(() => expect(screen.queryByText(/only on this screen/)).toBeNull());
  expect(getTeamPageNames()).toEqual(['Race', 'Page 2']);
});

test("another screen's moment moves the view only when it is accepted", async () => {
  const { app, relay, deliver } = await renderTeamApp();
  const span = { fromUs: app.liveSource.nowUs() - 9e6, toUs: app.liveSource.nowUs() - 2e6 };
  relay.store.write('moments', [['other', span]], '<b>Chassis</b>');
  await deliver();
  await screen.findByText(/^<b>Chassis<\/b> wants you to see/);
  expect(app.session.view.getState().pausedSpan).toBeUndefined();
  await userEvent.click(screen.getByRole('button', { name: 'Show it' }));
  expect(app.session.view.getState().pausedSpan).toEqual(span);
});

test("a layout from the address says that it does not check the team's rules", async () => {
  const relay = new SimulatedRelay();
  const [editor, viewer] = [new SimulatedScreen({ author: 'Strategy' }), new SimulatedScreen({ author: 'Chassis' })];
  for (const member of [editor, viewer]) member.connect(relay);
  const deliver = () => act(() => deliverAll([editor, viewer]));
  renderApp({ team: viewer.team, query: 'vehicle=kestrel&plot=speed', signals: { speed: () => 1 } });
  await deliver();
  await screen.findByRole('button', { name: 'Team' });
  expect(screen.queryByText(/does not check all/)).toBeNull();
  const rule = { id: 'hot', name: 'Hot', severity: 'critical', kind: 'limit', signal: 'speed', above: 60 };
  editor.workspace.edit((layout) => ({ ...layout, alarms: [rule] }));
  await deliver();
  expect(await screen.findByText(/does not check all of the team's alarm rules/)).toBeTruthy();
});

const RULE = { id: 'hot', name: 'Hot', severity: 'critical', kind: 'limit', signal: 'speed', above: 60 };
const setRule = ({ workspace }, fields) =>
  act(() => workspace.edit((layout) => ({ ...layout, alarms: fields ? [{ ...layout.alarms[0], ...fields }] : [] })));

test("an open form takes another screen's changes, warns of a conflict, and outlasts a removal", async () => {
  const { app, chassis, deliver } = await renderTeamApp({ layout: { alarms: [RULE] } });
  const dialog = await openDialog(app, 'Alarm rules');
  fireEvent.click(dialog.getByText('Hot'));
  fireEvent.change(dialog.getByLabelText('Name'), { target: { value: 'Hot cell' } });
  setRule(chassis, { above: 58 });
  await deliver();
  expect([dialog.getByLabelText('Above').value, dialog.queryByText(/^Someone else/)]).toEqual(['58', null]);
  setRule(chassis, { name: 'Warm' });
  await deliver();
  dialog.getByText(/^Someone else has just changed/);
  setRule(chassis, undefined);
  await deliver();
  fireEvent.submit(dialog.getByText('Add the rule'));
  await deliver();
  expect(chassis.layout.alarms).toEqual([{ ...RULE, name: 'Hot cell', above: 58 }]);
  expect(dialog.queryByText(/^Someone else/)).toBeNull();
});

test('two values for one setting are reported, and either can be chosen', async () => {
  const { app, chassis, deliver } = await renderTeamApp({ layout: { alarms: [RULE] } });
  setRule(app, { above: 55 });
  setRule(chassis, { above: 58 });
  await deliver();
  await screen.findByText('Alarm rule “Hot”, above: two screens changed this at once.');
  const replacedLimit = chassis.layout.alarms[0].above === 55 ? 58 : 55;
  fireEvent.click(screen.getByText('Choose a value'));
  fireEvent.click(await screen.findByText('Use instead'));
  await deliver();
  for (const layout of [app.getLayout(), chassis.layout]) expect(layout.alarms[0].above).toBe(replacedLimit);
  expect(screen.queryByText(/two screens/)).toBeNull();
});

test("with the samples from another server, the alarm log is that of the team's relay", async () => {
  const { app } = await renderTeamApp({ query: 'vehicle=kestrel&server=http://mapache.test' });
  vi.spyOn(globalThis, 'fetch').mockImplementation(async (url) =>
    `${url}`.startsWith('http://relay.test/live/alarms?vehicle=kestrel')
      ? Response.json({ alarms: [], warnings: ['The webhook is down.'] })
      : new Response('', { status: 404 }),
  );
  expect(await (await openDialog(app, 'Alarm log')).findByText('The webhook is down.')).toBeTruthy();
});

test("a browser that keeps its own layout says that it does not check the team's rules", async () => {
  localStorage.setItem(
    'pitwall.layout kestrel',
    JSON.stringify({ revision: 1, writes: [], layout: createSuggestedLayout() }),
  );
  const { app, chassis, deliver } = await renderTeamApp();
  act(() => app.workspace.getState().ownLayout.choose('own'));
  setRule(chassis, RULE);
  await deliver();
  await screen.findByText(/^This screen shows its own saved layout, and does not check/);
  fireEvent.click(screen.getByText('Leave this layout'));
  expect(app.getLayout().alarms).toEqual([RULE]);
});

test("the alarm log names who acknowledged a rule's critical level", async () => {
  const rule = { ...RULE, severity: 'warning', above: 0, critical: { above: 0.5 } };
  const { app, deliver } = await renderTeamApp({ layout: { alarms: [rule] } });
  await waitFor(() => expect(document.querySelector('.alarm-summary[data-severity=critical]')).not.toBeNull());
  await userEvent.keyboard('a');
  await deliver();
  await openDialog(app, 'Alarm log');
  await waitFor(() =>
    expect(document.querySelector('tr[data-severity=critical]').textContent).toContain('by Strategy'),
  );
});
