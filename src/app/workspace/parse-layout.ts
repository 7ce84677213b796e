/** Parses and validates untrusted layouts from storage, files and share links. */

import * as v from 'valibot';
import { parseJson } from '../../protocol/record-buffer';
import { isRecord } from '../../util/equality';
import { isDeeperThan } from '../../util/json-depth';
import { formatLayoutIssue } from './format-issue';
import { resolveOverlaps } from './merge';
import { LAYOUT_VERSION, type Layout, LayoutSchema } from './schema';

export const MAX_LAYOUT_BYTES = 2_000_000;
const MAX_JSON_DEPTH = 32;

/** `message` is a clause that completes a sentence such as "The file can't be opened: …". */
export class LayoutError extends Error {}

export function assertLayoutSize(sizeBytes: number): void {
  if (sizeBytes > MAX_LAYOUT_BYTES) throw new LayoutError(`it is larger than ${MAX_LAYOUT_BYTES / 1e6} MB`);
}

export function parseLayoutJson(text: string): unknown {
  assertLayoutSize(text.length);
  const json = parseJson(text);
  if (json === undefined) throw new LayoutError('it is not valid JSON');
  if (isDeeperThan(MAX_JSON_DEPTH, json)) throw new LayoutError(`it is nested more than ${MAX_JSON_DEPTH} deep`);
  return json;
}

/**
 * Validation strips unknown fields, which a later release may have added. This copies them from `input` back into
 * `validated`.
 */
function restoreUnknownFields<T>(input: unknown, validated: T): T {
  if (Array.isArray(input) && Array.isArray(validated))
    return validated.map((item, index) => restoreUnknownFields(input[index], item)) as T;
  if (!isRecord(input) || !isRecord(validated)) return validated;
  const knownEntries = Object.entries(validated).map(([key, value]) => [key, restoreUnknownFields(input[key], value)]);
  return Object.fromEntries([...Object.entries(input).filter(([key]) => key !== '__proto__'), ...knownEntries]);
}

/** Appends a number to each duplicate id, deterministically, so every tab gets the same ids. */
function deduplicateIds(layout: Layout): Layout {
  const usedIds = new Set<string>();
  const withUniqueId = <T extends { id: string }>(item: T, type: string): T => {
    let { id } = item;
    for (let suffix = usedIds.size; usedIds.has(type + id); suffix++) id = `${item.id.slice(0, 200)}~${suffix}`;
    usedIds.add(type + id);
    return { ...item, id };
  };
  const pages = layout.pages.map((page) => ({
    ...withUniqueId(page, 'page '),
    panels: page.panels.map((panel) => withUniqueId(panel, 'panel ')),
  }));
  return { ...layout, pages };
}

export function validateLayout(json: unknown): Layout {
  const parsed = v.safeParse(LayoutSchema, json, { abortEarly: true });
  if (!parsed.success) throw new LayoutError(formatLayoutIssue(parsed.issues[0]));
  return parsed.output;
}

export function parseLayout(json: unknown): Layout {
  if (!isRecord(json) || typeof json.version !== 'number') throw new LayoutError('it is not a Pitwall layout');
  if (json.version > LAYOUT_VERSION) {
    throw new LayoutError(
      `it is from a newer Pitwall (layout version ${json.version}, and this one reads up to ${LAYOUT_VERSION})`,
    );
  }
  const layout = deduplicateIds(restoreUnknownFields(json, validateLayout(json)));
  const resolved = { ...layout, pages: layout.pages.map(({ isTemporary: _, ...page }) => resolveOverlaps(page)) };
  // Resolving overlaps may have pushed a panel beyond the maximum `y`.
  validateLayout(resolved);
  return resolved;
}
