import { HOUR_US } from '../../../time/units';
import type { Logger } from '../../logger';
import type { TeamStore } from '../../team/team-store';
import type { AlarmRecords } from '../alarm-records';
import { createMessage, type WebhookMessage } from './message-text';
import {
  type AlarmNotification,
  compactQueue,
  countOccurrences,
  type NotificationQueue,
  NotificationQueueSchema,
} from './notification-queue';
import { CLAIM_DELAY_MS, PostCoordinator } from './post-coordinator';
import type { PostFailure } from './webhook-request';

const RECORD_KIND = 'webhook-queue';
/** After a burst of `MAX_BURST_COUNT` posts, there is one in each interval. That is within the limits of all three services. */
const POST_INTERVAL_MS = 10_000;
const MAX_BURST_COUNT = 5;
/** With a daily quota, repeats are limited further, to at most 200 posts a day, so that a new alarm can still be posted. */
const REPEAT_INTERVAL_MS = 600_000;
const MAX_REPEAT_BURST_COUNT = 56;
const REPEAT_PERIOD_US = HOUR_US;
/** A relay that has just started has the other replicas' receipts within this time. */
const STARTUP_DELAY_MS = 4_000;
const MIN_RETRY_DELAY_MS = 1_000;
const MAX_RETRY_DELAY_MS = 30_000;
const MAX_RETRY_AFTER_MS = 3_600_000;
const CLOSE_TIMEOUT_MS = 2_000;

type MessagePoster = (message: WebhookMessage, signal: AbortSignal) => Promise<PostFailure | undefined>;

const createEmptyQueue = (): NotificationQueue => ({ notifications: [], overflowCount: 0 });

function concatenateQueues(first: NotificationQueue, second: NotificationQueue): NotificationQueue {
  const notifications = [...first.notifications, ...second.notifications];
  return { notifications, overflowCount: first.overflowCount + second.overflowCount };
}

/** Queues notifications on disk, and posts all that are queued as one message, within a rate limit, until it is accepted. */
export class WebhookNotifier {
  #queue = createEmptyQueue();
  /** What the request in progress contains. */
  #inFlight = createEmptyQueue();
  readonly #coordinator: PostCoordinator;
  readonly #abortController = new AbortController();
  #timer: NodeJS.Timeout | undefined;
  #delivery: Promise<void> | undefined;
  #isClosed = false;
  #earliestAttemptMs = 0;
  /** When the rate limit would allow a whole burst again. */
  #bucketFullMs = 0;
  #repeatBucketFullMs = 0;
  #failure: { cause: string; count: number } | undefined;

  constructor(
    teamStore: TeamStore,
    private readonly records: AlarmRecords,
    private readonly postMessage: MessagePoster,
    private readonly logger: Logger,
    private readonly hasDailyQuota = false,
  ) {
    this.#coordinator = new PostCoordinator(teamStore, () => {
      this.#consumeRateLimit();
      this.#queue.overflowCount = 0;
      this.#discardPosted();
    });
  }

  get warnings(): string[] {
    const count = countOccurrences(this.#queue) + countOccurrences(this.#inFlight);
    if (!this.#failure || count === 0) return [];
    return [
      `The relay cannot post to its webhook (${this.#failure.cause}), and is retrying. Messages waiting: ${count}.`,
    ];
  }

  async open(): Promise<void> {
    const [storedQueue] = await this.records.load(RECORD_KIND, NotificationQueueSchema);
    this.#queue = storedQueue ?? this.#queue;
    this.#earliestAttemptMs = performance.now() + STARTUP_DELAY_MS;
    this.#scheduleClaim();
  }

  enqueue(notification: AlarmNotification): void {
    this.#queue.notifications.push(notification);
    this.#saveQueue();
    this.#scheduleClaim();
  }

  /** Waits briefly for a request in progress, since one that is aborted is repeated after the restart. */
  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    const abortTimer = setTimeout(() => this.#abortController.abort(), CLOSE_TIMEOUT_MS);
    await this.#delivery;
    clearTimeout(abortTimer);
    if (this.#coordinator.hasLease) this.#coordinator.releaseLease([]);
    this.#coordinator.close();
  }

  #saveQueue(): void {
    this.#queue = compactQueue(this.#queue);
    this.records.save(RECORD_KIND, 'queue', concatenateQueues(this.#inFlight, this.#queue));
  }

  #discardPosted(): void {
    this.#queue.notifications = this.#coordinator.selectUnposted(this.#queue.notifications);
    this.#saveQueue();
  }

  #consumeRateLimit(): void {
    this.#bucketFullMs = Math.max(this.#bucketFullMs, performance.now()) + POST_INTERVAL_MS;
    const repeatBucketFullMs = Math.max(this.#repeatBucketFullMs, performance.now()) + REPEAT_INTERVAL_MS;
    this.#repeatBucketFullMs = Math.min(
      repeatBucketFullMs,
      performance.now() + MAX_REPEAT_BURST_COUNT * REPEAT_INTERVAL_MS,
    );
  }

  #isWaitingForQuota(): boolean {
    return (
      this.hasDailyQuota &&
      this.#repeatBucketFullMs - performance.now() > (MAX_REPEAT_BURST_COUNT - 1) * REPEAT_INTERVAL_MS &&
      this.#queue.notifications.every((notification) => this.#coordinator.isRepeat(notification, REPEAT_PERIOD_US))
    );
  }

  #getRemainingDelayMs(): number {
    const allowedMs = this.#bucketFullMs - (MAX_BURST_COUNT - 1) * POST_INTERVAL_MS;
    return Math.max(allowedMs, this.#earliestAttemptMs) - performance.now();
  }

  #scheduleClaim(minDelayMs = 0): void {
    if (this.#isClosed || this.#timer || this.#delivery || countOccurrences(this.#queue) === 0) return;
    this.#timer = setTimeout(() => this.#claimLease(), Math.max(minDelayMs, this.#getRemainingDelayMs()));
  }

  #claimLease(): void {
    this.#timer = undefined;
    const isDue = this.#getRemainingDelayMs() <= 1 && countOccurrences(this.#queue) > 0;
    if (!isDue || this.#isWaitingForQuota() || !this.#coordinator.claimLease()) {
      this.#scheduleClaim(isDue ? CLAIM_DELAY_MS : 0);
      return;
    }
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#delivery = this.#deliverQueue().finally(() => {
        this.#delivery = undefined;
        this.#scheduleClaim();
      });
    }, CLAIM_DELAY_MS);
  }

  async #deliverQueue(): Promise<void> {
    if (!this.#coordinator.hasLease) return;
    this.#discardPosted();
    if (countOccurrences(this.#queue) === 0) return this.#coordinator.releaseLease([]);
    const batch = this.#queue;
    this.#inFlight = batch;
    this.#queue = createEmptyQueue();
    const failure = await this.postMessage(createMessage(batch), this.#abortController.signal);
    this.#inFlight = createEmptyQueue();
    if (failure) {
      this.#queue = concatenateQueues(batch, this.#queue);
      this.#recordFailure(failure);
    } else {
      if (this.#failure) this.logger.info({}, 'the webhook accepts messages again');
      this.#failure = undefined;
      this.#consumeRateLimit();
    }
    this.#saveQueue();
    // After a failure, another replica may have a working connection.
    this.#coordinator.releaseLease(failure ? [] : batch.notifications);
  }

  #recordFailure({ cause, retryAfterMs = 0 }: PostFailure): void {
    if (cause !== this.#failure?.cause) this.logger.warnThrottled('webhook', { cause }, 'cannot post to the webhook');
    this.#failure = { cause, count: (this.#failure?.count ?? 0) + 1 };
    const backoffMs = Math.min(MAX_RETRY_DELAY_MS, MIN_RETRY_DELAY_MS * 2 ** (this.#failure.count - 1));
    this.#earliestAttemptMs = performance.now() + Math.max(backoffMs, Math.min(retryAfterMs, MAX_RETRY_AFTER_MS));
  }
}
