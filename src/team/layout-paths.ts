/**
 * The team's layout is a tree with one entry for each node, so that edits of different fields merge. An entry's key is
 * the node's path as JSON, such as `["pages","overview","name"]`. This file says what each path may hold.
 */
import * as v from 'valibot';
import { parseJson } from '../protocol/record-buffer';
import type { TeamEntry } from '../protocol/team';
import { parsePurgeKey } from './layout-purge';
import { LayoutSchema, NumberSchema } from './layout-schema';

/** The lists of objects that merge field by field, each with the field that identifies an item. */
export const IDENTITY_FIELDS: ReadonlyMap<string, string> = new Map([
  ['pages', 'id'],
  ['panels', 'id'],
  ['alarms', 'id'],
  ['channels', 'name'],
  ['styles', 'pattern'],
]);
/** The lists whose items are identified by their whole value. */
const VALUE_LISTS = ['signals', 'traceSignals', 'figures'];
const OBJECT_FIELDS = ['laps', 'budget', 'settings'];
const MAX_PATH_LENGTH = 8;

/** The properties of valibot's schemas through which a path is followed. */
interface SchemaNode extends v.GenericSchema {
  wrapped?: SchemaNode;
  item?: SchemaNode;
  entries?: Record<string, SchemaNode>;
  options?: readonly unknown[];
}

export interface NodeType {
  /** An `item` is an element of a value list. A `leaf` is replaced as a whole. */
  kind: 'object' | 'list' | 'item' | 'leaf';
  /** The node's field name, or that of its list. */
  field: string;
  /** One for each variant of the parent that has the node. There are none for a field of a later release. */
  schemas: SchemaNode[];
  isRequired: boolean;
}

/** The value of every entry but a leaf's. */
const BranchSchema = v.object({
  /** Orders the items of a list. */
  position: v.optional(NumberSchema),
  item: v.optional(v.unknown()),
  /** Marks a removal, with the checksum of the edits below the node that its author had seen. */
  removed: v.optional(NumberSchema),
});

export type Branch = v.InferOutput<typeof BranchSchema>;

export const ROOT_TYPE: NodeType = { kind: 'object', field: '', schemas: [LayoutSchema], isRequired: true };

/** Returns the object schemas that a node of `type` may match. */
export function getVariants({ schemas }: NodeType): SchemaNode[] {
  return schemas
    .map((schema) => schema.wrapped ?? schema)
    .flatMap((schema) => (schema.options as SchemaNode[] | undefined) ?? schema);
}

export function getChildType(parent: NodeType, segment: string): NodeType {
  const variants = getVariants(parent);
  if (parent.kind === 'list') {
    const kind = IDENTITY_FIELDS.has(parent.field) ? 'object' : 'item';
    return { kind, field: parent.field, schemas: variants.flatMap(({ item }) => item ?? []), isRequired: false };
  }
  const schemas = variants.flatMap(({ entries = {} }) => (Object.hasOwn(entries, segment) ? entries[segment]! : []));
  const isList = IDENTITY_FIELDS.has(segment) || VALUE_LISTS.includes(segment);
  const branchKind = isList ? 'list' : OBJECT_FIELDS.includes(segment) ? 'object' : 'leaf';
  return {
    kind: schemas.length > 0 ? branchKind : 'leaf',
    field: segment,
    schemas,
    isRequired: schemas.some((schema) => schema.type !== 'optional' || (parent === ROOT_TYPE && isList)),
  };
}

/** Returns why `value` matches none of the schemas of `type`. */
export function findValueError({ schemas }: NodeType, value: unknown): string | undefined {
  const results = schemas.map((schema) => v.safeParse(schema, value, { abortEarly: true }));
  return results.some(({ success }) => success) ? undefined : results[0]?.issues?.[0].message;
}

/** Returns why a layout entry is invalid. Fields that this release does not know are valid. */
export function findLayoutEntryError({ key: entryKey, value }: TeamEntry): string | undefined {
  const key = parsePurgeKey(entryKey) ?? entryKey;
  const path = parseJson(key);
  const isPath = v.is(v.array(v.string()), path) && path.length > 0 && path.length <= MAX_PATH_LENGTH;
  if (!isPath || JSON.stringify(path) !== key) return 'the key is not a path';
  let [parent, type] = [ROOT_TYPE, ROOT_TYPE];
  for (const segment of path) {
    if (type.kind === 'leaf' || type.kind === 'item') return `${type.field} has no fields`;
    [parent, type] = [type, getChildType(type, segment)];
  }
  if (key !== entryKey)
    return value === true && type.kind !== 'leaf' && !type.isRequired ? undefined : 'the purge is invalid';
  if (type.kind !== 'leaf') {
    if (!v.is(BranchSchema, value)) return 'the value is not a branch';
    if (value.removed !== undefined && type.isRequired) return `${type.field} is required`;
    return type.kind === 'item' ? findValueError(type, value.item) : undefined;
  }
  if (value === null) return type.isRequired ? `${type.field} is required` : undefined;
  if (parent.field === 'pages' && ['isPrivate', 'isTemporary'].includes(type.field)) return 'the page is not shared';
  const itemKey = parent.field === 'styles' ? path.at(-2)?.replace(/\n\d+$/, '') : path.at(-2);
  if (IDENTITY_FIELDS.get(parent.field) === type.field && value !== itemKey)
    return `${type.field} differs from the key`;
  return findValueError(type, value);
}
