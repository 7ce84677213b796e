import { act, screen, waitFor, within } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test } from 'vitest';
import { createLogSession, showLog } from '../../src/app/sources/log/show-log';
import { createColumns } from '../../src/series/columns';
import { findDialog, NOW_US, renderApp } from '../support/render-app';

const RULE = { id: 'power', name: 'Power', severity: 'critical', kind: 'limit', signal: 'power', above: 70 };
const renderWithRule = (options = {}, ruleFields = {}) =>
  renderApp({ signals: { power: () => 50 }, layout: { alarms: [{ ...RULE, ...ruleFields }] }, ...options });
const getStrip = () => screen.getByRole('region', { name: 'Alarms' });
const waitForStripText = (pattern: RegExp) => waitFor(() => expect(getStrip().textContent).toMatch(pattern));

function setVehicleStatuses({ telemetry }, state, vehicles) {
  act(() => telemetry.setState(({ connection }) => ({ connection: { ...connection, state, vehicles } })));
}

/** Opens a log of 30 s whose signal `name` has `excursionCount` excursions. */
async function openLog(app, name: string, excursionCount: number) {
  const session = createLogSession(app.sessions, 'run.csv', []);
  const timesUs = Array.from({ length: 300 }, (_, index) => NOW_US + index * 100_000);
  const values = timesUs.map((_, index) => (index % 10 === 5 && index < excursionCount * 10 ? 90 : 50));
  const signals = [{ name, columns: createColumns(timesUs, values) }];
  session.merge({ vehicle: 'logger', clock: { offsetUs: 0, segments: [] }, signals });
  const metadata = { descriptions: new Map(), coverage: [], persistedState: {} };
  await act(() => showLog(app, session, metadata, new AbortController().signal));
}

test('says how far alarms are behind, in place of "No alarms", until they have caught up', async () => {
  const { liveSource, session } = renderWithRule();
  await waitForStripText(/^No alarms/);
  liveSource.getQueueDelayUs = () => 20e6;
  await waitForStripText(/^Alarms are 20 s behindClick/);
  liveSource.getQueueDelayUs = () => 0;
  await waitForStripText(/^No alarms/);
  setVehicleStatuses(session, 'lagging', [{ vehicle: 'kestrel', state: 'lagging', lagUs: 5e6 }]);
  await waitForStripText(/^Alarms are 5 s behindClick/);
});

test('does not say "No alarms" while history is being restored', async () => {
  const { liveSource } = renderWithRule();
  liveSource.isRestoring = true;
  await waitForStripText(/^Alarms are behind: checking earlier data/);
  liveSource.isRestoring = false;
  await waitForStripText(/^No alarms/);
});

test('does not say "No alarms" when no vehicle is followed', async () => {
  renderWithRule({ query: '' });
  await waitForStripText(/^No car to check/);
});

test('a latched alarm shows its worst peak and its count', async () => {
  const peaksByTimeS = { '-15': 72, '-12': 86, '-10': 76 };
  renderWithRule({ signals: { power: (timeS) => peaksByTimeS[timeS] ?? 50 } }, { latching: true });
  await waitForStripText(/peak 86.* · 3 times/);
});

test("with a log open, the strip counts the log's alarms and the bell lists them", async () => {
  const app = renderWithRule();
  await openLog(app, 'power', 11);
  await waitForStripText(/^No live alarms11 alarms in this log/);
  await userEvent.click(within(getStrip()).getByRole('button', { name: 'Alarm log' }));
  expect((await findDialog('Alarm log')).getAllByRole('rowheader')).toHaveLength(11);
});

test('the strip names a rule whose signal is not in the open log', async () => {
  await openLog(renderWithRule(), 'speed', 11);
  await waitForStripText(/No alarms in this log · Power is not being checked: no data for power/);
});

test('the connection badge shows that the selected vehicle is silent while another is live', () => {
  const { session } = renderApp({ query: 'vehicle=kestrel&vehicle=merlin' });
  setVehicleStatuses(session, 'live', [
    { vehicle: 'kestrel', state: 'live', detail: '' },
    { vehicle: 'merlin', state: 'car-silent', detail: 'Nothing new from merlin.' },
  ]);
  const badge = screen.getByRole('status', { name: 'Connection' });
  expect(badge.dataset.state).toBe('live');
  act(() => session.vehicleSelection.setState({ selected: 'merlin' }));
  expect([badge.dataset.state, badge.textContent]).toEqual(['car-silent', 'Car silent Nothing new from merlin.']);
});

test('on a kiosk, the pointer acts as the cursor only while the view is paused', async () => {
  const { view } = renderApp({ query: 'vehicle=kestrel&kiosk' }).session;
  await screen.findByRole('button', { name: 'Leave the wall' });
  act(() => view.setState({ hoverFraction: 0.1 }));
  expect(view.getCursorUs()).toBeUndefined();
  act(() => view.setState({ pausedSpan: { fromUs: 0, toUs: 100 }, hoverFraction: 0.1 }));
  expect(view.getCursorUs()).toBe(10);
  act(() => view.goLive());
  expect(view.getCursorUs()).toBeUndefined();
});
