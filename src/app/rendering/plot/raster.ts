import type { MinMaxBuckets } from '../../../series/buckets';
import type { ValueRange } from '../../../series/extremes';
import { parseRgb } from '../../ui/theme';

/** Converts a `#rrggbb` colour to one little-endian pixel of an `ImageData`. */
export function toPixel(colour: string): number {
  const [red, green, blue] = parseRgb(colour);
  return 0xff000000 | (blue << 16) | (green << 8) | red;
}

function blendPixels(background: number, pixel: number, opacity: number): number {
  const alpha = (opacity * 256) | 0;
  const redBlue = (Math.imul(pixel & 0xff00ff, alpha) + Math.imul(background & 0xff00ff, 256 - alpha)) >>> 8;
  const green = (Math.imul(pixel & 0xff00, alpha) + Math.imul(background & 0xff00, 256 - alpha)) >>> 8;
  return 0xff000000 | (redBlue & 0xff00ff) | (green & 0xff00);
}

/** Maps a range of values to the pixel rows from `topPx` to `bottomPx`. */
export interface VerticalScale {
  range: ValueRange;
  topPx: number;
  bottomPx: number;
}

export function valueToRow({ range, topPx, bottomPx }: VerticalScale, value: number): number {
  return bottomPx - ((value - range.min) / (range.max - range.min)) * (bottomPx - topPx);
}

export interface StrokeStyle {
  pixel: number;
  widthPx: number;
  /** Whether the raster's column `x` is between two dashes. Undefined for a solid line. */
  isBetweenDashes?: ((x: number) => boolean) | undefined;
}

/** The line is faint between dashes, and not absent, because a break means a gap in the data. */
export const DASH_GAP_OPACITY = 0.25;
/** A column taller than this many line widths may be a spike, and is drawn in full even between dashes. */
const SPIKE_HEIGHT_WIDTHS = 4;

/**
 * Returns how many buckets a line needs beyond each side of the raster: a wide stroke overlaps neighbouring columns.
 */
export function getOverhangPx({ widthPx }: Pick<StrokeStyle, 'widthPx'>): number {
  return Math.ceil(widthPx);
}

/**
 * A buffer of opaque pixels, written one column at a time. Without a GPU this is several times faster than stroking a
 * canvas path, and its cost barely depends on the line width.
 */
export class Raster {
  width = 0;
  height = 0;
  pixels = new Int32Array(0);
  private bucketTopsPx = new Float32Array(0);
  private bucketBottomsPx = new Float32Array(0);

  reset(width: number, height: number, pixel: number): void {
    if (this.pixels.length < width * height) this.pixels = new Int32Array(width * height);
    this.width = width;
    this.height = height;
    this.pixels.fill(pixel, 0, width * height);
  }

  toImageData(): ImageData {
    return new ImageData(new Uint8ClampedArray(this.pixels.buffer, 0, this.width * this.height * 4), this.width);
  }

  fillRows(topPx: number, rowCount: number, pixel: number): void {
    this.pixels.fill(
      pixel,
      Math.max(0, topPx) * this.width,
      Math.max(0, Math.min(topPx + rowCount, this.height)) * this.width,
    );
  }

  /**
   * Fills the top `rowCount` rows of columns [`fromX`, `toX`) with a pattern that repeats every `period` pixels in both
   * directions. `getPixel` is called for one square only, which is then copied.
   */
  fillPattern(
    fromX: number,
    toX: number,
    rowCount: number,
    period: number,
    getPixel: (x: number, y: number) => number,
  ): void {
    const { pixels, width } = this;
    for (let y = 0; y < Math.min(period, rowCount); y++) {
      const rowOffset = y * width;
      for (let x = fromX; x < Math.min(fromX + period, toX); x++) pixels[rowOffset + x] = getPixel(x, y);
      for (let filledCount = period; fromX + filledCount < toX; filledCount *= 2)
        pixels.copyWithin(
          rowOffset + fromX + filledCount,
          rowOffset + fromX,
          rowOffset + Math.min(fromX + filledCount, toX - filledCount),
        );
    }
    this.repeatRowsDown(fromX, toX, rowCount, period);
  }

  private repeatRowsDown(fromX: number, toX: number, rowCount: number, period: number): void {
    const { pixels, width } = this;
    for (let y = period; y < rowCount; y++)
      pixels.copyWithin(y * width + fromX, (y - period) * width + fromX, (y - period) * width + toX);
  }

  /** Fills column `x` from `fromPx` to `toPx`. Partly covered end pixels are blended. */
  fillColumn(x: number, fromPx: number, toPx: number, pixel: number, opacity = 1): void {
    const { pixels, width } = this;
    const top = Math.max(fromPx, 0);
    const bottom = Math.min(toPx, this.height);
    if (!(top < bottom)) return;
    const firstRow = top | 0;
    const lastRow = (Math.ceil(bottom) | 0) - 1;
    const firstOffset = firstRow * width + x;
    const lastOffset = lastRow * width + x;
    pixels[firstOffset] = blendPixels(pixels[firstOffset]!, pixel, (Math.min(bottom, firstRow + 1) - top) * opacity);
    if (lastOffset === firstOffset) return;
    if (opacity === 1)
      for (let offset = firstOffset + width; offset < lastOffset; offset += width) pixels[offset] = pixel;
    else {
      // The background is mostly one colour, so the last blend result is reused.
      for (let offset = firstOffset + width, background = 0, blended = 0; offset < lastOffset; offset += width) {
        if (pixels[offset] !== background) {
          background = pixels[offset]!;
          blended = blendPixels(background, pixel, opacity);
        }
        pixels[offset] = blended;
      }
    }
    pixels[lastOffset] = blendPixels(pixels[lastOffset]!, pixel, (bottom - lastRow) * opacity);
  }

  /** Draws a line. `buckets` must extend {@link getOverhangPx} columns beyond each side of the raster. */
  drawLine(buckets: MinMaxBuckets, scale: VerticalScale, stroke: StrokeStyle): void {
    const overhangPx = getOverhangPx(stroke);
    const bucketCount = this.width + 2 * overhangPx;
    if (this.bucketTopsPx.length < bucketCount) {
      this.bucketTopsPx = new Float32Array(bucketCount);
      this.bucketBottomsPx = new Float32Array(bucketCount);
    }
    const { bucketTopsPx, bucketBottomsPx } = this;
    const { isIsolated } = buckets;
    const { pixel, widthPx, isBetweenDashes } = stroke;
    const halfWidthPx = widthPx / 2;
    for (let index = 0; index < bucketCount; index++) {
      // A bucket that is empty, or entirely outside the scale, gets a top that is below its bottom.
      bucketTopsPx[index] = Math.max(valueToRow(scale, buckets.max[index]!), scale.topPx - halfWidthPx);
      bucketBottomsPx[index] = Math.min(valueToRow(scale, buckets.min[index]!), scale.bottomPx + halfWidthPx);
    }
    for (let x = 0; x < this.width; x++) {
      const centreIndex = x + overhangPx;
      const hasCentreBucket = bucketTopsPx[centreIndex]! <= bucketBottomsPx[centreIndex]!;
      const top = hasCentreBucket ? bucketTopsPx[centreIndex]! - halfWidthPx : Number.POSITIVE_INFINITY;
      const bottom = hasCentreBucket ? bucketBottomsPx[centreIndex]! + halfWidthPx : Number.POSITIVE_INFINITY;
      const isFaint = isBetweenDashes?.(x) && bottom - top < SPIKE_HEIGHT_WIDTHS * widthPx;
      const columnOpacity = isFaint ? DASH_GAP_OPACITY : 1;
      if (hasCentreBucket) this.fillColumn(x, top, bottom, pixel, columnOpacity);
      for (
        let neighbourIndex = centreIndex - overhangPx;
        neighbourIndex <= centreIndex + overhangPx;
        neighbourIndex++
      ) {
        // An isolated sample is drawn as a dot, twice as wide as the line.
        const dotRadiusPx = isIsolated[neighbourIndex]! * widthPx;
        const opacity =
          (dotRadiusPx > 0 ? 1 : columnOpacity) *
          Math.min(1, halfWidthPx + dotRadiusPx / 2 + 0.5 - Math.abs(neighbourIndex - centreIndex));
        if (opacity <= 0 || !(bucketTopsPx[neighbourIndex]! <= bucketBottomsPx[neighbourIndex]!)) continue;
        const fromPx = bucketTopsPx[neighbourIndex]! - dotRadiusPx;
        const toPx = bucketBottomsPx[neighbourIndex]! + dotRadiusPx;
        if (fromPx < top) this.fillColumn(x, fromPx, Math.min(toPx, top), pixel, opacity);
        if (toPx > bottom) this.fillColumn(x, Math.max(fromPx, bottom), toPx, pixel, opacity);
      }
    }
  }
}
