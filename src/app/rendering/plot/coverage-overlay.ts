import type { CoverageKind, CoverageSpan, PatternCoverage } from '../../../coverage/types';
import type { BucketRange } from '../../../series/buckets';
import type { Span } from '../../../time/span';
import { COVERAGE_KINDS, describeLoss, getChartCoverage } from '../../session/trace-coverage';
import { setText } from '../../ui/dom';
import { mixColours, type Palette } from '../../ui/theme';
import type { RenderStyle } from '../frame-loop';
import type { Trace } from '../traces/traces';
import { type Raster, toPixel } from './raster';
import type { ScrollingCanvas } from './scrolling-canvas';

interface CoverageStyle {
  colour: keyof Palette;
  /** The fraction of `colour` that is mixed into the chart's background. */
  tint: number;
  /** Whether a pixel is part of the hatch pattern, which distinguishes coverage kinds without relying on colour. */
  isHatchPixel?: (x: number, y: number, period: number, lineWidthPx: number) => boolean;
}

const COVERAGE_STYLES: Record<CoverageKind, CoverageStyle> = {
  live: { colour: 'good', tint: 0 },
  backfilled: { colour: 'accent', tint: 0 },
  silent: {
    colour: 'stale',
    tint: 0.08,
    isHatchPixel: (x, y, period, lineWidthPx) => x % period <= lineWidthPx && y % period <= lineWidthPx,
  },
  uncertain: { colour: 'warning', tint: 0.07, isHatchPixel: (_x, y, period, lineWidthPx) => y % period < lineWidthPx },
  pending: {
    colour: 'warning',
    tint: 0.07,
    isHatchPixel: (x, y, period, lineWidthPx) => (x + y) % period < lineWidthPx,
  },
  lost: {
    colour: 'alarm',
    tint: 0.1,
    isHatchPixel: (x, y, period, lineWidthPx) =>
      (x + y) % period < lineWidthPx || (period - x + y) % period < lineWidthPx,
  },
};

function getCoveragePixels({ colour, tint }: CoverageStyle, palette: Palette) {
  const mixPixel = (fraction: number) => toPixel(mixColours(palette.panel, palette[colour], fraction));
  return { lane: mixPixel(tint > 0 ? 1 : colour === 'good' ? 0.35 : 0.6), tint: mixPixel(tint), hatch: mixPixel(0.4) };
}

/** Returns the height of the thin coverage lane at the bottom of a chart. */
export function getCoverageLaneHeightPx({ remPx, pixelRatio }: RenderStyle): number {
  return Math.round(remPx * pixelRatio * 0.3);
}

/**
 * Tracks the coverage kind of each pixel column of a scrolling chart, and paints it as a lane and background shading.
 */
export class CoverageOverlay {
  /** For each column, 1 plus the index of its kind in `COVERAGE_KINDS`, or 0 if it has no coverage entry. */
  private ranks = new Uint8Array(0);
  private firstColumn = 0;
  private spans: readonly CoverageSpan[] = [];
  private coverage: readonly PatternCoverage[] | undefined;

  /**
   * Invalidates the columns whose kind changed. `isReset` means that the traces or the canvas's columns have changed.
   */
  update(
    scrollingCanvas: ScrollingCanvas,
    traces: readonly Trace[],
    coverage: readonly PatternCoverage[],
    isReset: boolean,
    hidesPending = false,
  ): void {
    if (!isReset && coverage === this.coverage) return;
    const { first, count, bucketUs } = scrollingCanvas.columns;
    const ranks = new Uint8Array(count);
    this.spans = getChartCoverage(traces, coverage);
    for (const { fromUs, toUs, kind } of this.spans) {
      if (hidesPending && kind === 'pending') continue;
      const rank = COVERAGE_KINDS.indexOf(kind) + 1;
      const end = Math.min(count, Math.ceil(toUs / bucketUs) - first);
      for (let x = Math.max(0, Math.floor(fromUs / bucketUs) - first); x < end; x++)
        ranks[x] = Math.max(ranks[x]!, rank);
    }
    const hasColumnChanged = (x: number) => x < count && ranks[x] !== this.ranks[x + first - this.firstColumn];
    for (let to = 0; to < count; to++) {
      const from = to;
      while (hasColumnChanged(to)) to++;
      if (from < to) scrollingCanvas.invalidate({ fromUs: (first + from) * bucketUs, toUs: (first + to) * bucketUs });
    }
    this.ranks = ranks;
    this.firstColumn = first;
    this.coverage = coverage;
  }

  /** Writes to `note` how much data is lost in `span`. */
  updateLossNote(note: HTMLElement, span: Span): void {
    setText(note, describeLoss(this.spans, span));
  }

  paint(raster: Raster, { first, count }: BucketRange, renderStyle: RenderStyle): void {
    const { palette, remPx, pixelRatio } = renderStyle;
    const laneTopPx = raster.height - getCoverageLaneHeightPx(renderStyle);
    const period = Math.round(remPx * pixelRatio * 0.6);
    const lineWidthPx = Math.max(1, Math.round(period / 8));
    const ranks = this.ranks.subarray(first - this.firstColumn);
    const { pixels, width, height } = raster;
    for (let from = 0, to = 0; from < count; from = to) {
      while (to < count && ranks[to] === ranks[from]) to++;
      const kind = COVERAGE_KINDS[(ranks[from] ?? 0) - 1];
      if (!kind) continue;
      const { isHatchPixel, tint } = COVERAGE_STYLES[kind];
      const coveragePixels = getCoveragePixels(COVERAGE_STYLES[kind], palette);
      const phase = ((first % period) + period) % period;
      const getPatternPixel = (x: number, y: number) =>
        isHatchPixel?.((phase + x) % period, y, period, lineWidthPx) ? coveragePixels.hatch : coveragePixels.tint;
      if (tint > 0) raster.fillPattern(from, to, laneTopPx, period, getPatternPixel);
      for (let y = laneTopPx; y < height; y++) pixels.fill(coveragePixels.lane, y * width + from, y * width + to);
    }
  }
}
