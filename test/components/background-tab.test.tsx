import { act } from '@testing-library/react';
import { expect, onTestFinished, test, vi } from 'vitest';
import { formatTimeOfDay } from '../../src/app/ui/format';
import { NOW_US, renderApp } from '../support/render-app';

const dispatchDocumentEvent = (type: string) => act(() => void document.dispatchEvent(new Event(type)));
const getNotificationTexts = ({ notifications }) => notifications.getState().notifications.map(({ text }) => text);
const SUSPENSION_TEXT = `this tab from ${formatTimeOfDay(NOW_US)} to ${formatTimeOfDay(NOW_US + 600e6)} (10 min)`;

function stubProperty(target: object, name: string, value: unknown): void {
  Object.defineProperty(target, name, { value, configurable: true });
  onTestFinished(() => void Reflect.deleteProperty(target, name));
}

test('a tab that follows a vehicle holds a Web Lock and changes its title only while it is hidden', async () => {
  let heldLockCount = 0;
  stubProperty(navigator, 'locks', {
    async request(_name, callback) {
      heldLockCount++;
      await callback();
      heldLockCount--;
    },
  });
  document.title = 'Pitwall';
  const { session } = renderApp({ query: '' });
  stubProperty(document, 'hidden', true);
  dispatchDocumentEvent('visibilitychange');
  expect([heldLockCount, document.title]).toEqual([0, 'Pitwall']);
  act(() => session.vehicleSelection.setState({ vehicles: ['kestrel'] }));
  session.ticks.emit();
  expect([heldLockCount, document.title]).toEqual([1, expect.stringMatching(/^Pitwall \(running at \d\d:\d\d\)$/)]);
  stubProperty(document, 'hidden', false);
  dispatchDocumentEvent('visibilitychange');
  await vi.waitFor(() => expect([heldLockCount, document.title]).toEqual([0, 'Pitwall']));
});

test('reports when the tab was frozen', () => {
  const app = renderApp();
  const dateNow = vi.spyOn(Date, 'now').mockReturnValue(0);
  dispatchDocumentEvent('freeze');
  dateNow.mockReturnValue(600_000);
  dispatchDocumentEvent('resume');
  expect(getNotificationTexts(app)).toEqual([expect.stringContaining(`froze ${SUSPENSION_TEXT}`)]);
});

test('reports when the tab was discarded, from the last time that it ran while hidden', () => {
  const dateNow = vi.spyOn(Date, 'now').mockReturnValue(100_000);
  const firstLoad = renderApp({ query: '' });
  stubProperty(document, 'hidden', true);
  firstLoad.session.ticks.emit();
  dateNow.mockReturnValue(700_000);
  stubProperty(document, 'wasDiscarded', true);
  expect(getNotificationTexts(firstLoad)).toEqual([]);
  expect(getNotificationTexts(renderApp({ query: '' }))).toEqual([
    expect.stringContaining(`unloaded ${SUSPENSION_TEXT}`),
  ]);
});
