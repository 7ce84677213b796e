import type { MessageRejection } from '../../protocol/messages';
import type { Span } from '../../time/span';
import { SECOND_US } from '../../time/units';

type RejectionDetails = Omit<MessageRejection, 'count' | 'signals'>;

/** These bound the size of `hello` and of a heartbeat. */
const MAX_SIGNALS_PER_ENTRY = 50;
const MAX_SPANS_PER_SIGNAL = 16;
/** Rejections of one signal that are at most this far apart form one span. */
const MAX_SPAN_GAP_US = 1.5 * SECOND_US;

interface RejectionEntry {
  rejection: MessageRejection;
  lastUs: number;
  spansByName: Map<string, Span[]>;
}

function addRejectionTime({ spansByName }: RejectionEntry, name: string, nowUs: number): void {
  if (!spansByName.has(name) && spansByName.size >= MAX_SIGNALS_PER_ENTRY) return;
  const spans = spansByName.get(name) ?? [];
  const lastSpan = spans.at(-1);
  if (lastSpan && nowUs - lastSpan.toUs <= MAX_SPAN_GAP_US) lastSpan.toUs = nowUs + 1;
  else if (spans.push({ fromUs: nowUs, toUs: nowUs + 1 }) > MAX_SPANS_PER_SIGNAL) spans.shift();
  spansByName.set(name, spans);
}

/**
 * The recently dropped messages, which streams report to their clients. There is one entry for each vehicle and reason,
 * so the caller must pass only registered vehicles.
 */
export class RejectionLog {
  readonly #entries = new Map<string, RejectionEntry>();

  /** `signalNames` are the signals that the message was for, if they are known. */
  recordRejection(details: RejectionDetails, nowUs: number, signalNames: readonly string[] = []): void {
    const key = `${details.reason} ${details.vehicle ?? ''}`;
    const entry = this.#entries.get(key) ?? {
      rejection: { ...details, count: 0 },
      lastUs: nowUs,
      spansByName: new Map(),
    };
    entry.rejection.count++;
    entry.lastUs = nowUs;
    if (details.vehicle !== undefined) for (const name of signalNames) addRejectionTime(entry, name, nowUs);
    this.#entries.set(key, entry);
  }

  evictBefore(timeUs: number): void {
    for (const [key, { lastUs, spansByName }] of this.#entries) {
      if (lastUs < timeUs) this.#entries.delete(key);
      for (const [name, spans] of spansByName) if (spans.at(-1)!.toUs < timeUs) spansByName.delete(name);
    }
  }

  /**
   * Returns the entries of the subscribed vehicles and those without a vehicle, or undefined if there are none. They
   * list the spans that end after `sinceUs`.
   */
  findRejections(
    subscriptions: readonly { vehicle: string }[],
    sinceUs = Number.NEGATIVE_INFINITY,
  ): MessageRejection[] | undefined {
    const rejections: MessageRejection[] = [];
    for (const { rejection, spansByName } of this.#entries.values()) {
      if (rejection.vehicle !== undefined && !subscriptions.some(({ vehicle }) => vehicle === rejection.vehicle))
        continue;
      const signals = [...spansByName]
        .map(([name, spans]) => ({ name, spans: spans.flatMap((span) => (span.toUs > sinceUs ? { ...span } : [])) }))
        .filter(({ spans }) => spans.length > 0);
      rejections.push({ ...rejection, ...(signals.length > 0 && { signals }) });
    }
    return rejections.length > 0 ? rejections : undefined;
  }
}
