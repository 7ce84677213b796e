import { createStore } from 'zustand/vanilla';
import type { Span } from '../../../time/span';
import { MS_US } from '../../../time/units';
import { clamp } from '../../../util/clamp';
import type { DataSource } from '../../session/data-source';
import type { Session } from '../../session/session';

/**
 * The clock of a source with a fixed range. It plays whenever the view is not paused, so the live view's keys and
 * gestures also work here. While paused, the playhead is the view's right edge.
 */
export abstract class PlaybackSource implements DataSource {
  abstract readonly noun: string;
  readonly isLive = false;
  readonly playback = createStore(() => ({ speed: 1 }));
  span: Span = { fromUs: 0, toUs: 1 };
  /** The log time (`atUs`) and page time (`atMs`) at which playback started. */
  private playbackStart = { atUs: 0, atMs: 0 };
  private overlayEndUs = 0;
  private endTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    protected readonly session: Session,
    readonly name: string,
    private readonly nowMs = () => performance.now(),
  ) {
    session.view.subscribe(({ pausedSpan }, previous) => {
      if (pausedSpan) clearTimeout(this.endTimer);
      else if (previous.pausedSpan) {
        const fromUs = previous.cursorUs ?? previous.pausedSpan.toUs;
        this.playFrom(fromUs < this.axisEndUs ? fromUs : this.span.fromUs);
      }
    });
  }

  abstract refreshCatalogue(vehicleIds: readonly string[]): Promise<void>;

  abstract showFullSpan(): void;

  getAvailableRange(): Span {
    return this.span;
  }

  get axisEndUs(): number {
    return Math.max(this.span.toUs, this.overlayEndUs);
  }

  /** The part of the shared axis that can be played. */
  get axisSpan(): Span {
    return { fromUs: this.span.fromUs, toUs: this.axisEndUs };
  }

  setOverlayEnd(endUs: number): void {
    const { view } = this.session;
    const [previousEndUs, playheadUs] = [this.axisEndUs, this.nowUs()];
    this.overlayEndUs = endUs;
    if (this.axisEndUs === previousEndUs) return;
    const { pausedSpan } = view.getState();
    if (!pausedSpan) this.playFrom(playheadUs);
    else if (pausedSpan.toUs > this.axisEndUs) view.showSpan(pausedSpan);
  }

  nowUs(): number {
    const { atUs, atMs } = this.playbackStart;
    const playedUs = (this.nowMs() - atMs) * MS_US * this.playback.getState().speed;
    const playheadUs = this.session.view.getState().pausedSpan?.toUs ?? atUs + playedUs;
    // The playhead stays above 0, which means that the time is unknown.
    return Math.round(clamp(playheadUs, this.span.fromUs + 1, this.axisEndUs));
  }

  seek(atUs: number): void {
    const { view } = this.session;
    const { pausedSpan, windowUs } = view.getState();
    if (pausedSpan) {
      const lengthUs = pausedSpan.toUs - pausedSpan.fromUs;
      // A view of the whole log cannot scroll, so it shrinks to `windowUs`.
      const visibleUs = lengthUs < this.axisEndUs - this.span.fromUs ? lengthUs : windowUs;
      view.setState({ cursorUs: undefined, pausedSpan: { fromUs: atUs - visibleUs, toUs: atUs } });
    } else this.playFrom(atUs);
  }

  setSpeed(speed: number): void {
    const atUs = this.nowUs();
    this.playback.setState({ speed });
    if (!this.session.view.getState().pausedSpan) this.playFrom(atUs);
  }

  private playFrom(atUs: number): void {
    this.playbackStart = { atUs: clamp(atUs, this.span.fromUs, this.axisEndUs), atMs: this.nowMs() };
    const remainingMs = (this.axisEndUs - this.playbackStart.atUs) / MS_US / this.playback.getState().speed;
    clearTimeout(this.endTimer);
    // A longer delay overflows the timer, which then fires at once.
    this.endTimer = setTimeout(this.session.view.pause, Math.min(Math.ceil(remainingMs) + 1, 2 ** 31 - 1));
  }
}
