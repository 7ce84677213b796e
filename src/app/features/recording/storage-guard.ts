import type { NotificationStore, UserNotification } from '../../notifications/notification-store';
import { formatBytes, formatDateTime } from '../../ui/format';
import {
  estimateBudgetBytes,
  evictOldest,
  getTotalBytes,
  MAX_BUDGET_BYTES,
  readInventory,
  updateTotals,
} from './budget';
import { type Database, runTransaction, type WriteTransaction } from './database';
import { fromStoredRecording } from './stored-rows';
import { getRecordingTitle, type Recording } from './types';

const NOTIFICATION_ID = 'recording-budget';
/** The warning appears once the recordings that are not the demo's take this fraction of the budget. */
const WARNING_FRACTION = 0.8;
/** How long the warning is shown before a real recording is evicted. */
const EVICTION_DELAY_MS = 60_000;
/** An eviction goes down to this fraction of the budget, so that not every write needs one. */
const EVICTION_TARGET_FRACTION = 0.98;
/** After a quota error, the budget is the pinned data plus this fraction of the unpinned data. */
const SHRINK_FACTOR = 0.75;
/** A browser reclaims deleted data with a delay, so quota errors for this long after an eviction do not cause another. */
const RECLAIM_DELAY_MS = 30_000;
/** The budget never leaves less than this for unpinned data. Below it, something else is filling the storage. */
const MIN_UNPINNED_BYTES = 1e6;

/** Keeps the recordings within their budget. It evicts demo recordings first, and a real one only after a warning. */
export class StorageGuard {
  private estimatedBytes: number | undefined;
  /** The limit that quota errors have shown, where the browser's estimate is missing or too high. */
  private learnedLimitBytes = Number.POSITIVE_INFINITY;
  private hasQuotaError = false;
  private wasNearLimit = false;
  private warnedAtMs: number | undefined;
  private shrunkAtMs = Number.NEGATIVE_INFINITY;

  /** `action` is offered with the warning. */
  constructor(
    private readonly notifications: NotificationStore,
    private readonly action: UserNotification['action'],
    private readonly nowMs: () => number,
    private readonly estimateBudget = estimateBudgetBytes,
  ) {}

  get budgetBytes(): number {
    return Math.min(this.estimatedBytes ?? MAX_BUDGET_BYTES, this.learnedLimitBytes);
  }

  /** Call this with the error of each write, or with none if it succeeded. */
  recordWriteResult(error?: unknown): void {
    this.hasQuotaError = error instanceof DOMException && error.name === 'QuotaExceededError';
  }

  /** Evicts what exceeds the budget. Throws if the pinned recordings alone exceed it. */
  async enforceBudget(database: Database): Promise<void> {
    this.estimatedBytes ??= await this.estimateBudget();
    const totalBytes = getTotalBytes((await database.getAll('recordings')).map(fromStoredRecording));
    const isNearLimit = totalBytes > this.budgetBytes * WARNING_FRACTION;
    const hasBecomeNearLimit = isNearLimit && !this.wasNearLimit;
    this.wasNearLimit = isNearLimit;
    if (this.hasQuotaError || hasBecomeNearLimit || totalBytes > this.budgetBytes) {
      this.estimatedBytes = await this.estimateBudget();
      await runTransaction(database, (transaction) => this.evict(transaction));
      await runTransaction(database, updateTotals);
    } else if (!isNearLimit) this.withdrawWarning();
  }

  private async evict(transaction: WriteTransaction): Promise<void> {
    const { pinned, demo, real } = await readInventory(transaction);
    const pinnedBytes = getTotalBytes(pinned);
    const unpinnedBytes = getTotalBytes([...demo, ...real]);
    const mustShrink = this.hasQuotaError && this.nowMs() - this.shrunkAtMs >= RECLAIM_DELAY_MS;
    const shrunkBytes = pinnedBytes + Math.max(unpinnedBytes * SHRINK_FACTOR, MIN_UNPINNED_BYTES);
    const limitBytes = mustShrink ? Math.min(this.budgetBytes, shrunkBytes) : this.budgetBytes;
    if (pinnedBytes > limitBytes) throw new Error('kept recordings fill the budget');
    if (real[0] && pinnedBytes + getTotalBytes(real) > limitBytes * WARNING_FRACTION)
      this.showWarning(real[0], limitBytes);

    const mayEvictReal = this.warnedAtMs !== undefined && this.nowMs() - this.warnedAtMs >= EVICTION_DELAY_MS;
    const candidates = mayEvictReal ? [...demo, ...real] : demo;
    if (pinnedBytes + unpinnedBytes <= limitBytes || candidates.length === 0) return;
    if (mustShrink) {
      this.learnedLimitBytes = limitBytes;
      this.shrunkAtMs = this.nowMs();
    }
    await evictOldest(transaction, candidates, pinnedBytes + unpinnedBytes - limitBytes * EVICTION_TARGET_FRACTION);
  }

  private showWarning(oldest: Recording, limitBytes: number): void {
    if (this.warnedAtMs !== undefined) return;
    this.warnedAtMs = this.nowMs();
    const text =
      `Recordings are at or near their limit of ${formatBytes(limitBytes)} in this browser. To make room, the oldest ` +
      `data is deleted, starting with ${getRecordingTitle(oldest)} of ${formatDateTime(oldest.fromUs)}. Keep or save what you need.`;
    this.notifications.show({ id: NOTIFICATION_ID, text, action: this.action });
  }

  private withdrawWarning(): void {
    if (this.warnedAtMs !== undefined) this.notifications.dismiss(NOTIFICATION_ID);
    this.warnedAtMs = undefined;
  }
}
