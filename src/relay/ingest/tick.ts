import * as v from 'valibot';
import { parseJson } from '../../protocol/record-buffer';

export const TICK_TOPIC = 'pitwall/tick';

const integerSchema = v.pipe(v.number(), v.safeInteger());
const TickSchema = v.pipe(
  v.object({
    /** Unique among the ticks of all replicas. */
    id: v.string(),
    /** The `id` of the last tick that the sender had received, if any. */
    anchorId: v.optional(v.string()),
    /** The index of the first sample, counted from the first one that the broker delivered after the anchor. */
    startIndex: integerSchema,
    /** For each sample, the checksum of its topic and payload. */
    checksums: v.array(integerSchema),
    /** For each sample, the wall time of its arrival at the sender. */
    timesUs: v.array(integerSchema),
    /** Set if the samples were delayed: the wall time from which they may have reached the broker. */
    uncertainFromUs: v.optional(integerSchema),
  }),
  v.check(({ checksums, timesUs }) => checksums.length === timesUs.length),
);

/** The timestamps that one replica proposes for consecutive samples that were published without one. */
export type Tick = v.InferOutput<typeof TickSchema>;

export function parseTick(text: string): Tick | undefined {
  const result = v.safeParse(TickSchema, parseJson(text), { abortEarly: true });
  return result.success ? result.output : undefined;
}
