/** The shapes that tell vehicles and runs apart without colour, as the characters that the legend shows. */
const DOT_SHAPES = ['■', '+', '×', '□', '–', '|'] as const;
export type DotShape = (typeof DOT_SHAPES)[number];

export const getDotShape = (seriesIndex: number): DotShape => DOT_SHAPES[seriesIndex % DOT_SHAPES.length]!;

/** Vertical runs of pixels, relative to the top left corner of a square of `sizePx`. `bottom` is exclusive. */
export interface DotMask {
  sizePx: number;
  runs: { column: number; top: number; bottom: number }[];
}

/** `dotPx` is the size of a filled square. The other shapes are larger, so that their lines can be seen. */
export function createDotMask(shape: DotShape, dotPx: number): DotMask {
  const sizePx = shape === '■' ? dotPx : 2 * dotPx + 1;
  const last = sizePx - 1;
  const runs = Array.from({ length: sizePx }, (_, column) => {
    const hasStem = (shape === '+' || shape === '|') && column === dotPx;
    const isFullColumn = shape === '■' || hasStem || (shape === '□' && column % last === 0);
    if (isFullColumn) return [{ column, top: 0, bottom: sizePx }];
    if (shape === '|') return [];
    const row = { '+': dotPx, '–': dotPx, '×': column, '□': 0 }[shape];
    return Array.from(new Set([row, last - row]), (top) => ({ column, top, bottom: top + 1 }));
  });
  return { sizePx, runs: runs.flat() };
}
