/** Indexes the lines of `text` by their content and their count among equal lines. */
function indexLines(text: string): Map<string, string> {
  const counts = new Map<string, number>();
  return new Map(
    (text === '' ? [] : text.split('\n')).map((line) => {
      counts.set(line, (counts.get(line) ?? 0) + 1);
      return [`${counts.get(line)} ${line}`, line];
    }),
  );
}

/**
 * Merges `texts`, which are concurrent edits of `base`. The result has every line that any of them added or changed, and
 * no line of `base` that any removed. For a single-line field, pass the `separator` that stands between the variants.
 */
export function mergeTexts(texts: readonly string[], base = '', separator = '\n'): string {
  const [baseLines, variants] = [indexLines(base), texts.map(indexLines)];
  const keys: string[] = [];
  for (const lines of variants) {
    let insertIndex = 0;
    for (const key of lines.keys()) {
      const index = keys.indexOf(key);
      if (index === -1) {
        // Lines that an earlier text added at the same position come first.
        while (insertIndex < keys.length && !lines.has(keys[insertIndex]!)) insertIndex++;
        keys.splice(insertIndex++, 0, key);
      } else insertIndex = index + 1;
    }
  }
  return keys
    .filter((key) => !baseLines.has(key) || variants.every((lines) => lines.has(key)))
    .map((key) => key.slice(key.indexOf(' ') + 1))
    .join(separator);
}

/** Stands between concurrent edits of a single-line text. */
export const VARIANT_SEPARATOR = ' / ';
