import type { Span } from '../../../../time/span';
import { clamp } from '../../../../util/clamp';
import type { GestureTarget } from '../../../rendering/plot/gestures';

/** Gestures report whole numbers, so the axis is given to them in this many steps. */
const STEP_COUNT = 1e9;
/** The narrowest range, as a fraction of the axis. */
const MIN_RANGE = 0.01;

interface DistanceViewListener {
  onChange(): void;
  /** `fraction` is of the whole axis. */
  onClick(fraction: number): void;
  onReset(): void;
}

/** The visible range of an overlay's distance axis, in fractions of its length. Chart gestures control it. */
export class DistanceView implements GestureTarget {
  range = { from: 0, to: 1 };
  private hoverFraction: number | undefined;

  constructor(private readonly listener: DistanceViewListener) {}

  /** The pointer's position as a fraction of the whole axis, or NaN if it is elsewhere. */
  get pointerFraction(): number {
    return this.toAxisFraction(this.hoverFraction ?? Number.NaN);
  }

  setState({ hoverFraction }: { hoverFraction: number | undefined }): void {
    this.hoverFraction = hoverFraction;
    this.listener.onChange();
  }

  getSpan(): Span {
    return { fromUs: this.range.from * STEP_COUNT, toUs: this.range.to * STEP_COUNT };
  }

  showSpan({ fromUs, toUs }: Span): void {
    this.setRange(fromUs / STEP_COUNT, (toUs - fromUs) / STEP_COUNT);
  }

  zoom(factor: number, anchorFraction: number): void {
    const length = clamp((this.range.to - this.range.from) * factor, MIN_RANGE, 1);
    this.setRange(this.toAxisFraction(anchorFraction) - anchorFraction * length, length);
  }

  pan(fraction: number): void {
    this.setRange(this.toAxisFraction(fraction), this.range.to - this.range.from);
  }

  pause(): void {
    // A distance axis does not scroll.
  }

  handlePanelClick(step: number): void {
    this.listener.onClick(step / STEP_COUNT);
  }

  goLive(): void {
    this.setRange(0, 1);
    this.listener.onReset();
  }

  private toAxisFraction(visibleFraction: number): number {
    return this.range.from + visibleFraction * (this.range.to - this.range.from);
  }

  private setRange(start: number, length: number): void {
    const clampedLength = clamp(length, MIN_RANGE, 1);
    const from = clamp(start, 0, 1 - clampedLength);
    this.range = { from, to: from + clampedLength };
    this.listener.onChange();
  }
}
