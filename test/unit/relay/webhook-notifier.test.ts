import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createMessage } from '../../../src/relay/alarms/webhook/message-text';
import { countOccurrences, MAX_QUEUE_LENGTH } from '../../../src/relay/alarms/webhook/notification-queue';
import { WebhookNotifier } from '../../../src/relay/alarms/webhook/webhook-notifier';
import { TeamStore } from '../../../src/relay/team/team-store';

const START_US = 1.8e15;
const LOGGER = { info() {}, warn() {}, error() {}, warnThrottled() {} };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function createNotification(seconds, { kind = 'start', isAfterGap = false, ...fields } = {}) {
  const atUs = START_US + seconds * 1e6;
  const alarm = { vehicle: 'car', levelId: 'hot', name: 'Hot', severity: 'warning', signal: 'cell', startUs: atUs };
  return { kind, alarm: { ...alarm, peak: 62, ...fields }, unit: '°C', count: 1, firstUs: atUs, atUs, isAfterGap };
}

/** Replicas whose team state reaches each other after `latencyMs`. `posts` has the texts that the receiver accepted. */
function createCluster(latencyMs = 50, hasDailyQuota = false) {
  const replicas = [];
  const posts: string[] = [];
  const addReplica = async (storedQueue?) => {
    const store = new TeamStore(Date.now);
    for (const other of replicas) store.merge('webhook', [...other.store.read('webhook').values()], 'replica');
    const replica = { store, storedQueue, failure: undefined, isDead: false, attemptCount: 0 };
    store.subscribe(({ document, entries, origin }) => {
      if (origin !== 'relay' || replica.isDead) return;
      for (const other of replicas) setTimeout(() => other.store.merge(document, entries, 'replica'), latencyMs);
    });
    const records = {
      load: async () => (storedQueue ? [structuredClone(storedQueue)] : []),
      save: (_kind, _id, queue) => replica.isDead || Object.assign(replica, { storedQueue: queue }),
    };
    const postMessage = async ({ text }) => {
      replica.attemptCount++;
      if (!replica.failure && !replica.isDead) posts.push(text);
      return replica.failure;
    };
    const notifier = new WebhookNotifier(store, records, postMessage, LOGGER, hasDailyQuota);
    await notifier.open();
    replicas.push(replica);
    return Object.assign(replica, { notifier });
  };
  return { posts, addReplica };
}

/** Returns the number of occurrences that `texts` report. */
const countReported = (texts) =>
  texts
    .flatMap((text) => text.split('\n'))
    .reduce((sum, line) => sum + Number(/(\d+) (?:times|more)/.exec(line)?.[1] ?? 1), 0);

test('a chattering alarm is summarized within the rate limit, and every occurrence is counted', async () => {
  const { posts, addReplica } = createCluster();
  const { notifier } = await addReplica();
  for (let index = 0; index < 600; index++) {
    notifier.enqueue(createNotification(index / 10));
    await vi.advanceTimersByTimeAsync(100);
  }
  await vi.advanceTimersByTimeAsync(20_000);
  expect(posts.length).toBeLessThanOrEqual(12);
  expect(countReported(posts)).toBe(600);
});

test('the queue stays bounded without internet, and is posted once after a kill and two restarts', async () => {
  const { posts, addReplica } = createCluster();
  const first = await addReplica();
  first.failure = { cause: 'ENOTFOUND' };
  first.notifier.enqueue(createNotification(0, { name: 'Oil', severity: 'critical' }));
  for (let index = 1; index < 2_000; index++) first.notifier.enqueue(createNotification(index, { signal: `${index}` }));
  await vi.advanceTimersByTimeAsync(60_000);
  expect(first.notifier.warnings.join()).toMatch(/ENOTFOUND.*2000/);
  expect(first.storedQueue.notifications.length).toBeLessThanOrEqual(MAX_QUEUE_LENGTH);
  first.isDead = true;
  const second = await addReplica(first.storedQueue);
  await vi.advanceTimersByTimeAsync(60_000);
  await addReplica(second.storedQueue);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(posts).toEqual([expect.stringMatching(/^CRITICAL: Oil on car/)]);
  expect(countReported(posts)).toBe(2_000);
});

test('obeys Retry-After', async () => {
  const replica = await createCluster().addReplica();
  replica.failure = { cause: 'HTTP 429', retryAfterMs: 120_000 };
  replica.notifier.enqueue(createNotification(0));
  await vi.advanceTimersByTimeAsync(120_000);
  expect(replica.attemptCount).toBe(1);
  await vi.advanceTimersByTimeAsync(10_000);
  expect(replica.attemptCount).toBe(2);
});

test.each([1, 2, 3, 4, 5, 6, 7, 8])(
  'replicas post each alarm once, as two die or lose internet (seed %i)',
  async (seed) => {
    let state = seed * 7919;
    const getRandom = () => {
      state = (state * 48271) % 2147483647;
      return state / 2147483647;
    };
    const { posts, addReplica } = createCluster(getRandom() * 400);
    const replicas = [await addReplica(), await addReplica(), await addReplica()];
    setTimeout(() => Object.assign(replicas[seed % 3], { isDead: true }), getRandom() * 60_000);
    setTimeout(
      () => Object.assign(replicas[(seed + 1) % 3], { failure: { cause: 'ENOTFOUND' } }),
      getRandom() * 90_000,
    );
    for (let index = 0; index < 30; index++) {
      for (const { notifier } of replicas) {
        const notification = createNotification(index * 3 + getRandom() / 20, { signal: `cell${index % 4}` });
        setTimeout(() => notifier.enqueue(notification), getRandom() * 300);
      }
      await vi.advanceTimersByTimeAsync(500 + getRandom() * 6_000);
    }
    await vi.advanceTimersByTimeAsync(60_000);
    expect(countReported(posts)).toBe(30);
  },
);

test('a replica that starts during an alarm posts only its end, and the next alarm', async () => {
  const { posts, addReplica } = createCluster();
  const first = await addReplica();
  first.notifier.enqueue(createNotification(0));
  await vi.advanceTimersByTimeAsync(30_000);
  first.isDead = true;
  const second = await addReplica();
  second.notifier.enqueue(createNotification(30, { isAfterGap: true }));
  await vi.advanceTimersByTimeAsync(30_000);
  expect(countOccurrences(second.storedQueue)).toBe(0);
  second.notifier.enqueue(createNotification(60, { kind: 'end' }));
  second.notifier.enqueue(createNotification(61));
  await vi.advanceTimersByTimeAsync(30_000);
  expect(posts.map((text) => text.match(/^\w+/gm))).toEqual([['WARNING'], ['Ended', 'WARNING']]);
});

test("a message is within every service's size limit, and a name cannot add a line", () => {
  const name = `a\nCRITICAL: ${'熱'.repeat(190)}`;
  const notifications = Array.from({ length: 50 }, (_, index) =>
    createNotification(index, { name, vehicle: name, signal: index + name }),
  );
  const { text } = createMessage({ notifications, overflowCount: 0 });
  expect(Buffer.byteLength(text)).toBeLessThan(4_096);
  expect(text.length).toBeLessThan(1_990);
  expect(text).not.toMatch(/^CRITICAL/m);
  expect(countReported([text])).toBe(50);
});

test('with a daily quota, a chattering alarm leaves room for a new one, which is posted at once', async () => {
  const { posts, addReplica } = createCluster(50, true);
  const { notifier } = await addReplica();
  for (let minute = 0; minute < 120; minute++) {
    notifier.enqueue(createNotification(60 * minute));
    await vi.advanceTimersByTimeAsync(60_000);
  }
  expect(posts).toHaveLength(56 + 11);
  notifier.enqueue(createNotification(7_200, { levelId: 'fire', name: 'Fire' }));
  await vi.advanceTimersByTimeAsync(2_000);
  expect(posts.at(-1)).toContain('Fire');
  expect(countReported(posts)).toBe(121);
});
