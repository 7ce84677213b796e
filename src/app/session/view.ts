import { createStore, type StoreApi } from 'zustand/vanilla';
import type { Span } from '../../time/span';
import { MINUTE_US, MS_US, SECOND_US } from '../../time/units';
import { clamp } from '../../util/clamp';

export const DEFAULT_WINDOW_US = 60 * SECOND_US;
export const MIN_WINDOW_US = 5 * SECOND_US;
export const MAX_WINDOW_US = 30 * MINUTE_US;
const MIN_ZOOM_US = 10 * MS_US;
export const MAX_ZOOM_US = 24 * 60 * MINUTE_US;
/** The live window scrolls in this many steps per window length, so all charts scroll in the same frame. */
const STEPS_PER_WINDOW = 400;
/** The live edge leads the clock by this much, so a sample with unusually low latency is still inside the window. */
const LIVE_EDGE_LEAD_US = 30 * MS_US;

export interface Marker {
  id: string;
  atUs: number;
  note: string;
  /** The number in the marker's label. `numberMarkers` supplies one if a stored marker has none. */
  number?: number;
}

/** `toUs` is infinite for an event that has not ended. */
export interface Highlight extends Span {
  label: string;
}

/** The time axis and cursors that all panels share. All times are on the shared axis. */
export interface ViewState {
  /** The length of the rolling window. */
  windowUs: number;
  /** The span displayed instead of the rolling window. Undefined while live. */
  pausedSpan: Span | undefined;
  /** The cursor that the user placed. `goLive` clears it. */
  cursorUs: number | undefined;
  referenceUs: number | undefined;
  /**
   * The pointer's position, from 0 at the left edge to 1 at the right. It acts as the cursor while `cursorUs` is
   * undefined.
   */
  hoverFraction: number | undefined;
  markers: readonly Marker[];
  /** The event that the user jumped to, which charts shade. `goLive` clears it. */
  highlight: Highlight | undefined;
}

export interface View extends StoreApi<ViewState> {
  getSpan(): Span;
  /** Returns the placed cursor's time, or else the time under the pointer. */
  getCursorUs(span?: Span): number | undefined;
  setWindow(windowUs: number): void;
  pause(): void;
  goLive(): void;
  /** Pauses and displays `span`, clamped to the zoom limits and the end of the data. */
  showSpan(span: Span): void;
  /** Pauses, places the cursor at `atUs`, and scrolls to it if it is outside the span. */
  placeCursor(atUs: number): void;
  /** Call it when a pointer goes down on a panel. `selectsPanel` is true if that panel was not the active one. */
  handlePanelPress(selectsPanel: boolean): void;
  /** Like `placeCursor`, for a click on a panel. A click that selects another panel to measure moves no cursor. */
  handlePanelClick(atUs: number): void;
  /**
   * Multiplies the span's length by `factor`. A live view stays live; a paused view keeps the time at `anchorFraction`
   * (0 to 1) fixed.
   */
  zoom(factor: number, anchorFraction: number): void;
  /** Pauses and shifts the span by `fraction` of its length. */
  pan(fraction: number): void;
}

export function getScrollStepUs(windowUs: number): number {
  return Math.round(windowUs / STEPS_PER_WINDOW);
}

export function fractionToTimeUs({ fromUs, toUs }: Span, fraction: number): number {
  return Math.round(fromUs + (toUs - fromUs) * fraction);
}

export function timeToFraction({ fromUs, toUs }: Span, atUs: number): number {
  return (atUs - fromUs) / (toUs - fromUs);
}

export function createView(
  windowUs: number,
  getNowUs: () => number,
  getEndUs = (): number | undefined => undefined,
): View {
  const liveState = { pausedSpan: undefined, cursorUs: undefined, referenceUs: undefined, highlight: undefined };
  let isSelectingPanel = false;
  const store = createStore<ViewState>(() => ({ ...liveState, windowUs, hoverFraction: undefined, markers: [] }));
  const getLiveSpan = (): Span => {
    const { windowUs } = store.getState();
    const stepUs = getScrollStepUs(windowUs);
    const toUs = Math.ceil((getNowUs() + LIVE_EDGE_LEAD_US) / stepUs) * stepUs;
    return { fromUs: toUs - windowUs, toUs };
  };
  const view: View = {
    ...store,
    getSpan: () => store.getState().pausedSpan ?? getLiveSpan(),
    getCursorUs(span = view.getSpan()) {
      const { cursorUs, hoverFraction } = store.getState();
      return cursorUs ?? (hoverFraction === undefined ? undefined : fractionToTimeUs(span, hoverFraction));
    },
    setWindow(lengthUs) {
      const windowUs = Math.round(clamp(lengthUs, MIN_WINDOW_US, MAX_WINDOW_US));
      const { pausedSpan } = store.getState();
      store.setState({
        windowUs,
        pausedSpan: pausedSpan && { fromUs: pausedSpan.toUs - windowUs, toUs: pausedSpan.toUs },
      });
    },
    pause: () => store.setState({ pausedSpan: view.getSpan() }),
    goLive: () => store.setState(liveState),
    showSpan({ fromUs, toUs }) {
      const lengthUs = Math.round(clamp(toUs - fromUs, MIN_ZOOM_US, MAX_ZOOM_US));
      const endUs = Math.round(Math.min((fromUs + toUs + lengthUs) / 2, getEndUs() ?? getLiveSpan().toUs));
      store.setState({ pausedSpan: { fromUs: endUs - lengthUs, toUs: endUs } });
    },
    placeCursor(atUs) {
      const span = view.getSpan();
      const fraction = timeToFraction(span, atUs);
      store.setState({ pausedSpan: span, cursorUs: atUs });
      if (fraction < 0 || fraction > 1) view.pan(fraction - 0.5);
    },
    handlePanelPress(selectsPanel) {
      isSelectingPanel = selectsPanel;
    },
    handlePanelClick(atUs) {
      const { cursorUs, referenceUs } = store.getState();
      const hasMeasurement = referenceUs !== undefined && cursorUs !== undefined && cursorUs !== referenceUs;
      if (!(hasMeasurement && isSelectingPanel)) view.placeCursor(atUs);
    },
    zoom(factor, anchorFraction) {
      const { pausedSpan, windowUs } = store.getState();
      if (!pausedSpan) return view.setWindow(windowUs * factor);
      const lengthUs = clamp((pausedSpan.toUs - pausedSpan.fromUs) * factor, MIN_ZOOM_US, MAX_ZOOM_US);
      const fromUs = fractionToTimeUs(pausedSpan, anchorFraction) - lengthUs * anchorFraction;
      view.showSpan({ fromUs, toUs: fromUs + lengthUs });
    },
    pan(fraction) {
      const span = view.getSpan();
      const fromUs = fractionToTimeUs(span, fraction);
      view.showSpan({ fromUs, toUs: fromUs + (span.toUs - span.fromUs) });
    },
  };
  return view;
}
