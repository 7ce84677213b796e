import { createEmptyRange, type ValueRange } from '../../../../series/extremes';
import {
  type CanvasHost,
  type CanvasSurface,
  clearSurface,
  formatFont,
  positionOverCanvas,
} from '../../../rendering/canvas/canvas-host';
import { getLineDash } from '../../../rendering/canvas/line-dash';
import type { RenderStyle } from '../../../rendering/frame-loop';
import { bindGestures } from '../../../rendering/plot/gestures';
import { DASH_GAP_OPACITY } from '../../../rendering/plot/raster';
import { AutoRange, computeDisplayTicks, computeValueTicks, toDrawableRange } from '../../../rendering/plot/scale';
import { MAIN_OVERLAY_COLOUR } from '../../../rendering/traces/overlays';
import { getTraceColour, type Trace } from '../../../rendering/traces/traces';
import { createElement, setText } from '../../../ui/dom';
import type { Palette, TraceColour } from '../../../ui/theme';
import type { DisplayUnit } from '../../../workspace/display-units';
import { type AlarmMark, paintAlarmMarks } from './alarm-marks';
import type { DistanceView } from './distance-view';
import type { LapComparison } from './lap-comparison';

const FONT_REM = 0.82;
/** The side margins match `.overlay-plot`. */
const MARGIN_REM = { left: 3.4, right: 0.8, bottom: 1.5 };
const LANE_GAP_REM = 0.5;
/** The time difference lane spans at least ± this value, so that hundredths of a second do not fill it. */
const MIN_DELTA_RANGE_S = 0.1;

interface OverlayLane {
  key: string;
  title: string;
  fixedRange?: ValueRange;
  displayUnit?: DisplayUnit;
  /** In drawing order, so the last is on top. The values are evenly spaced from 0 to `lengthM`. */
  lines: { values: readonly number[]; lengthM: number; colour: string; widthRem: number; dashIndex?: number }[];
}

/** The main lap and the extra laps, each compared with the same reference. */
export interface OverlaidLaps {
  main: LapComparison | undefined;
  /** `comparison` is undefined if the lap's samples are not loaded. */
  extras: { comparison: LapComparison | undefined; colour: TraceColour; dashIndex: number; label: string }[];
  alarms: (AlarmMark & { colour: keyof Palette })[];
  /** The reference alone. */
  referenceLap: LapComparison | undefined;
  /** The length of the distance axis. */
  lengthM: number;
}

/** Renders laps and their reference against distance: one lane for each signal, and one for the time difference. */
export class LapOverlayRenderer {
  private readonly cursor: HTMLElement;
  private readonly message: HTMLElement;
  private readonly autoRanges = new Map<string, AutoRange>();
  private paintedInputs: {
    surface?: CanvasSurface;
    laps?: OverlaidLaps;
    traces?: readonly Trace[];
    range?: DistanceView['range'];
  } = {};

  constructor(private readonly canvasHost: CanvasHost) {
    this.cursor = createElement('div', 'overlay-cursor', canvasHost.element);
    this.message = createElement('div', 'plot-message', canvasHost.element);
  }

  bindView(view: DistanceView): void {
    const plot = createElement('div', 'overlay-plot', this.canvasHost.element);
    const selection = createElement('div', 'overlay-selection', plot);
    bindGestures(plot, view, (from, to) =>
      Object.assign(selection.style, { left: `${100 * from}%`, width: `${100 * (to - from)}%` }),
    );
  }

  draw(
    renderStyle: RenderStyle,
    laps: OverlaidLaps,
    range: DistanceView['range'],
    traces: readonly Trace[],
    cursorM: number,
    message: string,
  ): void {
    const surface = this.canvasHost.getSurface(renderStyle);
    if (!surface) return;
    const previous = this.paintedInputs;
    this.paintedInputs = { surface, laps, traces, range };
    if (
      surface !== previous.surface ||
      laps !== previous.laps ||
      range !== previous.range ||
      traces !== previous.traces
    ) {
      clearSurface(surface);
      const { main } = laps;
      const isOtherLap = main?.lap.startUs !== previous.laps?.main?.lap.startUs;
      if (main && laps.lengthM > 0)
        this.paint(surface, main, laps.extras, traces, range !== previous.range || (isOtherLap && main.lap.isFinished));
    }
    positionOverCanvas(
      this.cursor,
      cursorM >= this.visibleM.min && cursorM <= this.visibleM.max ? { x: this.distanceToX(cursorM), y: 0 } : undefined,
      surface,
    );
    setText(this.message, message);
  }

  private get visibleM(): ValueRange {
    const { laps, range } = this.paintedInputs;
    return { min: range!.from * laps!.lengthM, max: range!.to * laps!.lengthM };
  }

  private distanceToX(metres: number): number {
    const { widthPx, remPx } = this.paintedInputs.surface!;
    const { min, max } = this.visibleM;
    const fraction = (metres - min) / (max - min);
    return MARGIN_REM.left * remPx + fraction * (widthPx - (MARGIN_REM.left + MARGIN_REM.right) * remPx);
  }

  private paint(
    surface: CanvasSurface,
    { overlay, lengthM, reference }: LapComparison,
    extras: OverlaidLaps['extras'],
    traces: readonly Trace[],
    shrinksImmediately: boolean,
  ): void {
    const { context, remPx, heightPx, renderStyle } = surface;
    const { palette } = renderStyle;
    const createExtraLines = (getValues: (extra: LapComparison) => readonly number[] | undefined) =>
      extras.flatMap(({ comparison, colour, dashIndex }) =>
        comparison
          ? {
              values: getValues(comparison) ?? [],
              lengthM: comparison.lengthM,
              colour: palette[colour],
              widthRem: 0.12,
              dashIndex,
            }
          : [],
      );
    const mainColour = extras.length > 0 ? palette[MAIN_OVERLAY_COLOUR] : undefined;
    const lanes = traces.map(
      (trace, index): OverlayLane => ({
        key: trace.key,
        title: trace.style.label,
        fixedRange: trace.style.range,
        displayUnit: trace.style,
        lines: [
          { values: overlay.signals[index]?.reference ?? [], lengthM, colour: palette.stale, widthRem: 0.085 },
          ...createExtraLines((extra) => extra.overlay.signals[index]?.values),
          {
            values: overlay.signals[index]?.values ?? [],
            lengthM,
            colour: mainColour ?? getTraceColour(trace, palette),
            widthRem: 0.14,
          },
        ],
      }),
    );
    const deltaLine = { values: overlay.deltaS, lengthM, colour: mainColour ?? palette.text, widthRem: 0.14 };
    if (reference)
      lanes.push({
        key: '',
        title: 'Time lost (s)',
        lines: [...createExtraLines((extra) => extra.overlay.deltaS), deltaLine],
      });
    const bottomPx = heightPx - MARGIN_REM.bottom * remPx;

    Object.assign(context, { font: formatFont(remPx * FONT_REM), textAlign: 'center', textBaseline: 'middle' });
    for (const { value } of computeValueTicks(this.visibleM, surface.widthPx / (remPx * 7))) {
      context.fillStyle = palette.grid;
      context.fillRect(Math.round(this.distanceToX(value)), 0, 1, bottomPx);
      context.fillStyle = palette.muted;
      if (this.distanceToX(value) < surface.widthPx - 2 * remPx)
        context.fillText(`${Number(value.toFixed(2))} m`, this.distanceToX(value), bottomPx + remPx * 0.8);
    }
    const laneHeightPx = bottomPx / lanes.length;
    for (const [index, fullLane] of lanes.entries()) {
      const lane = { ...fullLane, lines: fullLane.lines.map((line) => this.clipLine(line)) };
      const box = {
        topPx: index * laneHeightPx + LANE_GAP_REM * remPx,
        heightPx: laneHeightPx - LANE_GAP_REM * remPx * 2,
      };
      context.fillStyle = palette.line;
      context.fillRect(0, Math.round((index + 1) * laneHeightPx), surface.widthPx, 1);
      this.paintLane(surface, lane, box, this.updateLaneRange(lane, shrinksImmediately));
    }
    const marks = this.paintedInputs.laps!.alarms.map((mark) => ({ ...mark, colour: palette[mark.colour] }));
    const toX = (metres: number) => this.distanceToX(metres);
    paintAlarmMarks(surface, marks, toX, [toX(this.visibleM.min), toX(this.visibleM.max)]);
  }

  /** Returns `line` with NaN for the values that are more than one point outside the visible range. */
  private clipLine(line: OverlayLane['lines'][number]): OverlayLane['lines'][number] {
    const { min, max } = this.visibleM;
    if (min <= 0 && max >= line.lengthM) return line;
    const stepM = line.lengthM / (line.values.length - 1);
    const isVisible = (index: number) => (index + 1) * stepM >= min && (index - 1) * stepM <= max;
    return { ...line, values: line.values.map((value, index) => (isVisible(index) ? value : Number.NaN)) };
  }

  private updateLaneRange({ key, fixedRange, lines }: OverlayLane, shrinksImmediately: boolean): ValueRange {
    const extremes = key === '' ? { min: -MIN_DELTA_RANGE_S, max: MIN_DELTA_RANGE_S } : createEmptyRange();
    for (const { values } of lines) {
      for (const value of values) {
        if (!Number.isFinite(value)) continue;
        extremes.min = Math.min(extremes.min, value);
        extremes.max = Math.max(extremes.max, value);
      }
    }
    const autoRange = this.autoRanges.get(key) ?? new AutoRange();
    this.autoRanges.set(key, autoRange);
    autoRange.update(extremes, performance.now(), shrinksImmediately);
    return toDrawableRange(fixedRange ?? autoRange.range);
  }

  private paintLane(
    { context, remPx, renderStyle }: CanvasSurface,
    lane: OverlayLane,
    box: { topPx: number; heightPx: number },
    range: ValueRange,
  ): void {
    const { palette } = renderStyle;
    const [leftPx, rightPx] = [this.distanceToX(this.visibleM.min), this.distanceToX(this.visibleM.max)];
    const valueToY = (value: number) => box.topPx + ((range.max - value) / (range.max - range.min)) * box.heightPx;
    context.textAlign = 'right';
    for (const { value, label } of computeDisplayTicks(lane.displayUnit, range, box.heightPx / (remPx * 2.2))) {
      context.fillStyle = value === 0 && lane.key === '' ? palette.stale : palette.grid;
      context.fillRect(leftPx, Math.round(valueToY(value)), rightPx - leftPx, 1);
      context.fillStyle = palette.muted;
      context.fillText(label, leftPx - remPx * 0.4, valueToY(value));
    }
    context.save();
    context.beginPath();
    context.rect(leftPx, box.topPx - 1, rightPx - leftPx + 1, box.heightPx + 2);
    context.clip();
    for (const { values, lengthM, colour, widthRem, dashIndex = 0 } of lane.lines) {
      const [startPx, endPx] = [this.distanceToX(0), this.distanceToX(lengthM)];
      Object.assign(context, { strokeStyle: colour, lineWidth: Math.max(1, widthRem * remPx), lineJoin: 'bevel' });
      context.beginPath();
      for (const [index, value] of values.entries()) {
        if (!Number.isFinite(value)) continue;
        const x = startPx + (index / (values.length - 1)) * (endPx - startPx);
        context[Number.isFinite(values[index - 1]) ? 'lineTo' : 'moveTo'](x, valueToY(value));
      }
      // The line is faint between dashes, and not absent, because a break means a gap in the data.
      context.setLineDash([]);
      context.globalAlpha = dashIndex === 0 ? 1 : DASH_GAP_OPACITY;
      context.stroke();
      if (dashIndex === 0) continue;
      context.setLineDash(getLineDash({ dashIndex }, remPx));
      context.globalAlpha = 1;
      context.stroke();
    }
    context.restore();
    const rangeNotes = [
      lane.lines.some(({ values }) => values.some((value) => value > range.max)) && 'above the range',
      lane.lines.some(({ values }) => values.some((value) => value < range.min)) && 'below the range',
    ];
    const title = [lane.title, ...rangeNotes].filter(Boolean).join(' · ');
    const titleArguments = [title, leftPx + remPx * 0.4, box.topPx + remPx * 0.55] as const;
    Object.assign(context, {
      textAlign: 'left',
      strokeStyle: palette.panel,
      lineWidth: remPx * 0.3,
      fillStyle: palette.muted,
    });
    context.strokeText(...titleArguments);
    context.fillText(...titleArguments);
  }
}
