import { act, screen, waitFor, within } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, onTestFinished, test, vi } from 'vitest';
import { NOW_US, openDialog, renderApp } from '../support/render-app';

const RULE = { id: 'power', name: 'Power', severity: 'critical', kind: 'limit', signal: 'power', above: 70 };

function stubNotifications(answer: string) {
  const instances = [];
  class FakeNotification {
    static permission = 'default';
    static requestPermission = vi.fn(async () => Object.assign(FakeNotification, { permission: answer }).permission);
    close = vi.fn();
    constructor(readonly title: string) {
      instances.push(this);
    }
  }
  vi.stubGlobal('Notification', FakeNotification);
  vi.stubGlobal('isSecureContext', true);
  onTestFinished(() => void vi.unstubAllGlobals());
  return { instances, requestPermission: FakeNotification.requestPermission };
}

async function toggleNotifications({ commandRegistry }) {
  await waitFor(() => expect(commandRegistry.find('alarm-notifications')).toBeDefined());
  await act(async () => commandRegistry.find('alarm-notifications').run());
}

test('an alarm is in the title, vibrates and notifies once, until it is acknowledged', async () => {
  document.title = 'Pitwall';
  const { instances, requestPermission } = stubNotifications('granted');
  const vibrate = vi.fn();
  Object.assign(navigator, { vibrate, userActivation: { hasBeenActive: true } });
  const app = renderApp({ signals: { power: () => 80 }, layout: { alarms: [{ ...RULE, above: 90 }] } });
  vi.spyOn(document, 'hasFocus').mockReturnValue(false);
  await waitFor(() => expect(app.commandRegistry.find('alarm-notifications')).toBeDefined());
  expect(requestPermission).not.toHaveBeenCalled();
  await toggleNotifications(app);
  act(() => app.workspace.edit((layout) => ({ ...layout, alarms: [RULE] })));
  await waitFor(() => expect(document.title).toBe('⚠ Power · Pitwall'));
  await userEvent.click(await screen.findByRole('button', { name: /Acknowledge/ }));
  await waitFor(() => expect(document.title).toBe('Pitwall'));
  expect(vibrate).toHaveBeenCalledOnce();
  expect(instances.map(({ title }) => title)).toEqual(['Power on kestrel']);
  expect(instances[0].close).toHaveBeenCalled();
});

test('says so when the browser blocks notifications', async () => {
  stubNotifications('denied');
  await toggleNotifications(renderApp({ signals: { power: () => 50 }, layout: { alarms: [RULE] } }));
  expect(await screen.findByText(/blocks notifications/)).toBeDefined();
});

test("the alarm log has the relay's earlier alarms and its warnings, and lists a shared alarm once", async () => {
  const createAlarm = (id, startUs, endUs, peak) => {
    const fields = { vehicle: 'kestrel', levelId: 'power', name: 'Power', severity: 'critical', signal: 'power' };
    return { id, ...fields, startUs, endUs, peak, peakUs: startUs, hasGap: false, isLate: false };
  };
  const alarms = [
    createAlarm('b', NOW_US - 1800e6, undefined, 85),
    createAlarm('a', NOW_US - 3600e6, NOW_US - 3590e6, 99),
  ];
  const app = renderApp({ signals: { power: () => 80 }, layout: { alarms: [RULE] } });
  vi.spyOn(globalThis, 'fetch').mockImplementation(async (url) =>
    `${url}`.endsWith('/live/alarms?vehicle=kestrel&from_us=0')
      ? Response.json({ alarms, warnings: ['The webhook is down.'] })
      : new Response('', { status: 404 }),
  );
  await screen.findByRole('button', { name: /Acknowledge/ });
  act(() => app.session.telemetry.setState({ hasCatalogue: true }));
  await openDialog(app, 'Alarm log');
  await screen.findByText('The webhook is down.');
  const rows = within(screen.getByRole('dialog')).getAllByRole('row').slice(1);
  expect(rows.map((row) => row.textContent)).toEqual([
    expect.stringMatching(/85.*ongoing/),
    expect.stringMatching(/99.*10/),
  ]);
});
