import { saveFile } from '../../ui/save-file';
import { omitTemporaryPages } from '../../workspace/edits';
import { assertLayoutSize, parseLayout, parseLayoutJson } from '../../workspace/parse-layout';
import type { Layout } from '../../workspace/schema';

export function downloadJson(name: string, text: string): void {
  saveFile(new Blob([text], { type: 'application/json' }), name);
}

export function downloadLayout(layout: Layout): void {
  downloadJson('pitwall-layout.json', `${JSON.stringify(omitTemporaryPages(layout), null, '\t')}\n`);
}

/** An indented file is several times the size of the same JSON without indentation. */
const MAX_INDENT_SIZE_FACTOR = 10;

export async function readLayoutFile(file: Blob): Promise<Layout> {
  assertLayoutSize(file.size / MAX_INDENT_SIZE_FACTOR);
  // JSON strings cannot contain a line break, so this removes only indentation.
  return parseLayout(parseLayoutJson((await file.text()).replace(/\n\s*/g, '')));
}
