import 'fake-indexeddb/auto';
import { act, screen, waitFor, within } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createWarningReporter } from '../../src/app/features/history/disk-warnings';
import { withDatabase } from '../../src/app/features/recording/database';
import { createNotificationStore } from '../../src/app/notifications/notification-store';
import { fillField, NOW_US, openDialog, renderApp } from '../support/render-app';

const MINUTE_US = 60e6;

function createRun(id: string, startMinute: number, fields = {}) {
  const fromUs = NOW_US + startMinute * MINUTE_US;
  const texts = { name: '', driver: '', venue: '', setupNotes: '', comment: '' };
  return { id, vehicle: 'kestrel', fromUs, toUs: fromUs + MINUTE_US, isOpen: false, ...texts, ...fields };
}

/** Renders the app against a stub of a relay's history API. `writes` lists the changes that it was sent. */
function renderWithRelay({ runs = [], status = {}, query = undefined } = {}) {
  const relay = { writes: [], writeError: undefined, isOffline: false };
  vi.stubGlobal('fetch', async (address: string, { method, body }: RequestInit) => {
    if (relay.isOffline) throw new TypeError('Failed to fetch');
    const { pathname, searchParams } = new URL(address);
    const run = runs.find(({ id }) => id === searchParams.get('id'));
    if (method && relay.writeError) return Response.json({ error: relay.writeError }, { status: 409 });
    if (method) relay.writes.push([method, pathname, run?.id, body && JSON.parse(body as string)]);
    if (method === 'PATCH') Object.assign(run, JSON.parse(body as string));
    if (method) return Response.json(run ?? runs[0]);
    if (pathname === '/live/runs') return Response.json({ runs, totalCount: runs.length });
    if (pathname === '/live/history/signals') return Response.json({ signals: [] });
    if (pathname !== '/live/history') return Response.json({ error: 'no run has this id' }, { status: 404 });
    return Response.json({
      nowUs: NOW_US,
      storage: 'disk',
      vehicles: [],
      sizeBytes: 0,
      warnings: [],
      canWrite: true,
      ...status,
    });
  });
  onTestFinished(() => void vi.unstubAllGlobals());
  const app = renderApp({ query });
  act(() => app.session.telemetry.setState({ hasCatalogue: true }));
  return { app, relay };
}

const findEntry = async (name: RegExp) => within(await screen.findByRole('listitem', { name }));
const getEntryNames = () =>
  screen.getAllByRole<HTMLInputElement>('textbox', { name: 'Name' }).map(({ value }) => value);

test('one list has runs and recordings in time order, and searches their details', async () => {
  const span = { fromUs: NOW_US - 7 * MINUTE_US, toUs: NOW_US };
  const recording = {
    id: 'one',
    server: 'http://garage.test',
    name: 'Backup',
    isKept: false,
    vehicles: ['kestrel'],
    samples: 1,
    writtenAtMs: 0,
    ...span,
  };
  await withDatabase((database) => database.put('recordings', recording));
  onTestFinished(() => withDatabase((database) => database.clear('recordings')));
  const runs = [
    createRun('b', -5, { name: '<b>Sprint', bestLapUs: 83_456_000 }),
    createRun('a', -10, { name: 'Skidpad', setupNotes: 'Zoë: soft springs' }),
  ];
  const dialog = await openDialog(renderWithRelay({ runs }).app, 'Runs and logs');
  await waitFor(() => expect(getEntryNames()).toEqual(['<b>Sprint', 'Backup', 'Skidpad']));
  (await findEntry(/^<b>Sprint/)).getByText('1:23.456');
  within(dialog.getByRole('figure', { name: 'Timeline of kestrel' })).getByRole('button', { name: 'Open Skidpad' });
  await fillField(dialog.getByRole('searchbox'), 'SOFT zoe');
  expect(getEntryNames()).toEqual(['Skidpad']);
});

test('runs are renamed, described, merged, started and deleted, and a refused edit keeps what was typed', async () => {
  const { app, relay } = renderWithRelay({
    runs: [createRun('b', -5, { name: 'Two' }), createRun('a', -10, { name: 'One' })],
  });
  const dialog = await openDialog(app, 'Runs and logs');
  const entry = await findEntry(/^One/);
  relay.writeError = 'the disk is read-only';
  await fillField(entry.getByLabelText('Name'), 'Skidpad');
  await userEvent.keyboard('{Enter}');
  await dialog.findByText(/The name was not saved: .*the disk is read-only/);
  relay.writeError = undefined;
  await userEvent.keyboard('{Enter}');
  await findEntry(/^Skidpad/);
  expect(dialog.queryByText(/was not saved/)).toBeNull();

  await userEvent.click(entry.getByRole('button', { name: 'Details' }));
  await fillField(entry.getByLabelText('Set-up notes'), 'Soft springs');
  await userEvent.click(entry.getByRole('button', { name: 'Save' }));
  for (const checkbox of dialog.getAllByRole('checkbox', { name: 'Select to merge' })) await userEvent.click(checkbox);
  await userEvent.click(dialog.getByRole('button', { name: 'Merge 2 runs' }));
  await userEvent.click(dialog.getByRole('button', { name: 'New run of kestrel' }));
  await userEvent.click(entry.getByRole('button', { name: 'Delete' }));
  expect(relay.writes).toHaveLength(4);
  await userEvent.click(entry.getByRole('button', { name: 'Delete permanently' }));
  expect(relay.writes).toEqual([
    ['PATCH', '/live/runs/run', 'a', { name: 'Skidpad', previous: { name: 'One' } }],
    ['PATCH', '/live/runs/run', 'a', { setupNotes: 'Soft springs', previous: { setupNotes: '' } }],
    ['POST', '/live/runs/merge', undefined, { ids: ['b', 'a'] }],
    ['POST', '/live/runs', undefined, { vehicle: 'kestrel' }],
    ['DELETE', '/live/runs/run', 'a', undefined],
  ]);
});

test('details that are saved offline are shown and stored, and the next edit sends both in order', async () => {
  const { app, relay } = renderWithRelay({ runs: [createRun('a', -10, { name: 'One' })] });
  await openDialog(app, 'Runs and logs');
  const entry = await findEntry(/^One/);
  relay.isOffline = true;
  await userEvent.click(entry.getByRole('button', { name: 'Details' }));
  await fillField(entry.getByLabelText('Driver'), 'A');
  await userEvent.click(entry.getByRole('button', { name: 'Save' }));
  await screen.findByText(/changes to run details are only on this screen/);
  await userEvent.click(await entry.findByRole('button', { name: 'Details' }));
  expect(entry.getByLabelText<HTMLInputElement>('Driver').value).toBe('A');
  relay.isOffline = false;
  await fillField(entry.getByLabelText('Driver'), 'B');
  await userEvent.click(entry.getByRole('button', { name: 'Save' }));
  await waitFor(() => expect(screen.queryByText(/changes to run details are only on this screen/)).toBeNull());
  expect(relay.writes.map((write) => write.at(-1))).toEqual([
    { driver: 'A', previous: { driver: '' } },
    { driver: 'B', previous: { driver: 'A' } },
  ]);
});

test.each([
  ['a laptop sends', '', 1],
  ['a wall does not send', '&kiosk', 0],
])('%s the edits that the browser stored earlier', async (_title, kioskParameter, expectedCount) => {
  const server = 'http://garage.test';
  const entries = [['edit', 1, { runId: 'a', texts: { driver: 'A' }, previous: {} }]];
  localStorage.setItem(`pitwall.run-edits.v1 ${server}`, JSON.stringify({ revision: 1, writes: [], entries }));
  const query = `server=${server}&vehicle=kestrel&run=deleted${kioskParameter}`;
  const { relay } = renderWithRelay({ runs: [createRun('a', -10)], query });
  // The link is opened in the same poll that sends the edits, and needs one more request.
  await screen.findByText(/The run in the address could not be opened/);
  expect(relay.writes).toHaveLength(expectedCount);
});

test("a run's unsaved details survive a search and a collapse, and opening a run asks first", async () => {
  const { app, relay } = renderWithRelay({ runs: [createRun('a', -10, { name: 'One' })] });
  const dialog = await openDialog(app, 'Runs and logs');
  const toggleDetails = async () => userEvent.click((await findEntry(/^One/)).getByRole('button', { name: 'Details' }));
  await toggleDetails();
  await fillField(dialog.getByLabelText('Comment'), 'Understeer');
  await toggleDetails();
  await fillField(dialog.getByRole('searchbox'), 'other');
  await dialog.findByText(/^Nothing matches/);
  await userEvent.clear(dialog.getByRole('searchbox'));
  await toggleDetails();
  for (const name of ['Open', 'Compare']) {
    await userEvent.click((await findEntry(/^One/)).getByRole('button', { name }));
    await userEvent.click(await screen.findByRole('button', { name: 'Keep editing' }));
  }
  await userEvent.click(dialog.getByRole('button', { name: 'Save' }));
  expect(relay.writes).toEqual([
    ['PATCH', '/live/runs/run', 'a', { comment: 'Understeer', previous: { comment: '' } }],
  ]);
  await waitFor(() => expect(dialog.queryByLabelText('Comment')).toBeNull());
  await userEvent.keyboard('{Escape}');
  expect(app.dialogs.getState().dialog).toBeNull();
});

test.each([
  [{ canWrite: false }, /To change runs, open the relay's own page with its token/],
  [{ storage: 'none' }, /This relay keeps no history on disk.*pitwall serve/],
])('with the status %j, the list offers no edit and says what would enable one', async (status, hint) => {
  const dialog = await openDialog(renderWithRelay({ runs: [createRun('a', -10)], status }).app, 'Runs and logs');
  await dialog.findByText(hint);
  if (!status.storage) await findEntry(/^kestrel/);
  expect(dialog.queryAllByRole('button', { name: /New run|Delete/ })).toEqual([]);
});

test("a link to a deleted run says so, beside the relay's disk warning", async () => {
  const warnings = [{ code: 'full', message: 'The disk is full.' }];
  renderWithRelay({ query: 'vehicle=kestrel&run=gone', status: { warnings } });
  await screen.findByText(/The run in the address could not be opened: .*no run has this id/);
  screen.getByText('The disk is full.');
});

test('a disk warning follows its condition, and once dismissed returns only if it recurs', () => {
  const notifications = createNotificationStore();
  const reportWarnings = createWarningReporter(notifications);
  const report = (message?: string) => {
    reportWarnings(message ? [{ code: 'nearly-full', message }] : []);
    return notifications.getState().notifications.map(({ text }) => text);
  };
  expect([report('80%'), report('85%'), report(), report('90%')]).toEqual([['80%'], ['85%'], [], ['90%']]);
  notifications.dismiss(notifications.getState().notifications[0].id);
  expect([report('95%'), report(), report('96%')]).toEqual([[], [], ['96%']]);
});
