import { act, screen, waitFor } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, onTestFinished, test, vi } from 'vitest';
import { refreshDescriptionsOnDemand } from '../../src/app/features/sources/description-refresher';
import { findSourceProblems } from '../../src/protocol/sources';
import { createColumns } from '../../src/series/columns';
import { findDialog, NOW_US, renderApp } from '../support/render-app';

const EMPTY_REPORT = {
  hasSamples: false,
  broker: { isEmbedded: true, isConnected: true, port: 18_831, user: 'crew', topics: ['query/live/{vehicle}/#'] },
  dbcFiles: ['car.dbc'],
  sources: [],
  unreadTopics: [],
};
const SOURCE = {
  kind: 'udp',
  name: 'udp://127.0.0.1:9001',
  vehicle: 'kestrel',
  state: 'open',
  formats: ['json'],
  times: [{ unit: 'ms', basis: 'inferred' }],
  messageCount: 1200,
  sampleCount: 3600,
  messageRateHz: 20,
  sampleRateHz: 60,
  ageUs: 1000,
  undefinedCanIds: [{ id: '0x1A3', count: 7 }],
  rejections: [{ reason: 'not_json', cause: 'it is not valid JSON', example: '<b>{"rpm', count: 2, ageUs: 4e6 }],
};

/** Renders the app on a relay that responds with `getReport()`, or fails if that is undefined. */
function renderOnRelay(query, getReport) {
  vi.stubGlobal('fetch', async (url) => {
    const report = url.includes('/live/sources') && getReport();
    if (!report) return new Response('', { status: 404 });
    return Response.json(url.endsWith('/problems') ? { problems: findSourceProblems(report) } : report);
  });
  onTestFinished(() => vi.unstubAllGlobals());
  const { session } = renderApp({ query: `server=http://garage.test:7015&${query}` });
  act(() => session.telemetry.setState({ hasCatalogue: true }));
}

test('a relay without data shows commands with its own ports, and the flag for an unread topic', async () => {
  const unreadTopics = [{ topic: 'fsae/bms', flag: "--topic 'fsae/#'", messageCount: 3, ageUs: 0 }];
  renderOnRelay('', () => ({ ...EMPTY_REPORT, sources: [SOURCE], unreadTopics }));
  await screen.findByText(/^mosquitto_pub -h garage.test -p 18831 -u crew -P PASSWORD -t query\/live\//);
  expect(screen.getByText(/\| nc /).textContent).toMatch(/ 127.0.0.1 9001$/);
  expect(screen.getByText("--topic 'fsae/#'").closest('li').textContent).toContain('fsae/bms');
});

test('a rejection points to the Sources view, which says when it is out of date', async () => {
  let report = { ...EMPTY_REPORT, hasSamples: true, sources: [SOURCE] };
  renderOnRelay('vehicle=kestrel', () => report);
  await userEvent.click(await screen.findByRole('button', { name: 'Sources: Messages rejected' }));
  const dialog = await findDialog('Sources');
  const { textContent } = await dialog.findByRole('listitem', { name: SOURCE.name });
  for (const text of [
    'Milliseconds (detected)',
    '60/s',
    'Rejected 2 messages',
    'not valid JSON',
    '<b>{"rpm',
    '0x1A3 ×7',
  ])
    expect(textContent).toContain(text);
  report = undefined;
  await waitFor(() => expect(dialog.getByRole('alert').textContent).toContain('out of date'));
});

test('a new signal and a new state each fetch the catalogue once', () => {
  const { session, liveSource } = renderApp();
  const refreshCatalogue = vi.spyOn(liveSource, 'refreshCatalogue');
  session.telemetry.setState({
    descriptions: new Map([['car', { signals: [{ name: 'mode', states: [[0, 'Idle']] }] }]]),
  });
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  onTestFinished(refreshDescriptionsOnDemand(session));
  const countRequestsAfter = ([name, value]) => {
    const signals = [{ name, columns: createColumns([NOW_US], [value]) }];
    session.batches.emit({ vehicle: 'car', clock: { offsetUs: 0, segments: [] }, signals });
    vi.advanceTimersByTime(500);
    return refreshCatalogue.mock.calls.length;
  };
  const samples = ['mode 0', 'mode 1', 'mode 1', 'mode 2', 'rpm 1', 'rpm 2'].map((text) => text.split(' '));
  expect(samples.map(([name, value]) => countRequestsAfter([name, Number(value)]))).toEqual([0, 1, 1, 2, 3, 3]);
});
