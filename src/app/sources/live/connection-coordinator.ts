import * as v from 'valibot';
import type { TransportKind } from '../../../client/types';
import { createId } from '../../../util/random-id';

/**
 * Further live streams use WebSocket, which leaves four of a browser's six HTTP/1 connections for page loads and
 * backfills.
 */
const PREFERRED_SSE_STREAMS = 2;
/** The limit when WebSocket fails too. One connection must stay free for page loads and backfills. */
export const MAX_SSE_STREAMS = 5;
const ANNOUNCE_INTERVAL_MS = 2_000;
/** A tab that closes or crashes sends no message, so its entry expires after this time. */
const TAB_TIMEOUT_MS = 7_000;

const AnnouncementSchema = v.object({ window: v.string(), sinceMs: v.array(v.number()), isNew: v.boolean() });

export interface ConnectionCoordinatorOptions {
  /** Shared by all tabs that use the same server. */
  channel: Pick<BroadcastChannel, 'postMessage' | 'onmessage'>;
  /** A clock that all tabs share. It is used only to order their streams. */
  getWallClockMs(): number;
  /** Whether the browser allows only six connections to the server. Undefined if unknown. */
  isConnectionLimited(): boolean | undefined;
  onPreferredTransport(transport: TransportKind): void;
}

/** Limits the SSE live streams that a browser's tabs open to one server. Older streams have priority. */
export class ConnectionCoordinator {
  private readonly tabId = createId();
  /** This tab's slots, by key. A stream and its replacement share a slot. */
  private readonly slots = new Map<string, { sinceMs: number; streams: Set<() => void> }>();
  private readonly otherTabs = new Map<string, { sinceMs: number[]; expiry: ReturnType<typeof setTimeout> }>();

  constructor(private readonly options: ConnectionCoordinatorOptions) {
    options.channel.onmessage = ({ data }) => v.is(AnnouncementSchema, data) && this.handleAnnouncement(data);
    this.announceSlots(true);
    setInterval(() => this.slots.size > 0 && this.announceSlots(), ANNOUNCE_INTERVAL_MS);
  }

  /**
   * Counts a stream until the returned function is called. Calls `evictStream`, possibly at once, if the stream exceeds
   * the limit.
   */
  acquireSlot(key: string, evictStream: () => void): () => void {
    const slot = this.slots.get(key) ?? { sinceMs: this.options.getWallClockMs(), streams: new Set() };
    this.slots.set(key, slot);
    slot.streams.add(evictStream);
    this.enforceLimits();
    this.announceSlots();
    return () => {
      if (!slot.streams.delete(evictStream) || slot.streams.size > 0) return;
      this.slots.delete(key);
      this.announceSlots();
    };
  }

  private announceSlots(isNew = false): void {
    const sinceMs = [...this.slots.values()].map((slot) => slot.sinceMs);
    this.options.channel.postMessage({ window: this.tabId, sinceMs, isNew });
  }

  private handleAnnouncement({ window: tabId, sinceMs, isNew }: v.InferOutput<typeof AnnouncementSchema>): void {
    clearTimeout(this.otherTabs.get(tabId)?.expiry);
    const expiry = setTimeout(() => this.otherTabs.delete(tabId) && this.enforceLimits(), TAB_TIMEOUT_MS);
    this.otherTabs.set(tabId, { sinceMs, expiry });
    if (isNew && this.slots.size > 0) this.announceSlots();
    this.enforceLimits();
  }

  /** Counts the streams of other tabs that started before `atMs`. Tab ids break ties. */
  private countOlderStreams(atMs: number): number {
    const isBefore = (tabId: string) => (sinceMs: number) => sinceMs < atMs || (sinceMs === atMs && tabId < this.tabId);
    return [...this.otherTabs].flatMap(([tabId, { sinceMs }]) => sinceMs.filter(isBefore(tabId))).length;
  }

  private enforceLimits(): void {
    const { isConnectionLimited, onPreferredTransport } = this.options;
    const isLimited = isConnectionLimited();
    if (isLimited === false) return;
    const slots = [...this.slots.values()];
    // A tab on WebSocket has no slot and stays on WebSocket. Otherwise every such tab would compete for each freed
    // slot.
    if (this.countOlderStreams(slots[0]?.sinceMs ?? Number.POSITIVE_INFINITY) >= PREFERRED_SSE_STREAMS)
      onPreferredTransport('ws');
    else if (slots.length > 0) onPreferredTransport('sse');
    if (!isLimited) return;
    for (const [index, slot] of slots.entries()) {
      if (index + this.countOlderStreams(slot.sinceMs) < MAX_SSE_STREAMS) continue;
      for (const evictStream of slot.streams) evictStream();
    }
  }
}
