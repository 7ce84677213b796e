import { randomUUID } from 'node:crypto';
import { ALARM_TIME_TOLERANCE_US } from '../../../protocol/alarms';
import type { TeamChange } from '../../../protocol/team';
import type { WebhookState } from '../../../team/documents';
import type { TeamStore } from '../../team/team-store';
import { type AlarmNotification, getNotificationKey, mergeNotifications } from './notification-queue';
import { POST_TIMEOUT_MS } from './webhook-request';

const DOCUMENT = 'webhook';
const LEASE_KEY = 'lease';
/** Competing claims of the lease reach every replica within this time, and all then agree on the winner. */
export const CLAIM_DELAY_MS = 1_000;
export const LEASE_TIMEOUT_MS = CLAIM_DELAY_MS + POST_TIMEOUT_MS + 4_000;
const MAX_RECEIPT_SPANS = 16;

/**
 * Lets one replica post each notification. Every replica queues all of them. One takes the lease, posts, and publishes a
 * receipt for each rule and signal, on which the others discard their copies. If it dies, its lease expires.
 */
export class PostCoordinator {
  readonly #relayId = randomUUID();
  /** When the lease last changed, on this relay's monotonic clock, since the replicas' clocks may differ. */
  #leaseChangedMs = performance.now();
  readonly close: () => void;

  /** `onReplicaPost` is called when receipts arrive from another replica. */
  constructor(
    private readonly store: TeamStore,
    onReplicaPost: () => void,
  ) {
    this.close = store.subscribe(({ document, entries, origin }) => {
      if (document !== DOCUMENT) return;
      if (entries.some(({ key }) => key === LEASE_KEY)) this.#leaseChangedMs = performance.now();
      if (origin === 'replica' && entries.some(({ key }) => key !== LEASE_KEY)) onReplicaPost();
    });
  }

  get hasLease(): boolean {
    return this.#readState(LEASE_KEY)?.relayId === this.#relayId;
  }

  /** Returns false if another replica has the lease. Otherwise, check `hasLease` after `CLAIM_DELAY_MS`. */
  claimLease(): boolean {
    const isExpired = performance.now() - this.#leaseChangedMs >= LEASE_TIMEOUT_MS;
    if (this.#readState(LEASE_KEY) && !this.hasLease && !isExpired) return false;
    this.store.write(DOCUMENT, [[LEASE_KEY, { relayId: this.#relayId, spans: [] }]]);
    return true;
  }

  /** Publishes receipts for `postedNotifications` in the same write, so that no replica sees the release before them. */
  releaseLease(postedNotifications: readonly AlarmNotification[]): void {
    const changes = mergeNotifications(postedNotifications).map((notification): TeamChange => {
      const key = getNotificationKey(notification);
      const spans = [...(this.#readState(key)?.spans ?? []), [notification.firstUs, notification.atUs]];
      if (spans.length > MAX_RECEIPT_SPANS) {
        const timesUs = spans.splice(0, 2).flat();
        spans.unshift([Math.min(...timesUs), Math.max(...timesUs)]);
      }
      return [key, { relayId: this.#relayId, spans }];
    });
    this.store.write(DOCUMENT, this.hasLease ? [...changes, [LEASE_KEY, null]] : changes);
  }

  /** Returns those of `notifications` that neither another replica nor an earlier process has posted. */
  selectUnposted(notifications: readonly AlarmNotification[]): AlarmNotification[] {
    const queuedKeys = new Set(notifications.map(getNotificationKey));
    return notifications.filter((notification) => !this.#isPosted(notification, queuedKeys));
  }

  /** Whether any relay has posted the same change of the same alarm rule and signal in the `periodUs` before it. */
  isRepeat(notification: AlarmNotification, periodUs: number): boolean {
    return notification.atUs - this.#getLastPostedUs(notification) < periodUs;
  }

  #isPosted(notification: AlarmNotification, queuedKeys: ReadonlySet<string>): boolean {
    const { kind, alarm, firstUs, atUs, count, isAfterGap } = notification;
    const receipt = this.#readState(getNotificationKey(notification));
    if (!receipt || receipt.relayId === this.#relayId) return false;
    const isCovered = (timeUs: number) =>
      receipt.spans.some(([fromUs, toUs]) => Math.max(fromUs - timeUs, timeUs - toUs) <= ALARM_TIME_TOLERANCE_US);
    if (isCovered(firstUs) && isCovered(atUs)) return true;
    if (count > 1 || kind === 'acknowledgement') return false;
    // The other replica's time for the same change differs if one of the two had a gap, or learned of an edit later.
    const lastPostedUs = this.#getLastPostedUs(notification);
    if (kind !== 'start') return (isAfterGap || kind === 'cancellation') && lastPostedUs >= alarm.startUs;
    if (!isAfterGap || lastPostedUs > atUs) return false;
    const endings = (['end', 'cancellation'] as const).map((endKind) => ({ kind: endKind, alarm }));
    const lastEndUs = Math.max(...endings.map((ending) => this.#getLastPostedUs(ending)));
    if (lastEndUs >= atUs) return true;
    return lastEndUs < lastPostedUs && !endings.some((ending) => queuedKeys.has(getNotificationKey(ending)));
  }

  #getLastPostedUs(notification: Pick<AlarmNotification, 'kind' | 'alarm'>): number {
    return Math.max(...(this.#readState(getNotificationKey(notification))?.spans.flat() ?? []));
  }

  #readState(key: string): WebhookState | undefined {
    return (this.store.read(DOCUMENT).get(key)?.value as WebhookState | null | undefined) ?? undefined;
  }
}
