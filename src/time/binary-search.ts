/**
 * Binary search: the number of leading indexes below `length` that satisfy `predicate`, which must be true only for a
 * prefix.
 */
export function countIndexesWhile(length: number, predicate: (index: number) => boolean): number {
  // Fast path: nearly all searches end at the newest element.
  if (length === 0 || predicate(length - 1)) return length;
  let low = 0;
  for (let high = length; low < high;) {
    const middle = (low + high) >>> 1;
    if (predicate(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * {@link countIndexesWhile} for an array of objects. Do not pass numbers: sharing this code makes V8 box them, which
 * doubles their size.
 */
export function countWhile<Item extends object>(items: readonly Item[], predicate: (item: Item) => boolean): number {
  return countIndexesWhile(items.length, (index) => predicate(items[index]!));
}
