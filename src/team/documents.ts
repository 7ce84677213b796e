/** The team's documents, and the validation that the relay and the page both apply to their entries. */
import * as v from 'valibot';
import { type TeamEntry, TeamEntrySchema } from '../protocol/team';
import { WallChangesSchema } from '../protocol/walls';
import { isDeeperThan } from '../util/json-depth';
import type { EvictionRules } from './entry-map';
import { listRevisions } from './entry-merge';
import { createFieldValidator } from './field-entries';
import { findLayoutEntryError } from './layout-paths';
import { listPurgeKeys } from './layout-purge';
import { NumberSchema, TextSchema } from './layout-schema';
import { MAX_MERGED_NOTE_LENGTH, parseMarkerKey } from './marker-entries';
import { RUN_ENTRY_SCHEMAS } from './run-entries';

const MAX_VALUE_DEPTH = 16;

interface DocumentDefinition extends EvictionRules {
  /** Returns why an entry's key or value is invalid. */
  findError(entry: TeamEntry): string | undefined;
  /** The most characters of JSON in one revision of an entry. */
  maxEntryLength: number;
  /** If set, concurrent writes of one key are all retained, for the reader to merge. Otherwise the last one wins. */
  retainsConflicts?: boolean;
  /** If set, only relays read and write the document. */
  isRelayOnly?: boolean;
}

/** Accepts tombstones, and values that match `schema`. Fields that it does not name are retained. */
function createValidator(schema: v.GenericSchema): DocumentDefinition['findError'] {
  return ({ value }) => {
    const issue = v.safeParse(v.nullable(schema), value, { abortEarly: true }).issues?.[0];
    return issue && `${v.getDotPath(issue) ?? 'value'}: ${issue.message}`;
  };
}

const TimeUsSchema = v.pipe(v.number(), v.minValue(-Number.MAX_SAFE_INTEGER), v.maxValue(Number.MAX_SAFE_INTEGER));

const findMarkerError = createValidator(
  v.object({
    id: TextSchema,
    atUs: TimeUsSchema,
    note: v.pipe(v.string(), v.maxLength(MAX_MERGED_NOTE_LENGTH)),
    number: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(1e9))),
  }),
);

/** `timesUs` are in the vehicle time that `offsetUs` identifies: adding it gives times on the shared axis. */
const AcknowledgementSchema = v.object({
  kind: v.literal('acknowledgement'),
  vehicle: v.string(),
  offsetUs: NumberSchema,
  ruleId: v.string(),
  signal: v.string(),
  timesUs: v.pipe(v.array(TimeUsSchema), v.maxLength(16)),
});

export type TeamAcknowledgement = v.InferOutput<typeof AcknowledgementSchema>;

/** The lease on the alarm webhook, or a receipt with the spans of time whose alarms `relayId` has posted. */
const WebhookStateSchema = v.object({
  relayId: TextSchema,
  spans: v.pipe(v.array(v.tuple([TimeUsSchema, TimeUsSchema])), v.maxLength(32)),
});

export type WebhookState = v.InferOutput<typeof WebhookStateSchema>;

/** What "Show this to everyone" offers. */
export const MomentSchema = v.object({
  fromUs: TimeUsSchema,
  toUs: TimeUsSchema,
  cursorUs: v.optional(TimeUsSchema),
  pageId: v.optional(TextSchema),
  vehicle: v.optional(TextSchema),
});

const DEFINITIONS = {
  /** Read it with `readLayout`. */
  layout: { findError: findLayoutEntryError, maxEntryLength: 128 * 1024, retainsConflicts: true, listPurgeKeys },
  /** Read it with `readMarker`. */
  markers: {
    findError: (entry) =>
      findMarkerError(entry) ??
      (entry.value === null || (entry.value as { id: string }).id === parseMarkerKey(entry.key)
        ? undefined
        : 'id differs from the key'),
    maxEntryLength: 4_096,
    maxCount: 4_000,
    retainsConflicts: true,
  },
  acknowledgements: { findError: createValidator(AcknowledgementSchema), maxEntryLength: 2_048, maxCount: 2_000 },
  moments: { findError: createValidator(MomentSchema), maxEntryLength: 2_048, maxCount: 10 },
  /** Pages change these two through HTTP routes. JSON may escape each character of a run's notes. */
  runs: {
    findError: createFieldValidator(RUN_ENTRY_SCHEMAS),
    maxEntryLength: 64 * 1024,
    maxCount: 4_000,
    retainsConflicts: true,
    isRelayOnly: true,
  },
  walls: {
    findError: createFieldValidator(WallChangesSchema.entries),
    maxEntryLength: 4_096,
    maxCount: 2_000,
    isRelayOnly: true,
  },
  /** Its only entry is rewritten after each change to `runs`, so that pages fetch their runs again. */
  'run-revision': { findError: createValidator(v.literal(true)), maxEntryLength: 512, maxCount: 1 },
  webhook: {
    findError: createValidator(WebhookStateSchema),
    maxEntryLength: 4_096,
    maxCount: 2_000,
    isRelayOnly: true,
  },
} satisfies Record<string, DocumentDefinition>;

export type TeamDocumentName = keyof typeof DEFINITIONS;

export const TEAM_DOCUMENTS: Record<TeamDocumentName, DocumentDefinition> = DEFINITIONS;
export const TEAM_DOCUMENT_NAMES = Object.keys(TEAM_DOCUMENTS) as TeamDocumentName[];

export function isTeamDocumentName(name: string): name is TeamDocumentName {
  return Object.hasOwn(TEAM_DOCUMENTS, name);
}

/** Returns the valid entries among `candidates`, and why the first invalid one is invalid. */
export function validateEntries(
  name: TeamDocumentName,
  candidates: readonly unknown[],
): { entries: TeamEntry[]; error: string | undefined } {
  const { findError, maxEntryLength, retainsConflicts } = TEAM_DOCUMENTS[name];
  const findRevisionError = (entry: TeamEntry): string | undefined => {
    if (isDeeperThan(MAX_VALUE_DEPTH, entry.value)) return `it is nested more than ${MAX_VALUE_DEPTH} deep`;
    if (JSON.stringify(entry).length > maxEntryLength) return `it is longer than ${maxEntryLength} characters`;
    return findError(entry);
  };
  const findEntryError = (entry: TeamEntry): string | undefined => {
    const { key, version, writer, replaced = [], conflicts = [] } = entry;
    if (!retainsConflicts && (writer ?? replaced[0] ?? conflicts[0])) return 'the document records no writers';
    if (replaced.some(([, other]) => other >= version) || conflicts.some((other) => other.version > version))
      return 'it records a write that is newer than itself';
    return listRevisions(entry)
      .map((revision) => findRevisionError({ key, ...revision }))
      .find((cause) => cause !== undefined);
  };
  const entries: TeamEntry[] = [];
  let error: string | undefined;
  for (const candidate of candidates) {
    const { success, output, issues } = v.safeParse(TeamEntrySchema, candidate, { abortEarly: true });
    const cause = success ? findEntryError(output) : `${v.getDotPath(issues[0]) ?? 'entry'}: ${issues[0].message}`;
    if (success && cause === undefined) entries.push(output);
    else
      error ??= `an entry of ${name} is invalid (${success ? `${output.key.slice(0, 200)}: ` : ''}${cause?.slice(0, 200)})`;
  }
  return { entries, error };
}
