import { MS_US, SECOND_US } from '../../time/units';
import type { Timers } from '../timers';
import type { InjectedFault } from '../types';
import type { RequestHandle, Transport, TransportListener } from './transport';

const DRAIN_INTERVAL_US = 20 * MS_US;
const MIN_CHUNK_LENGTH = 256;
const INJECTED_DROP_MESSAGE = 'the connection was dropped by a simulated fault';

interface DataChunk {
  texts: string[];
  bytes: number;
}

interface RequestEntry {
  listener: TransportListener;
  handle: RequestHandle | undefined;
  queue: { bytes: number; deliver(): void }[];
}

/** Wraps a transport to pause reading and to inject faults: dropping, stalling or throttling the connection. */
export class FaultInjectingTransport {
  private readonly requests = new Set<RequestEntry>();
  private activeFault: { fault: InjectedFault; endMonoUs: number } | undefined;
  private isPaused = false;
  /** When the throttled connection will have transmitted all the bytes delivered so far. */
  private busyUntilMonoUs = 0;
  private cancelDrain: (() => void) | undefined;

  constructor(
    private readonly innerTransport: Transport,
    private readonly timers: Timers,
  ) {}

  readonly openRequest: Transport = (request, listener) => {
    const entry: RequestEntry = { listener, handle: undefined, queue: [] };
    const deliverOrEnqueue = (bytes: number, deliver: () => void): void => {
      if (entry.queue.length === 0 && this.tryConsumeBandwidth(bytes)) deliver();
      else this.enqueue(entry, bytes, deliver);
    };
    this.requests.add(entry);
    if (this.getFault()?.kind === 'drop') this.dropRequest(entry);
    else {
      entry.handle = this.innerTransport(request, {
        onHeaders: (status, contentType) => deliverOrEnqueue(0, () => listener.onHeaders(status, contentType)),
        onData: (texts, bytes) => {
          for (const chunk of this.splitChunk({ texts, bytes }, request.url.startsWith('ws'))) {
            // The listener may have closed the request while handling the previous chunk.
            if (this.requests.has(entry))
              deliverOrEnqueue(chunk.bytes, () => listener.onData(chunk.texts, chunk.bytes));
          }
        },
        onEnd: (error) => deliverOrEnqueue(0, () => this.endRequest(entry, error)),
      });
    }
    return { setPaused: (isPaused) => entry.handle?.setPaused(isPaused), close: () => this.closeRequest(entry) };
  };

  getFault(): InjectedFault | undefined {
    if (!this.activeFault) return undefined;
    const durationUs = this.activeFault.endMonoUs - this.timers.getMonotonicUs();
    return durationUs > 0 ? { ...this.activeFault.fault, durationUs } : undefined;
  }

  setFault(fault: InjectedFault | undefined): void {
    this.activeFault = fault && { fault, endMonoUs: this.timers.getMonotonicUs() + fault.durationUs };
    this.busyUntilMonoUs = 0;
    if (fault?.kind === 'drop') for (const entry of this.requests) this.dropRequest(entry);
  }

  setPaused(isPaused: boolean): void {
    this.isPaused = isPaused;
    if (!isPaused) this.drainQueues();
  }

  /**
   * Splits a large read while throttling. Delivered at once, it would be followed by a long pause, which resembles a
   * stall and not a slow connection.
   */
  private splitChunk(data: DataChunk, isFramed: boolean): DataChunk[] {
    const fault = this.getFault();
    if (fault?.kind !== 'throttle') return [data];
    const joinedText = data.texts.join('');
    const chunkLength = Math.max(MIN_CHUNK_LENGTH, Math.ceil((fault.bytesPerSecond * DRAIN_INTERVAL_US) / SECOND_US));
    if (joinedText.length <= chunkLength) return [data];
    const texts = isFramed
      ? data.texts
      : Array.from({ length: Math.ceil(joinedText.length / chunkLength) }, (_, index) =>
          joinedText.slice(index * chunkLength, (index + 1) * chunkLength),
        );
    const extraBytes = data.bytes - joinedText.length;
    return texts.map((text, index) => ({ texts: [text], bytes: text.length + (index === 0 ? extraBytes : 0) }));
  }

  private tryConsumeBandwidth(bytes: number): boolean {
    const fault = this.getFault();
    if (this.isPaused || fault?.kind === 'stall') return false;
    if (fault?.kind !== 'throttle') return true;
    const monoUs = this.timers.getMonotonicUs();
    if (this.busyUntilMonoUs > monoUs) return false;
    this.busyUntilMonoUs =
      Math.max(this.busyUntilMonoUs, monoUs - DRAIN_INTERVAL_US) + (bytes / fault.bytesPerSecond) * SECOND_US;
    return true;
  }

  private enqueue(entry: RequestEntry, bytes: number, deliver: () => void): void {
    entry.queue.push({ bytes, deliver });
    entry.handle?.setPaused(true);
    this.cancelDrain ??= this.timers.schedule(DRAIN_INTERVAL_US, () => this.drainQueues());
  }

  private drainQueues(): void {
    this.cancelDrain?.();
    this.cancelDrain = undefined;
    // A request that is served moves to the end of the set, so requests share the throttled bandwidth round-robin.
    for (const entry of this.requests) {
      const next = entry.queue[0];
      if (!next) continue;
      if (!this.tryConsumeBandwidth(next.bytes)) {
        this.cancelDrain ??= this.timers.schedule(DRAIN_INTERVAL_US, () => this.drainQueues());
        return;
      }
      entry.queue.shift();
      this.requests.delete(entry);
      this.requests.add(entry);
      if (entry.queue.length === 0) entry.handle?.setPaused(false);
      next.deliver();
    }
  }

  private dropRequest(entry: RequestEntry): void {
    entry.handle?.close();
    entry.handle = undefined;
    entry.queue = [];
    this.enqueue(entry, 0, () => this.endRequest(entry, INJECTED_DROP_MESSAGE));
  }

  private endRequest(entry: RequestEntry, error: string | undefined): void {
    this.closeRequest(entry);
    entry.listener.onEnd(error);
  }

  private closeRequest(entry: RequestEntry): void {
    this.requests.delete(entry);
    entry.handle?.close();
  }
}
