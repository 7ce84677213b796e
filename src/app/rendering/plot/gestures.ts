import { clamp } from '../../../util/clamp';
import { fractionToTimeUs, type View } from '../../session/view';

/** A press that moves less than this is a click. */
const CLICK_TOLERANCE_PX = 5;

/** The part of a view that gestures control. */
export interface GestureTarget
  extends Pick<View, 'getSpan' | 'showSpan' | 'zoom' | 'pan' | 'pause' | 'handlePanelClick' | 'goLive'> {
  setState(state: { hoverFraction: number | undefined }): void;
}

/**
 * Binds pointer gestures to an element with a time axis. A click pauses and places the cursor, and a double click
 * returns to live. The wheel or a pinch zooms. A mouse drag selects a span to zoom to; with Shift, or by touch, it
 * pans. `onSelect` receives the ends of the current selection, as fractions of the element's width.
 */
export function bindGestures(
  element: HTMLElement,
  view: GestureTarget,
  onSelect: (fromFraction: number, toFraction: number) => void,
): void {
  const pointerXById = new Map<number, number>();
  let press: { startX: number; startY: number; isPan: boolean; hasMoved: boolean } | undefined;
  const toWidthFraction = (clientX: number) => {
    const { left, width } = element.getBoundingClientRect();
    return clamp((clientX - left) / width, 0, 1);
  };

  element.addEventListener('pointerdown', (event) => {
    if (event.button > 1) return;
    element.setPointerCapture(event.pointerId);
    pointerXById.set(event.pointerId, event.clientX);
    const isPan = event.pointerType === 'touch' || event.shiftKey || event.button === 1;
    press = { startX: event.clientX, startY: event.clientY, isPan, hasMoved: pointerXById.size > 1 };
  });

  element.addEventListener('pointermove', ({ pointerId, pointerType, clientX, clientY }) => {
    if (pointerType !== 'touch') view.setState({ hoverFraction: toWidthFraction(clientX) });
    const lastX = pointerXById.get(pointerId);
    if (!press || lastX === undefined) return;
    // A mostly vertical swipe scrolls the page, and must not pause the view.
    const verticalPx = pointerType === 'touch' ? Math.abs(clientY - press.startY) : 0;
    press.hasMoved ||= Math.abs(clientX - press.startX) > Math.max(CLICK_TOLERANCE_PX, verticalPx);
    if (!press.hasMoved) return;
    pointerXById.set(pointerId, clientX);
    const otherX = [...pointerXById].find(([id]) => id !== pointerId)?.[1];
    if (otherX !== undefined) {
      const getPinchDistance = (x: number) => Math.max(Math.abs(x - otherX), 20);
      view.zoom(getPinchDistance(lastX) / getPinchDistance(clientX), toWidthFraction(otherX));
    } else if (press.isPan) {
      view.pan((lastX - clientX) / element.clientWidth);
    } else {
      view.pause();
      onSelect(toWidthFraction(Math.min(press.startX, clientX)), toWidthFraction(Math.max(press.startX, clientX)));
    }
  });

  const handlePointerEnd = ({ type, pointerId, clientX }: PointerEvent) => {
    if (!pointerXById.delete(pointerId) || !press || pointerXById.size > 0) return;
    const { startX, isPan, hasMoved } = press;
    const toTimeUs = (x: number) => fractionToTimeUs(view.getSpan(), toWidthFraction(x));
    press = undefined;
    onSelect(0, 0);
    if (type === 'pointercancel') return;
    // Pause first: a live span advances between any two reads of it.
    view.pause();
    if (!hasMoved) view.handlePanelClick(toTimeUs(clientX));
    else if (!isPan)
      view.showSpan({ fromUs: toTimeUs(Math.min(startX, clientX)), toUs: toTimeUs(Math.max(startX, clientX)) });
  };
  element.addEventListener('pointerup', handlePointerEnd);
  element.addEventListener('pointercancel', handlePointerEnd);
  element.addEventListener('pointerleave', () => view.setState({ hoverFraction: undefined }));
  element.addEventListener('dblclick', () => view.goLive());

  element.addEventListener(
    'wheel',
    (event) => {
      event.preventDefault();
      const { deltaX, deltaY, shiftKey, ctrlKey, clientX } = event;
      if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) view.pan((deltaX || deltaY) / element.clientWidth);
      // A trackpad pinch arrives as a wheel event with `ctrlKey` set and much smaller deltas.
      else view.zoom(Math.exp(clamp(deltaY * (ctrlKey ? 0.01 : 0.002), -0.5, 0.5)), toWidthFraction(clientX));
    },
    { passive: false },
  );
}
