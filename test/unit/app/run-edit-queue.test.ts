import { expect, test } from 'vitest';
import { RunEditQueue } from '../../../src/app/features/history/run-edit-queue';
import { createNotificationStore } from '../../../src/app/notifications/notification-store';
import { HistoryRequestError } from '../../../src/client/servers/relay/history-client';
import { applyRunChanges, EMPTY_DETAILS } from '../../../src/relay/runs/run-details';

const offlineClient = { updateRun: () => Promise.reject(new HistoryRequestError('Failed to fetch')) };

/** `openQueue` simulates a page load. The relay has only the run `a`, which another user has named. */
function createFixture() {
  let text = null;
  const backend = { read: () => text, write: (newText) => (text = newText), subscribe() {} };
  const notifications = createNotificationStore();
  const relay = { details: { ...EMPTY_DETAILS, name: 'Wet' } };
  const client = {
    async updateRun(id, changes) {
      if (id !== 'a') throw new HistoryRequestError('there is no such run', 404);
      relay.details = applyRunChanges(relay.details, changes);
    },
  };
  const getNotices = () => notifications.getState().notifications;
  return { relay, client, getNotices, openQueue: () => new RunEditQueue(backend, notifications) };
}

test('an offline edit survives a reload, and merges once although two tabs send it', async () => {
  const { relay, client, getNotices, openQueue } = createFixture();
  await openQueue().saveEdit(offlineClient, 'a', { name: 'Test', previous: { name: '' } });
  const tabs = [openQueue(), openQueue()];
  await tabs[0].flushEdits(offlineClient);
  expect(getNotices()).toMatchObject([{ text: expect.stringContaining('only on this screen') }]);
  await Promise.all(tabs.map((queue) => queue.flushEdits(client)));
  expect(relay.details.name).toBe('Wet / Test');
  expect(getNotices()).toEqual([]);
});

test('a refused edit is shown until it is discarded, and does not block another run', async () => {
  const { relay, client, getNotices, openQueue } = createFixture();
  const queue = openQueue();
  await queue.saveEdit(offlineClient, 'deleted', { comment: 'Brake fade' });
  await queue.saveEdit(offlineClient, 'a', { driver: 'A' });
  await queue.flushEdits(client);
  expect(relay.details.driver).toBe('A');
  expect(getNotices()[0].text).toMatch(/there is no such run.*Brake fade/);
  getNotices()[0].action.run();
  expect(getNotices()).toEqual([]);
});
