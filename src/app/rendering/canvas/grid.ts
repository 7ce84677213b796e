/**
 * Returns the number of columns that maximizes the size of `count` boxes of `aspectRatio` (width / height). Full rows
 * are preferred.
 */
export function computeColumnCount(count: number, width: number, height: number, aspectRatio: number): number {
  let best = { columnCount: 1, score: 0 };
  for (let columnCount = 1; columnCount <= count; columnCount++) {
    const size = Math.min(width / columnCount / aspectRatio, height / Math.ceil(count / columnCount));
    const score = size * (count % columnCount === 0 ? 1.3 : 1);
    if (score > best.score) best = { columnCount, score };
  }
  return best.columnCount;
}
