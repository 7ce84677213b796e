import { act, screen, waitFor } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, test } from 'vitest';
import { getFileDefinitions, recordDefinitions } from '../../src/app/features/recording/definitions';
import { createLogSession, showLog } from '../../src/app/sources/log/show-log';
import { omitTemporaryPages } from '../../src/app/workspace/edits';
import { createColumns } from '../../src/series/columns';
import { NOW_US, renderApp } from '../support/render-app';

const createChannel = (expression: string) => ({ name: 'scaled', expression, unit: '' });
const LAPS = { source: { kind: 'counter', signal: 'lap' } };
const STORED = { version: 1, channels: [createChannel('lap * 2')], alarms: [], laps: LAPS };

async function openRecording(app, definitions) {
  const session = createLogSession(app.sessions, 'Recording', []);
  const timesS = Array.from({ length: 36 }, (_, index) => index);
  const columns = createColumns(
    timesS.map((timeS) => NOW_US + timeS * 1e6),
    timesS.map((timeS) => Math.floor(timeS / 10)),
  );
  session.merge({ vehicle: 'kart', clock: { offsetUs: 0, segments: [] }, signals: [{ name: 'lap', columns }] });
  const metadata = { descriptions: new Map(), coverage: [], persistedState: { definitions } };
  await act(() => showLog(app, session, metadata, new AbortController().signal));
  const getLastValue = () => {
    const series = session.telemetry.getState().vehicles.get('kart').signals.get('scaled');
    return series?.values[series.length - 1];
  };
  return { getLastValue };
}

test("a recording shows its own laps and channels, and leaves the layout's unchanged", async () => {
  const app = renderApp({ layout: { channels: [createChannel('lap * 10')] } });
  const layout = app.getLayout();
  const { getLastValue } = await openRecording(app, STORED);
  await waitFor(() => expect(getLastValue()).toBe(6));
  expect((await screen.findAllByText(/10\.000/)).length).toBeGreaterThan(1);
  expect(omitTemporaryPages(app.getLayout())).toEqual(layout);
  await userEvent.click(await screen.findByRole('button', { name: 'Use only my layout’s' }));
  await waitFor(() => expect(getLastValue()).toBe(30));
});

test("the user's edit of a channel applies to an opened recording", async () => {
  const app = renderApp();
  const { getLastValue } = await openRecording(app, STORED);
  await screen.findByText(/shown with its own lap settings/);
  act(() => app.workspace.edit((layout) => ({ ...layout, channels: [createChannel('lap * 5')] })));
  await waitFor(() => expect(getLastValue()).toBe(15));
});

test('a recording opens with a notice if its definitions are from a newer version', async () => {
  await openRecording(renderApp(), { ...STORED, version: 2 });
  expect(await screen.findByText(/from a newer Pitwall, so your layout's are used/)).toBeTruthy();
});

test('a tab without definitions keeps the recorded ones, and a file of an older recording gets those of the layout', () => {
  const app = renderApp();
  recordDefinitions(app);
  const { persistedState } = app.session;
  expect(persistedState.merge('definitions', STORED, persistedState.save().definitions)).toEqual(STORED);
  expect(getFileDefinitions('id', undefined, { ...app.getLayout(), laps: LAPS })).toEqual({ ...STORED, channels: [] });
});
