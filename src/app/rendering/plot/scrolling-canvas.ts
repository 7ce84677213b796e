import type { BucketRange } from '../../../series/buckets';
import type { Span } from '../../../time/span';
import { createElement } from '../../ui/dom';

/** Paints the pixel columns of a range of buckets, starting at canvas column `x`. */
export type ColumnPainter = (context: CanvasRenderingContext2D, x: number, columns: BucketRange) => void;

export interface PlotArea {
  widthPx: number;
  heightPx: number;
  pixelRatio: number;
}

/** How far the canvases scroll by CSS transform before their pixels are shifted back. */
const MAX_SCROLL_PX = 96;
/** The visible width of the tail tile before any scrolling. The newest samples lie slightly left of the right edge. */
const TAIL_OVERLAP_PX = 24;

/** The pixel columns [`from`, `to`). */
interface ColumnRange {
  from: number;
  to: number;
}

/** Returns the smallest range that covers the parts of `ranges` inside [`minColumn`, `maxColumn`), if there are any. */
function getBoundingRange(
  ranges: readonly ColumnRange[],
  minColumn: number,
  maxColumn: number,
): ColumnRange | undefined {
  const bounds = { from: maxColumn, to: minColumn };
  for (const { from, to } of ranges) {
    if (from >= maxColumn || to <= minColumn) continue;
    bounds.from = Math.min(bounds.from, Math.max(from, minColumn));
    bounds.to = Math.max(bounds.to, Math.min(to, maxColumn));
  }
  return bounds.from < bounds.to ? bounds : undefined;
}

class CanvasTile {
  readonly canvas: HTMLCanvasElement;
  readonly context: CanvasRenderingContext2D;
  firstColumn = 0;

  constructor(parent: HTMLElement) {
    this.canvas = createElement('canvas', 'plot-tile', parent);
    this.context = this.canvas.getContext('2d', { alpha: false })!;
  }

  setBounds(leftPx: number, widthPx: number, { heightPx, pixelRatio }: PlotArea): void {
    const toCssLength = (devicePx: number) => `${devicePx / pixelRatio}px`;
    Object.assign(this.canvas, { width: widthPx, height: heightPx });
    Object.assign(this.canvas.style, {
      left: toCssLength(leftPx),
      width: toCssLength(widthPx),
      height: toCssLength(heightPx),
    });
  }
}

/**
 * An image of a time span that scrolls without being repainted. A wide main canvas and a narrow tail canvas to its
 * right move together by whole device pixels. New samples change only the tail, so each frame copies few pixels.
 */
export class ScrollingCanvas {
  private readonly scrollLayer: HTMLElement;
  private readonly mainTile: CanvasTile;
  private readonly tailTile: CanvasTile;
  private area: PlotArea = { widthPx: 0, heightPx: 0, pixelRatio: 1 };
  private bucketUs = 0;
  private transform = '';
  /** Changes from this column on are off screen, and are deferred until they scroll into view. */
  private visibleEndColumn = 0;
  private deferredColumns: ColumnRange | undefined;
  private dirtySpans: Span[] = [];
  private isAllDirty = true;

  constructor(parent: HTMLElement) {
    this.scrollLayer = createElement('div', 'plot-scroll-layer', parent);
    this.mainTile = new CanvasTile(this.scrollLayer);
    this.tailTile = new CanvasTile(this.scrollLayer);
  }

  /** The buckets of both canvases, including those that are off screen. */
  get columns(): BucketRange {
    return { first: this.mainTile.firstColumn, count: this.area.widthPx + MAX_SCROLL_PX, bucketUs: this.bucketUs };
  }

  /** Marks `span` for repainting, or everything if it is omitted. */
  invalidate(span?: Span): void {
    if (span) this.dirtySpans.push(span);
    else this.isAllDirty = true;
  }

  /** Scrolls to a span. Returns true if the canvases were rebased, so that they now represent different columns. */
  scrollTo({ fromUs, toUs }: Span, area: PlotArea): boolean {
    const { widthPx, heightPx, pixelRatio } = area;
    const mainWidthPx = Math.max(1, widthPx - TAIL_OVERLAP_PX);
    const isResized =
      widthPx !== this.area.widthPx || heightPx !== this.area.heightPx || pixelRatio !== this.area.pixelRatio;
    if (isResized) {
      this.area = area;
      this.mainTile.setBounds(0, mainWidthPx, area);
      this.tailTile.setBounds(mainWidthPx, widthPx + MAX_SCROLL_PX - mainWidthPx, area);
    }
    const bucketUs = (toUs - fromUs) / widthPx;
    const firstColumn = Math.round(fromUs / bucketUs);
    const shiftPx = firstColumn - this.mainTile.firstColumn;
    const needsFullRedraw = isResized || bucketUs !== this.bucketUs || Math.abs(shiftPx) >= widthPx;
    const isRebased = needsFullRedraw || shiftPx < 0 || shiftPx > MAX_SCROLL_PX;
    if (needsFullRedraw) this.isAllDirty = true;
    else if (isRebased) this.shiftPixels(shiftPx);
    if (isRebased) {
      this.bucketUs = bucketUs;
      this.mainTile.firstColumn = firstColumn;
      this.tailTile.firstColumn = firstColumn + mainWidthPx;
    }
    this.visibleEndColumn = isRebased ? Number.POSITIVE_INFINITY : firstColumn + widthPx;
    this.stretchTo({ fromUs, toUs });
    return isRebased;
  }

  /** Scales and moves the existing image to match another span, as a preview until there is time to repaint. */
  stretchTo({ fromUs, toUs }: Span): void {
    if (this.bucketUs === 0) return;
    const bucketUs = (toUs - fromUs) / this.area.widthPx;
    const scale = this.bucketUs / bucketUs;
    const leftPx = this.mainTile.firstColumn * scale - Math.round(fromUs / bucketUs);
    const transform = `translateX(${leftPx / this.area.pixelRatio}px) scaleX(${scale})`;
    if (transform !== this.transform) this.scrollLayer.style.transform = transform;
    this.transform = transform;
  }

  /** Shifts the pixels left by `shiftPx` across both canvases, and invalidates the exposed columns. */
  private shiftPixels(shiftPx: number): void {
    const [destination, source] = shiftPx > 0 ? [this.mainTile, this.tailTile] : [this.tailTile, this.mainTile];
    destination.context.drawImage(destination.canvas, -shiftPx, 0);
    destination.context.drawImage(source.canvas, source.firstColumn - destination.firstColumn - shiftPx, 0);
    source.context.drawImage(source.canvas, -shiftPx, 0);
    const { first, count, bucketUs } = this.columns;
    const from = shiftPx > 0 ? first + count : first + shiftPx;
    this.invalidate({ fromUs: from * bucketUs, toUs: (from + Math.abs(shiftPx)) * bucketUs });
  }

  /** Paints the invalidated spans, plus `marginPx` on each side. Returns whether anything was painted. */
  paint(painter: ColumnPainter, marginPx: number): boolean {
    const { bucketUs, visibleEndColumn, isAllDirty } = this;
    const dirtyRanges = this.dirtySpans.map(({ fromUs, toUs }) => ({
      from: Math.floor(fromUs / bucketUs) - marginPx,
      to: Math.ceil(toUs / bucketUs) + marginPx,
    }));
    if (this.deferredColumns) dirtyRanges.push(this.deferredColumns);
    this.deferredColumns = isAllDirty
      ? undefined
      : getBoundingRange(dirtyRanges, visibleEndColumn, Number.POSITIVE_INFINITY);
    this.dirtySpans = [];
    this.isAllDirty = false;
    let hasPainted = false;
    for (const { firstColumn, canvas, context } of [this.mainTile, this.tailTile]) {
      const end = firstColumn + canvas.width;
      const range = isAllDirty
        ? { from: firstColumn, to: end }
        : getBoundingRange(dirtyRanges, firstColumn, Math.min(end, visibleEndColumn));
      if (!range) continue;
      painter(context, range.from - firstColumn, { first: range.from, count: range.to - range.from, bucketUs });
      hasPainted = true;
    }
    return hasPainted;
  }
}
