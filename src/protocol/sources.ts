/** The relay's response to `GET /live/sources`: what it reads, and what it could not use. Mapache has no such endpoint. */
import * as v from 'valibot';
import { MINUTE_US, TIME_UNITS } from '../time/units';

const SourceTimeSchema = v.object({
  /** `iso` is ISO 8601 text. `arrival` means that the messages have no time, so the relay assigns one. */
  unit: v.picklist([...TIME_UNITS, 'iso', 'arrival']),
  /**
   * - `format`: the message states the unit.
   * - `flag`: `--time-unit` sets it.
   * - `inferred`: from the size of the timestamps, and how they advance against arrival time.
   * - `assumed`: there is too little evidence so far, so it may still change.
   */
  basis: v.picklist(['format', 'flag', 'inferred', 'assumed']),
});

const SourceRejectionSchema = v.object({
  /** A fixed code, such as `not_json`. With `skipped_field`, the rest of the message was used. */
  reason: v.string(),
  /** Why the latest example was rejected, as a phrase for display. */
  cause: v.string(),
  /** The start of the latest such message, with control characters escaped. It is untrusted text. */
  example: v.string(),
  count: v.number(),
  ageUs: v.number(),
});

export const SourceStatusSchema = v.object({
  kind: v.picklist(['mqtt', 'stdin', 'serial', 'udp', 'tcp']),
  /** The topic, or the input's address. A name that ends in `#` stands for many topics. */
  name: v.string(),
  vehicle: v.string(),
  /** A `disconnected` input is being reopened. Only standard input can be `ended`. A topic is always `open`. */
  state: v.picklist(['open', 'disconnected', 'ended']),
  /** Why the input is disconnected. */
  error: v.optional(v.string()),
  /** Set for a UDP listener that other machines can reach. */
  isUnauthenticated: v.optional(v.boolean()),
  /** Set if another replica reads this input. */
  isRemote: v.optional(v.boolean()),
  /** Every format seen so far. `number` and `word` are payloads that consist of one value. */
  formats: v.array(
    v.picklist(['mapache', 'number', 'word', 'json', 'csv', 'pairs', 'influx', 'candump', 'slcan', 'can-json']),
  ),
  /** One entry for each unit in use, since ECUs may differ. Empty while the first is being inferred. */
  times: v.array(SourceTimeSchema),
  /** MQTT messages, datagrams or lines, including the rejected ones. */
  messageCount: v.number(),
  sampleCount: v.number(),
  /** Averages over the last few seconds. */
  messageRateHz: v.number(),
  sampleRateHz: v.number(),
  /** The time since the last message. Absent if there has been none. */
  ageUs: v.optional(v.number()),
  /** The CAN ids that no DBC file defines, such as `0x1A3`, in ascending order. A 29-bit id has eight digits. */
  undefinedCanIds: v.array(v.object({ id: v.string(), count: v.number() })),
  /** One entry for each reason. */
  rejections: v.array(SourceRejectionSchema),
});

export type SourceTime = v.InferOutput<typeof SourceTimeSchema>;
export type SourceStatus = v.InferOutput<typeof SourceStatusSchema>;
export type SourceFormat = SourceStatus['formats'][number];

/** A topic on the embedded broker that receives messages, and that no `--topic` matches. */
const UnreadTopicSchema = v.object({
  topic: v.string(),
  /** The arguments of `pitwall serve` that would read it, quoted for a shell, such as `--topic 'fsae/#'`. */
  flag: v.string(),
  messageCount: v.number(),
  ageUs: v.number(),
});

export const SourcesReportSchema = v.object({
  /** Whether the relay has ingested any sample since it started. */
  hasSamples: v.boolean(),
  broker: v.object({
    isEmbedded: v.boolean(),
    isConnected: v.boolean(),
    /** The embedded broker's port. */
    port: v.optional(v.number()),
    /** Set if the embedded broker requires a password. */
    user: v.optional(v.string()),
    /** The templates of the topics that are read, starting with `query/live/{vehicle}/#`. */
    topics: v.array(v.string()),
  }),
  /** The base names of the `--dbc` files. */
  dbcFiles: v.array(v.string()),
  /** The inputs, and then the topics that have had a message recently. */
  sources: v.array(SourceStatusSchema),
  unreadTopics: v.array(UnreadTopicSchema),
});

/** The kinds of problem, most serious first. */
const SOURCE_PROBLEMS = ['disconnected', 'no_dbc', 'rejected', 'unread', 'undefined_ids', 'skipped'] as const;

/** The response to `GET /live/sources/problems`, which is small enough for every page to poll. */
export const SourceProblemsSchema = v.object({ problems: v.array(v.picklist(SOURCE_PROBLEMS)) });

export type UnreadTopic = v.InferOutput<typeof UnreadTopicSchema>;
export type SourcesReport = v.InferOutput<typeof SourcesReportSchema>;
export type SourceProblem = (typeof SOURCE_PROBLEMS)[number];

/** With these reasons, no sample of a signal is lost: a retained sample is a copy, and the others never were signals. */
export const MINOR_REJECTION_REASONS: ReadonlySet<string> = new Set(['stale_retained', 'skipped_field', 'bad_frame']);

const PROBLEM_TIMEOUT_US = 5 * MINUTE_US;

/** Returns the kinds of problem that `report` shows within the last `PROBLEM_TIMEOUT_US`, most serious first. */
export function findSourceProblems({ sources, unreadTopics, dbcFiles }: SourcesReport): SourceProblem[] {
  const isRecent = ({ ageUs = Number.POSITIVE_INFINITY }: { ageUs?: number | undefined }) => ageUs < PROBLEM_TIMEOUT_US;
  const problems = new Set<SourceProblem>(unreadTopics.some(isRecent) ? ['unread'] : []);
  for (const source of sources) {
    if (source.state === 'disconnected') problems.add('disconnected');
    if (source.undefinedCanIds.length > 0 && isRecent(source))
      problems.add(dbcFiles.length > 0 || source.isRemote ? 'undefined_ids' : 'no_dbc');
    for (const { reason } of source.rejections.filter(isRecent))
      problems.add(MINOR_REJECTION_REASONS.has(reason) ? 'skipped' : 'rejected');
  }
  return SOURCE_PROBLEMS.filter((problem) => problems.has(problem));
}
