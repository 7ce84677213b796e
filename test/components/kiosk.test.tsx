import { act, screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findDialog, renderApp } from '../support/render-app';

/** Renders a kiosk, whose Screen Wake Lock API calls `requestWakeLock`. Without it, the context is insecure. */
async function renderKiosk(requestWakeLock?: () => Promise<unknown>) {
  vi.stubGlobal('isSecureContext', requestWakeLock !== undefined);
  const wakeLock = requestWakeLock && { request: requestWakeLock };
  Object.defineProperty(navigator, 'wakeLock', { value: wakeLock, configurable: true });
  const app = renderApp({ query: 'vehicle=kestrel&kiosk' });
  await screen.findByRole('button', { name: 'Leave the wall' });
  return app;
}

const grantWakeLock = async () => ({ release: async () => undefined });
const getNoticeText = () => screen.getByRole('region', { name: 'Notices' }).textContent;

test('one press does not leave the wall, and a confirmation does', async () => {
  const { display } = await renderKiosk(grantWakeLock);
  for (const [choice, isKiosk] of [
    ['Stay', true],
    ['Leave', false],
  ] as const) {
    await userEvent.click(screen.getByRole('button', { name: 'Leave the wall' }));
    const dialog = await findDialog('Leave the wall?');
    expect(display.getState().isKiosk).toBe(true);
    await userEvent.click(dialog.getByRole('button', { name: choice }));
    expect(display.getState().isKiosk).toBe(isKiosk);
  }
});

test('a notice collapses into a count after 30 s, and is shown again on request and off the wall', async () => {
  const { notifications, display } = await renderKiosk(grantWakeLock);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const advanceSeconds = (seconds: number) => act(() => vi.advanceTimersByTime(seconds * 1000));
  act(() => notifications.show({ id: 'first', text: 'First.' }));
  advanceSeconds(29);
  act(() => notifications.show({ id: 'second', text: 'Second.' }));
  expect(getNoticeText()).toBe('First.Second.');
  advanceSeconds(1);
  expect(getNoticeText()).toBe('Second.');
  advanceSeconds(29);
  expect(getNoticeText()).toBe('');
  act(() => screen.getByRole('button', { name: '2 notices' }).click());
  expect(getNoticeText()).toBe('First.Second.');
  advanceSeconds(30);
  expect(getNoticeText()).toBe('');
  act(() => display.setState({ isKiosk: false }));
  expect(getNoticeText()).toBe('First.Second.');
});

test.each([
  ['over plain HTTP', undefined, /may go to sleep.*https:/],
  ['if the wake lock is refused', () => Promise.reject(new Error('Low battery')), /may go to sleep.*Low battery/],
])('%s, the wall says that the screen may sleep', async (_case, requestWakeLock, expectedText) => {
  const { display } = await renderKiosk(requestWakeLock);
  await screen.findByText(expectedText);
  act(() => display.setState({ isKiosk: false }));
  expect(getNoticeText()).toBe('');
});
