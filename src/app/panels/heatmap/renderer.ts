import { type CanvasHost, type CanvasSurface, clearSurface, formatFont } from '../../rendering/canvas/canvas-host';
import { computeColumnCount } from '../../rendering/canvas/grid';
import type { RenderStyle } from '../../rendering/frame-loop';
import { mixColours, type Palette, parseRgb } from '../../ui/theme';

/** The text and colour of one cell. */
export interface CellStyle {
  shortName: string;
  text: string;
  /** The cell is hatched if this is undefined. */
  colour: string | undefined;
  isWorst: boolean;
}

const CELL_ASPECT_RATIO = 1.45;
const MIN_FONT_REM = 0.62;

/** Returns the approximate relative luminance of `colour`, plus the 0.05 offset that contrast ratios use. */
function getLuminance(colour: string): number {
  const [red, green, blue] = parseRgb(colour).map((channel) => (channel / 255) ** 2.2) as [number, number, number];
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
}

const textColourCache = new Map<string, string>();

/** Returns the palette's text or panel colour, whichever has more contrast against `fill`. */
function getTextColour(fill: string | undefined, { text, panel, muted }: Palette): string {
  if (!fill) return muted;
  const getContrast = (textColour: string) => Math.abs(Math.log(getLuminance(textColour) / getLuminance(fill)));
  const key = fill + panel;
  if (!textColourCache.has(key)) textColourCache.set(key, getContrast(text) > getContrast(panel) ? text : panel);
  return textColourCache.get(key)!;
}

interface CellBox {
  cellStyle: CellStyle;
  x: number;
  y: number;
  width: number;
  height: number;
}

function paintCellBackground(
  { context, remPx, renderStyle: { palette } }: CanvasSurface,
  { cellStyle, x, y, width, height }: CellBox,
): void {
  context.fillStyle = cellStyle.colour ?? palette.panel;
  context.fillRect(x, y, width, height);
  if (cellStyle.colour && !cellStyle.isWorst) return;
  context.save();
  context.beginPath();
  context.rect(x, y, width, height);
  context.clip();
  if (cellStyle.isWorst) {
    const sizePx = Math.min(remPx, height, width);
    Object.assign(context, { strokeStyle: palette.panel, lineWidth: sizePx * 0.46 }).stroke();
    Object.assign(context, { strokeStyle: palette.text, lineWidth: sizePx * 0.3 }).stroke();
  } else {
    for (let offset = -height; offset < width; offset += remPx * 0.45) {
      context.moveTo(x + offset, y + height);
      context.lineTo(x + offset + height, y);
    }
    const strokeStyle = mixColours(palette.panel, palette.stale, 0.45);
    Object.assign(context, { strokeStyle, lineWidth: remPx / 13 }).stroke();
  }
  context.restore();
}

/** Changing the font costs more than drawing text, so all short names are drawn first, and then all values. */
function paintCellText(
  { context, remPx, renderStyle }: CanvasSurface,
  boxes: readonly CellBox[],
  fontPx: number,
  slotHeightPx: number,
): void {
  const shortNameFontPx = Math.max(MIN_FONT_REM * remPx, fontPx * 0.55);
  const showsShortNames = slotHeightPx >= fontPx + shortNameFontPx * 1.5;
  const insetPx = remPx * 0.28;
  Object.assign(context, { font: formatFont(shortNameFontPx), textAlign: 'left', textBaseline: 'middle' });
  for (const { cellStyle, x, y, width } of showsShortNames ? boxes : []) {
    context.fillStyle = getTextColour(cellStyle.colour, renderStyle.palette);
    context.fillText(cellStyle.shortName, x + insetPx, y + insetPx + shortNameFontPx / 2, width - 2 * insetPx);
  }
  Object.assign(context, { font: formatFont(fontPx, 600), textAlign: 'center' });
  for (const { cellStyle, x, y, width, height } of boxes) {
    context.fillStyle = getTextColour(cellStyle.colour, renderStyle.palette);
    context.fillText(
      cellStyle.text,
      x + width / 2,
      y + (height + (showsShortNames ? shortNameFontPx : fontPx * 0.1)) / 2,
      width - insetPx,
    );
  }
}

/** Renders a grid of cells on a canvas, repainting only those that changed. */
export class HeatmapRenderer {
  private grid:
    | {
        surface: CanvasSurface;
        cellCount: number;
        requestedColumnCount: number | undefined;
        columnCount: number;
        rowCount: number;
      }
    | undefined;
  private paintedStyles: readonly CellStyle[] = [];
  /** The largest 90th-percentile text length so far. It determines the font size of every cell. */
  private maxTextLength = 0;

  constructor(private readonly canvasHost: CanvasHost) {}

  draw(cellStyles: readonly CellStyle[], requestedColumnCount: number | undefined, renderStyle: RenderStyle): void {
    const surface = this.canvasHost.getSurface(renderStyle);
    if (!surface) return;
    const cellCount = cellStyles.length;
    if (
      surface !== this.grid?.surface ||
      cellCount !== this.grid.cellCount ||
      requestedColumnCount !== this.grid.requestedColumnCount
    ) {
      const columnCount = Math.min(
        requestedColumnCount ?? computeColumnCount(cellCount, surface.widthPx, surface.heightPx, CELL_ASPECT_RATIO),
        cellCount,
      );
      this.grid = {
        surface,
        cellCount,
        requestedColumnCount,
        columnCount,
        rowCount: Math.ceil(cellCount / columnCount),
      };
      this.paintedStyles = [];
      this.maxTextLength = 0;
      clearSurface(surface);
    }
    // The 90th percentile keeps one outlier from shrinking every cell's font. A longer text is compressed to fit its
    // cell.
    const typicalLength = cellStyles.map(({ text }) => text.length).sort((a, b) => a - b)[Math.floor(cellCount * 0.9)]!;
    if (typicalLength > this.maxTextLength) {
      this.maxTextLength = typicalLength;
      this.paintedStyles = [];
    }
    const { columnCount, rowCount } = this.grid;
    const [slotWidthPx, slotHeightPx] = [surface.widthPx / columnCount, surface.heightPx / rowCount];
    const { remPx } = surface;
    const fontPx = Math.min(slotHeightPx * 0.48, (slotWidthPx * 1.35) / Math.max(this.maxTextLength, 3), remPx * 2.4);
    const hasText = fontPx >= MIN_FONT_REM * remPx;
    const gapPx = Math.min(slotWidthPx, slotHeightPx) > 6 ? Math.max(1, Math.round(remPx / 12)) : 0;
    const changedBoxes: CellBox[] = [];
    for (const [index, cellStyle] of cellStyles.entries()) {
      const previous = this.paintedStyles[index];
      const hasSameBackground =
        previous && previous.colour === cellStyle.colour && previous.isWorst === cellStyle.isWorst;
      if (
        hasSameBackground &&
        (!hasText || (previous.text === cellStyle.text && previous.shortName === cellStyle.shortName))
      )
        continue;
      const [column, row] = [index % columnCount, Math.floor(index / columnCount)];
      const [x, y] = [Math.round(column * slotWidthPx), Math.round(row * slotHeightPx)];
      const width = Math.round((column + 1) * slotWidthPx) - x - gapPx;
      changedBoxes.push({ cellStyle, x, y, width, height: Math.round((row + 1) * slotHeightPx) - y - gapPx });
    }
    for (const box of changedBoxes) paintCellBackground(surface, box);
    if (hasText && changedBoxes.length > 0) paintCellText(surface, changedBoxes, fontPx, slotHeightPx);
    this.paintedStyles = cellStyles;
  }

  /** Returns the index of the cell under `pointer`. It may exceed the last cell's index. */
  getCellIndexAtPointer(pointer: { clientX: number; clientY: number }): number {
    if (!this.grid) return -1;
    const { surface, columnCount, rowCount } = this.grid;
    const { x, y } = this.canvasHost.toCanvasPoint(pointer);
    return (
      Math.floor((y / surface.heightPx) * rowCount) * columnCount + Math.floor((x / surface.widthPx) * columnCount)
    );
  }
}
