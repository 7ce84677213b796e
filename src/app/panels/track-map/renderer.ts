import type { GeoPosition } from '../../../analysis/definitions';
import type { PlanePoint } from '../../../analysis/laps/projection';
import { createEmptyRange, type ValueRange } from '../../../series/extremes';
import { getValueAt } from '../../../series/sample-interval';
import type { Span } from '../../../time/span';
import { MINUTE_US, SECOND_US } from '../../../time/units';
import { type CanvasHost, type CanvasSurface, clearSurface } from '../../rendering/canvas/canvas-host';
import { getLineColourScale, getScaleColour } from '../../rendering/canvas/colour-scale';
import { RedrawThrottle } from '../../rendering/canvas/redraw-throttle';
import { type PixelBox, renderVehicleMarkers, type VehicleMarker } from '../../rendering/canvas/vehicle-marker';
import type { RenderFrame } from '../../rendering/frame-loop';
import { AutoRange, toDrawableRange } from '../../rendering/plot/scale';
import { getTraceExtremes } from '../../rendering/plot/trace-extremes';
import { readFrameValue } from '../../rendering/traces/reading';
import type { Trace } from '../../rendering/traces/traces';
import { describeEmptyPlot } from '../../rendering/traces/unloaded';
import { createElement, setText } from '../../ui/dom';
import { mixColours } from '../../ui/theme';
import { findFixIndex, type GpsFix, readFixSegments } from './fixes';
import { paintGaps } from './gaps';
import type { MapVehicle } from './map-vehicles';
import { paintPolyline, paintScaleBar } from './paint';
import { readRecentFixes } from './run-markers';
import type { MapSettings } from './settings';
import { getTimeLossColour, getTimeLossKey } from './time-loss';
import { fitViewport, type MapViewport } from './viewport';

/**
 * The grey road is drawn from the fixes up to this long before and after the view's end. That covers a lap of any
 * circuit.
 */
const ROAD_MARGIN_US = 10 * MINUTE_US;
/** New fixes are validated together with those of this preceding period. */
const RECENT_FIXES_US = 10 * SECOND_US;
const ROAD_WIDTH_REM = 0.85;
const COLOURED_TRAIL_WIDTH_REM = 0.42;
const PLAIN_TRAIL_WIDTH_REM = 0.16;
const CLICK_RADIUS_REM = 2.5;

interface VehicleRoute {
  vehicle: MapVehicle;
  fixes: GpsFix[];
}

const sliceFixes = (fixes: readonly GpsFix[], { fromUs, toUs }: Span) =>
  fixes.slice(findFixIndex(fixes, fromUs - 1) + 1, findFixIndex(fixes, toUs) + 1);

/** Renders one track map. */
export class MapRenderer {
  /** The values at the ends of the colour scale. */
  range: ValueRange | undefined;
  /** The extremes in view of the signal that colours the trail. */
  extremes = createEmptyRange();
  /** Undefined while there is no fix to show. It is replaced whenever the map moves or is resized. */
  viewport: MapViewport | undefined;
  private readonly markerLayer: HTMLElement;
  private readonly message: HTMLElement;
  private readonly redrawThrottle = new RedrawThrottle();
  private autoRangeCache = { key: '', range: new AutoRange() };
  private showsTimeLoss = false;
  private routes: VehicleRoute[] = [];
  private gapLabelBoxes: PixelBox[] = [];

  constructor(private readonly canvasHost: CanvasHost) {
    this.markerLayer = createElement('div', '', canvasHost.element);
    this.message = createElement('div', 'plot-message', canvasHost.element);
  }

  draw(
    frame: RenderFrame,
    traces: readonly Trace[],
    vehicles: readonly MapVehicle[],
    settings: MapSettings,
    runs: readonly MapVehicle[] = [],
  ): void {
    const surface = this.canvasHost.getSurface(frame.renderStyle);
    if (!surface) return;
    this.showsTimeLoss = settings.showsTimeLoss ?? false;
    const delta = this.showsTimeLoss ? vehicles[0]?.colourBy : undefined;
    this.redrawThrottle.defersGestures = runs.length > 0;
    this.redrawThrottle.update(frame, traces, [surface, vehicles, settings, delta && getTimeLossKey(delta, frame)], {
      drawAll: (isUserChange) => this.paintAll(surface, frame.span, vehicles, settings, isUserChange),
      drawNewSamples: () => this.paintNewFixes(surface, frame.span),
    });
    if (!frame.shouldUpdateReadouts) return;
    const runRoutes = runs.map((vehicle) => ({ vehicle, fixes: readRecentFixes(vehicle, frame) }));
    const markers = [...this.routes, ...runRoutes].map((route) => this.createMarker(route, frame));
    renderVehicleMarkers(this.markerLayer, markers, surface, this.gapLabelBoxes);
    const hasData = this.routes.some(
      ({ fixes }) => (fixes[findFixIndex(fixes, frame.span.toUs)]?.atUs ?? 0) >= frame.span.fromUs,
    );
    const isReceiving = vehicles.some(({ latitude }) => readFrameValue(latitude, frame).state === 'fresh');
    setText(this.message, hasData ? '' : isReceiving ? 'No GPS fix' : describeEmptyPlot(traces, frame.span));
  }

  /** Returns the geographic position under `pointer`. The inverse is `viewport.toPoint`. */
  getPositionAtPointer(pointer: { clientX: number; clientY: number }): GeoPosition | undefined {
    return this.viewport?.toPosition(this.canvasHost.toCanvasPoint(pointer));
  }

  /**
   * Returns when a vehicle was at the position under `pointer`. Of several passes it takes the latest in `span`, which
   * is drawn on top.
   */
  findTimeAtPointer(pointer: { clientX: number; clientY: number }, span: Span): number | undefined {
    const { viewport } = this;
    if (!viewport) return undefined;
    const { remPx } = viewport.size;
    const target = this.canvasHost.toCanvasPoint(pointer);
    const getDistancePx = ({ x, y }: PlanePoint) => Math.hypot(x - target.x, y - target.y);
    for (const { fixes } of this.routes) {
      const visibleFixes = sliceFixes(fixes, span);
      const distances = visibleFixes.map((fix) => getDistancePx(viewport.toPoint(fix)));
      const minDistancePx = distances.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
      if (minDistancePx > CLICK_RADIUS_REM * remPx) continue;
      let index = distances.findLastIndex((px) => px <= minDistancePx + COLOURED_TRAIL_WIDTH_REM * remPx);
      while (index > 0 && distances[index - 1]! < distances[index]!) index--;
      return visibleFixes[index]!.atUs;
    }
    return undefined;
  }

  private createMarker({ vehicle, fixes }: VehicleRoute, frame: RenderFrame): VehicleMarker {
    const fix = fixes[findFixIndex(fixes, frame.readoutUs)];
    const point = fix && this.viewport?.toPoint(fix);
    const ageUs = Math.min(frame.readoutUs, frame.nowUs) - (fix?.atUs ?? 0);
    // A receiver that has lost its fix may keep sending zeros, so the last valid fix must be recent too.
    const isFresh = [vehicle.latitude, vehicle.longitude]
      .map((trace) => readFrameValue(trace, frame))
      .every((reading) => reading.state === 'fresh' && ageUs - reading.ageUs < SECOND_US);
    return {
      label: vehicle.id,
      colour: vehicle.colour,
      point: point && this.viewport!.contains(point) ? point : undefined,
      staleAgeUs: isFresh ? undefined : ageUs,
    };
  }

  private paintAll(
    surface: CanvasSurface,
    span: Span,
    vehicles: readonly MapVehicle[],
    settings: MapSettings,
    isUserChange: boolean,
  ): void {
    const roadSpan = { fromUs: Math.min(span.fromUs, span.toUs - ROAD_MARGIN_US), toUs: span.toUs + ROAD_MARGIN_US };
    const segments = vehicles.map((vehicle) => readFixSegments(vehicle, roadSpan));
    this.routes = vehicles.map((vehicle, index) => ({ vehicle, fixes: ([] as GpsFix[]).concat(...segments[index]!) }));
    this.updateColourRange(vehicles[0]?.colourBy, span, settings, isUserChange);
    const viewport = fitViewport(segments.flat(), span, surface, this.viewport);
    this.viewport = viewport;
    clearSurface(surface);
    if (!viewport) return;
    const { palette } = surface.renderStyle;
    const roadColour = mixColours(palette.grid, palette.line, 0.4);
    for (const { fixes } of this.routes)
      paintPolyline(surface, viewport, fixes, ROAD_WIDTH_REM * surface.remPx, () => roadColour);
    const trails = this.routes.map(({ vehicle, fixes }) => ({ vehicle, fixes: sliceFixes(fixes, span) })).reverse();
    for (const trail of trails) this.paintTrail(surface, trail);
    this.gapLabelBoxes = paintGaps(surface, viewport, trails);
    paintScaleBar(surface, viewport);
  }

  private paintNewFixes(surface: CanvasSurface, span: Span): boolean {
    const { viewport } = this;
    if (!viewport) return false;
    for (const { vehicle, fixes } of this.routes) {
      const lastFix = fixes.at(-1);
      const recentFixes = readFixSegments(vehicle, { fromUs: span.toUs - RECENT_FIXES_US, toUs: span.toUs }).flat();
      const newFixes = recentFixes.filter(({ atUs }) => !lastFix || atUs > lastFix.atUs);
      if (newFixes.length === 0) continue;
      const isVisible = (fix: GpsFix) => viewport.contains(viewport.toPoint(fix));
      if (!lastFix || !newFixes[0]!.isJoined || (isVisible(lastFix) && !newFixes.every(isVisible))) return false;
      fixes.push(...newFixes);
      // A plain trail would paint over the coloured one, so it waits for the next full redraw.
      if (vehicle.colourBy || !(this.range || this.showsTimeLoss))
        this.paintTrail(surface, { vehicle, fixes: [lastFix, ...newFixes] });
    }
    return true;
  }

  private paintTrail(surface: CanvasSurface, { vehicle: { colourBy, colour }, fixes }: VehicleRoute): void {
    const { palette } = surface.renderStyle;
    const getColour = ({ atUs }: GpsFix) => {
      if (!colourBy) return palette[colour];
      if (this.showsTimeLoss) return getTimeLossColour(colourBy, atUs, palette);
      const value = getValueAt(colourBy.series, atUs - colourBy.vehicle.clock.offsetUs);
      return this.range && Number.isFinite(value)
        ? getScaleColour(getLineColourScale(palette), this.range, value)
        : palette.stale;
    };
    paintPolyline(
      surface,
      this.viewport!,
      fixes,
      (colourBy ? COLOURED_TRAIL_WIDTH_REM : PLAIN_TRAIL_WIDTH_REM) * surface.remPx,
      getColour,
    );
  }

  private updateColourRange(trace: Trace | undefined, span: Span, settings: MapSettings, isUserChange: boolean): void {
    this.range = undefined;
    if (!trace) return;
    if (trace.key !== this.autoRangeCache.key) this.autoRangeCache = { key: trace.key, range: new AutoRange() };
    const fixedRange = settings.range ?? trace.style.range;
    const extremes = getTraceExtremes(trace, span);
    this.extremes = extremes;
    this.autoRangeCache.range.update(extremes, performance.now(), isUserChange);
    if (fixedRange || extremes.min <= extremes.max)
      this.range = fixedRange ? toDrawableRange(fixedRange) : this.autoRangeCache.range.range;
  }
}
