import { countWhile } from '../../time/binary-search';
import type { Span } from '../../time/span';

export const MIN_TIME_US = Number.NEGATIVE_INFINITY;
export const MAX_TIME_US = Number.POSITIVE_INFINITY;

/** Replaces the `items` (in time order) that lie in `span` with `replacements`, and returns the removed items. */
export function replaceWithin<Item extends { atUs: number }>(items: Item[], span: Span, replacements: Item[]): Item[] {
  const startIndex = countWhile(items, (item) => item.atUs < span.fromUs);
  if (startIndex === items.length && replacements.length === 0) return replacements;
  const endIndex = countWhile(items, (item) => item.atUs < span.toUs);
  return items.splice(startIndex, endIndex - startIndex, ...replacements);
}
