import { getBoundingSpan, type Span } from '../../../time/span';
import { type CanvasHost, type CanvasSurface, clearSurface } from '../../rendering/canvas/canvas-host';
import { RedrawThrottle } from '../../rendering/canvas/redraw-throttle';
import { renderVehicleMarkers, type VehicleMarker } from '../../rendering/canvas/vehicle-marker';
import { getAxisOffsetPx, paintAxisLabels, toCanvasPoint } from '../../rendering/canvas/xy-axes';
import type { RenderFrame } from '../../rendering/frame-loop';
import { Raster, toPixel } from '../../rendering/plot/raster';
import { forEachPair } from '../../rendering/traces/join-series';
import { getTraceSpan } from '../../rendering/traces/lap-traces';
import { describeOverlayGaps } from '../../rendering/traces/overlays';
import { readFrameValue, readValueAt } from '../../rendering/traces/reading';
import type { Trace } from '../../rendering/traces/traces';
import { describeEmptyPlot } from '../../rendering/traces/unloaded';
import { toVehicleTime } from '../../session/telemetry';
import { createElement, setText } from '../../ui/dom';
import { AxesFitter, type ScatterAxes } from './axes';
import { createDotMask, getDotShape } from './dot-shapes';
import type { ScatterSeries } from './scatter-series';
import type { ScatterSettings } from './settings';

const DOT_SIZE_REM = 0.17;
/** Dots are translucent, so that dense regions look stronger and one vehicle does not hide another. */
const DOT_OPACITY = 0.7;
/** Once a pixel has this many dots of one vehicle, further dots there are skipped. */
const MAX_DOTS_PER_PIXEL = 3;
const CLICK_RADIUS_REM = 1.5;

/** Renders one XY plot. */
export class ScatterRenderer {
  private readonly markerLayer: HTMLElement;
  private readonly message: HTMLElement;
  private readonly rangeNote: HTMLElement;
  /** The number of points, since the last full redraw, that are beyond a fixed range and so are not drawn. */
  private clippedCount = 0;
  private readonly redrawThrottle = new RedrawThrottle();
  private readonly axesFitter = new AxesFitter();
  private readonly raster = new Raster();
  private scene: { surface: CanvasSurface; axes: ScatterAxes; seriesList: readonly ScatterSeries[] } | undefined;
  /** For each series, the session time of its newest dot, and the number of dots drawn at each pixel. */
  private drawStates: { untilUs: number; dotCounts: Uint8Array }[] = [];

  constructor(private readonly canvasHost: CanvasHost) {
    this.markerLayer = createElement('div', '', canvasHost.element);
    this.message = createElement('div', 'plot-message', canvasHost.element);
    this.rangeNote = createElement('div', 'plot-note plot-note-right', canvasHost.element);
  }

  draw(
    frame: RenderFrame,
    traces: readonly Trace[],
    seriesList: readonly ScatterSeries[],
    settings: ScatterSettings,
  ): void {
    const showsLaps = settings.scope === 'laps';
    const span = showsLaps
      ? traces.map((trace) => getTraceSpan(trace, frame.span)).reduce(getBoundingSpan)
      : frame.span;
    const surface = this.canvasHost.getSurface(frame.renderStyle);
    if (!surface) return;
    this.redrawThrottle.defersGestures = traces.some(({ overlay }) => overlay);
    this.redrawThrottle.update(
      showsLaps ? { ...frame, span, isLive: false } : frame,
      traces,
      [surface, seriesList, settings],
      {
        drawAll: (isUserChange) => {
          this.scene = {
            surface,
            seriesList,
            axes: this.axesFitter.fit(surface, seriesList, settings, span, isUserChange),
          };
          this.paintBackground();
          this.paintDots(span, true);
        },
        drawNewSamples: () => this.paintDots(span, false),
      },
    );
    if (!frame.shouldUpdateReadouts) return;
    const markers = seriesList.map((series) => this.createMarker(series, frame));
    renderVehicleMarkers(this.markerLayer, markers, surface);
    const notes = [
      this.clippedCount > 0 && `${this.clippedCount} outside the range`,
      describeOverlayGaps(traces, span),
    ];
    setText(this.rangeNote, notes.filter(Boolean).join(' · '));
    setText(
      this.message,
      this.drawStates.some(({ untilUs }) => untilUs >= span.fromUs) ? '' : describeEmptyPlot(traces, span),
    );
  }

  /** Returns the time of the point nearest to `pointer`, if one is within `CLICK_RADIUS_REM`. */
  findTimeAtPointer(pointer: { clientX: number; clientY: number }, span: Span): number | undefined {
    if (!this.scene) return undefined;
    const { surface, axes, seriesList } = this.scene;
    const target = this.canvasHost.toCanvasPoint(pointer);
    let nearest: { squaredDistancePx: number; atUs?: number } = {
      squaredDistancePx: (CLICK_RADIUS_REM * surface.remPx) ** 2,
    };
    for (const { x, y } of seriesList) {
      forEachPair(x.series, y.series, toVehicleTime(x.vehicle, getTraceSpan(x, span)), (timeUs, xValue, yValue) => {
        const point = toCanvasPoint(axes, xValue, yValue);
        const squaredDistancePx = (point.x - target.x) ** 2 + (point.y - target.y) ** 2;
        if (squaredDistancePx <= nearest.squaredDistancePx)
          nearest = { squaredDistancePx, atUs: timeUs + x.vehicle.clock.offsetUs };
      });
    }
    return nearest.atUs;
  }

  /**
   * If either signal is stale, both are read at the older one's last sample, so that a new value is never paired with a
   * stale one.
   */
  private createMarker({ id, colour, x, y }: ScatterSeries, frame: RenderFrame): VehicleMarker {
    const { axes, seriesList } = this.scene!;
    const latestReadings = [x, y].map((trace) => readFrameValue(trace, frame));
    const ageUs = Math.max(...latestReadings.map((reading) => reading.ageUs));
    const isFresh = latestReadings.every(({ state }) => state === 'fresh');
    const readings = isFresh
      ? latestReadings
      : [x, y].map((trace) => readValueAt(trace, Math.min(frame.readoutUs, frame.nowUs) - ageUs));
    const isInside = [axes.x, axes.y].every(({ range }, index) => {
      const { state, value } = readings[index]!;
      return state === 'fresh' && value >= range.min && value <= range.max;
    });
    return {
      label: seriesList.length > 1 ? id : '',
      colour,
      point: isInside ? toCanvasPoint(axes, readings[0]!.value, readings[1]!.value) : undefined,
      staleAgeUs: isFresh ? undefined : ageUs,
    };
  }

  private paintBackground(): void {
    const { surface, axes, seriesList } = this.scene!;
    const { raster } = this;
    const { x, y } = axes;
    const { palette } = surface.renderStyle;
    clearSurface(surface);
    paintAxisLabels(surface, axes);
    raster.reset(x.lengthPx, y.lengthPx, toPixel(palette.panel));
    const getGridPixel = (value: number) => toPixel(value === 0 ? palette.line : palette.grid);
    for (const { value } of x.ticks)
      raster.fillColumn(Math.round(getAxisOffsetPx(x, value)), 0, y.lengthPx, getGridPixel(value));
    for (const { value } of y.ticks)
      raster.fillRows(y.lengthPx - 1 - Math.round(getAxisOffsetPx(y, value)), 1, getGridPixel(value));
    for (const { value } of axes.hasRings ? x.ticks : []) {
      if (value > 0) this.paintRing(getAxisOffsetPx(x, value) - getAxisOffsetPx(x, 0), getGridPixel(0));
    }
    this.clippedCount = 0;
    const pixelCount = x.lengthPx * y.lengthPx;
    this.drawStates = seriesList.map((_, index) => {
      const previousCounts = this.drawStates[index]?.dotCounts;
      return {
        untilUs: Number.NEGATIVE_INFINITY,
        dotCounts: previousCounts?.length === pixelCount ? previousCounts.fill(0) : new Uint8Array(pixelCount),
      };
    });
  }

  private paintRing(radiusPx: number, pixel: number): void {
    const { raster } = this;
    const [middleX, middleY] = [raster.width / 2, raster.height / 2];
    const getHalfChordPx = (x: number) => Math.sqrt(Math.max(0, radiusPx ** 2 - (x - middleX) ** 2));
    for (let x = Math.max(0, Math.floor(middleX - radiusPx)); x < Math.min(raster.width, middleX + radiusPx); x++) {
      const [low, high] = [
        Math.min(getHalfChordPx(x), getHalfChordPx(x + 1)),
        Math.max(getHalfChordPx(x), getHalfChordPx(x + 1)),
      ];
      raster.fillColumn(x, middleY - high - 0.5, middleY - low + 0.5, pixel);
      raster.fillColumn(x, middleY + low - 0.5, middleY + high + 0.5, pixel);
    }
  }

  /** Draws the dots that are newer than those already drawn. Returns false if one is outside an automatic range. */
  private paintDots(span: Span, isFullRedraw: boolean): boolean {
    const { surface, axes, seriesList } = this.scene!;
    const { raster } = this;
    const { width, height } = raster;
    const dotPx = Math.max(2, Math.round(DOT_SIZE_REM * surface.remPx));
    const dirtyBox = isFullRedraw
      ? { left: 0, top: 0, right: width, bottom: height }
      : { left: width, top: height, right: 0, bottom: 0 };
    let fitsAxes = true;
    for (const [index, { x, y, colour }] of [...seriesList.entries()].reverse()) {
      const drawState = this.drawStates[index]!;
      const { dotCounts } = drawState;
      const { sizePx, runs } = createDotMask(getDotShape(index), dotPx);
      const pixel = toPixel(surface.renderStyle.palette[colour]);
      const { fromUs, toUs } = getTraceSpan(x, span);
      const undrawnSpan = toVehicleTime(x.vehicle, { fromUs: Math.max(fromUs, drawState.untilUs + 1), toUs });
      const newest = { timeUs: Number.NEGATIVE_INFINITY };
      forEachPair(x.series, y.series, undrawnSpan, (timeUs, xValue, yValue) => {
        newest.timeUs = timeUs;
        const column = Math.floor(getAxisOffsetPx(axes.x, xValue) + 0.5);
        const row = height - 1 - Math.floor(getAxisOffsetPx(axes.y, yValue) + 0.5);
        const isXInside = column >= 0 && column < width;
        const isYInside = row >= 0 && row < height;
        if (!isXInside || !isYInside) {
          const isClipped = (isXInside || axes.x.isFixed) && (isYInside || axes.y.isFixed);
          if (isClipped) this.clippedCount++;
          else fitsAxes = false;
          return;
        }
        if (dotCounts[row * width + column]! >= MAX_DOTS_PER_PIXEL) return;
        dotCounts[row * width + column]!++;
        const left = column - (sizePx >> 1);
        const top = row - (sizePx >> 1);
        for (const run of runs) {
          const dotColumn = left + run.column;
          if (dotColumn >= 0 && dotColumn < width)
            raster.fillColumn(dotColumn, top + run.top, top + run.bottom, pixel, DOT_OPACITY);
        }
        dirtyBox.left = Math.min(dirtyBox.left, left);
        dirtyBox.top = Math.min(dirtyBox.top, top);
        dirtyBox.right = Math.max(dirtyBox.right, left + sizePx);
        dirtyBox.bottom = Math.max(dirtyBox.bottom, top + sizePx);
      });
      drawState.untilUs = Math.max(drawState.untilUs, newest.timeUs + x.vehicle.clock.offsetUs);
    }
    const { left, top, right, bottom } = dirtyBox;
    if (left < right)
      surface.context.putImageData(
        raster.toImageData(),
        axes.x.startPx,
        axes.y.startPx,
        left,
        top,
        right - left,
        bottom - top,
      );
    return fitsAxes;
  }
}
