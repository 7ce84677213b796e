/**
 * The wire format of team state. A team document is a map of registers, and pages and replicas that have received the
 * same entries, in any order, have the same document. A page exchanges JSON messages with the relay on one WebSocket,
 * which does not count towards the browser's six HTTP connections.
 */
import * as v from 'valibot';

export const TEAM_PATH = '/live/team';
export const TEAM_PROTOCOL_VERSION = 1;
/** The relay adds a `meta` element of this name to the page. Its content names the team, for the page's cache. */
export const TEAM_META_NAME = 'pitwall-team';
export const TEAM_HEARTBEAT_INTERVAL_MS = 2_000;
export const MAX_AUTHOR_LENGTH = 40;
export const MAX_TEAM_MESSAGE_BYTES = 8 * 1024 * 1024;

const TimeSchema = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

/** An entry records this many of its last writers. */
export const MAX_WRITER_COUNT = 16;

const WriterSchema = v.pipe(v.string(), v.nonEmpty(), v.maxLength(32));

const RevisionSchema = v.object({
  /** Greater than the version of the entry that it replaces. Otherwise it is the time of the edit, in ms. */
  version: TimeSchema,
  /** The name that the user chose, which may be empty. It is not authenticated. */
  author: v.pipe(v.string(), v.maxLength(MAX_AUTHOR_LENGTH)),
  /** The time of the edit on the relay's clock. */
  atMs: v.pipe(TimeSchema, v.maxValue(8.64e15)),
  /** JSON data. Null is a tombstone. */
  value: v.nonOptional(v.unknown()),
  /** Identifies the page or the relay. Without it, any higher version replaces the revision. */
  writer: v.optional(WriterSchema),
});

export const TeamEntrySchema = v.object({
  key: v.pipe(v.string(), v.maxLength(2_048)),
  ...RevisionSchema.entries,
  /** The writers whose last write has been seen and replaced, each with that write's version. */
  replaced: v.optional(v.pipe(v.array(v.tuple([WriterSchema, TimeSchema])), v.maxLength(MAX_WRITER_COUNT))),
  /** The concurrent revisions with lower versions. */
  conflicts: v.optional(v.pipe(v.array(RevisionSchema), v.maxLength(MAX_WRITER_COUNT))),
});

export interface TeamRevision<Value = unknown> extends v.InferOutput<typeof RevisionSchema> {
  value: Value | null;
}

export interface TeamEntry<Value = unknown> extends v.InferOutput<typeof TeamEntrySchema> {
  value: Value | null;
  conflicts?: TeamRevision<Value>[] | undefined;
}

export type TeamChange = readonly [key: string, value: unknown];

export const TeamWriteSchema = v.object({
  type: v.literal('write'),
  document: v.pipe(v.string(), v.maxLength(100)),
  entries: v.array(v.unknown()),
});

/** The relay answers each write with a `result`, in order. */
export type TeamClientMessage = v.InferOutput<typeof TeamWriteSchema>;

/** A page ignores a message of a type that it does not know. */
export type TeamServerMessage =
  /** The first message. `writeError` says why this connection may only read. */
  | { type: 'welcome'; nowMs: number; writeError?: string; documents: Record<string, TeamEntry[]> }
  | { type: 'entries'; document: string; entries: TeamEntry[] }
  /** With `retryAfterMs`, nothing was applied. With only `error`, some entries were refused, and a retry cannot help. */
  | { type: 'result'; error?: string; retryAfterMs?: number }
  /** `saveError` says why the relay cannot store team state on its disk. */
  | { type: 'heartbeat'; nowMs: number; saveError?: string }
  /** The last message of a connection that is refused. */
  | { type: 'refusal'; error: string };

/** `GET` lists the earlier versions of the layout, newest first. With `?id=`, it returns that version's layout. */
export const LAYOUT_VERSIONS_PATH = '/live/team/layout-versions';

export interface LayoutVersionSummary {
  id: string;
  /** Who made the last edit that the version includes, and when. */
  author: string;
  atMs: number;
  pageNames: string[];
  alarmCount: number;
}
