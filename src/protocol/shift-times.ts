import { shiftSpan } from '../time/span';
import type { ControlMessage } from './messages';

/** Returns `message` with `deltaUs` added to each of its times. */
export function shiftControlMessage<Message extends ControlMessage>(message: Message, deltaUs: number): Message {
  const original: ControlMessage = message;
  return {
    ...message,
    ...('nowUs' in original && { nowUs: original.nowUs + deltaUs }),
    ...('liveFromUs' in original && { liveFromUs: original.liveFromUs + deltaUs }),
    ...('historyFromUs' in original && { historyFromUs: original.historyFromUs && original.historyFromUs + deltaUs }),
    ...('generatedHistory' in original && {
      generatedHistory: original.generatedHistory && shiftSpan(original.generatedHistory, deltaUs),
    }),
    ...('rejections' in original && {
      rejections: original.rejections?.map((rejection) => ({
        ...rejection,
        signals: rejection.signals?.map(({ name, spans }) => ({
          name,
          spans: spans.map((span) => shiftSpan(span, deltaUs)),
        })),
      })),
    }),
    ...('missing' in original && {
      fromUs: original.fromUs + deltaUs,
      toUs: original.toUs + deltaUs,
      missing: original.missing.map((span) => shiftSpan(span, deltaUs)),
      uncertain: original.uncertain?.map((span) => shiftSpan(span, deltaUs)),
    }),
  };
}

/** Returns a request's `since`, `until` or cursor plus `deltaUs`, within the range that a server accepts. */
export function shiftRequestTime<Time extends number | 'now' | undefined>(time: Time, deltaUs: number): Time | number {
  if (typeof time !== 'number' || deltaUs === 0) return time;
  return Math.max(1, Math.min(time + deltaUs, Number.MAX_SAFE_INTEGER - Math.abs(deltaUs)));
}
