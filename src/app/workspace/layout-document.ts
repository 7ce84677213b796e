import * as v from 'valibot';
import type { DocumentFormat } from '../storage/synced-document';
import { omitTemporaryPages } from './edits';
import { mergeLayouts } from './merge';
import { assertLayoutSize, LayoutError, parseLayout, parseLayoutJson, validateLayout } from './parse-layout';
import type { Layout } from './schema';

/** A saved layout as it is serialized in Web Storage. The keys are part of the format and must not change. */
const StoredLayoutSchema = v.object({ revision: v.number(), writes: v.array(v.string()), layout: v.unknown() });

type StoredLayout = v.InferOutput<typeof StoredLayoutSchema>;

/** Makes a layout a `SyncedDocument`. `parse` and `serialize` throw a `LayoutError`. */
export const LAYOUT_DOCUMENT_FORMAT: DocumentFormat<Layout> = {
  parse(text) {
    const stored = parseLayoutJson(text);
    if (!v.is(StoredLayoutSchema, stored)) throw new LayoutError('it is not a Pitwall layout');
    return { revision: stored.revision, writeIds: stored.writes, content: parseLayout(stored.layout) };
  },
  serialize({ revision, writeIds, content }) {
    const text = JSON.stringify({ revision, writes: writeIds, layout: content } satisfies StoredLayout);
    assertLayoutSize(text.length);
    validateLayout(content);
    return text;
  },
  merge: mergeLayouts,
  omitLocalState: omitTemporaryPages,
};
