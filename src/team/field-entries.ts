/** Documents that have one entry for each field of an item, so that concurrent edits of different fields all apply. */
import * as v from 'valibot';
import type { TeamEntry } from '../protocol/team';

export const formatFieldKey = (field: string, id: string): string => `${field} ${id}`;

export function parseFieldKey(key: string): { field: string; id: string } {
  const [field = ''] = key.split(' ', 1);
  return { field, id: key.slice(field.length + 1) };
}

/** Accepts tombstones, and values that match the schema of the key's field. */
export function createFieldValidator(schemas: Record<string, v.GenericSchema>) {
  return ({ key, value }: TeamEntry): string | undefined => {
    const { field } = parseFieldKey(key);
    if (!Object.hasOwn(schemas, field)) return 'the field is unknown';
    return v.safeParse(v.nullable(schemas[field]!), value, { abortEarly: true }).issues?.[0].message;
  };
}
