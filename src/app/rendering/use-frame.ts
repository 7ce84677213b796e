import { createContext, useContext, useEffect, useLayoutEffect, useRef, useState } from 'react';
import type { RenderCallback, RenderFrame } from './frame-loop';
import { useFrameLoop } from './frame-loop';

/** False inside a panel that is scrolled out of view. */
export const VisibleContext = createContext(true);

/**
 * Calls `callback` in each frame, and requests a frame after each React render. An exception goes to the nearest error
 * boundary, so one failing panel does not stop the others.
 */
export function useFrame(callback: RenderCallback): void {
  const frameLoop = useFrameLoop();
  const isVisible = useContext(VisibleContext);
  const callbackRef = useRef(callback);
  const [, throwInRender] = useState();
  useLayoutEffect(() => {
    callbackRef.current = callback;
    frameLoop.requestRedraw();
  });
  useEffect(() => {
    if (!isVisible) return;
    return frameLoop.add((frame, hasTime) => {
      try {
        callbackRef.current(frame, hasTime);
      } catch (error) {
        throwInRender(() => {
          throw error;
        });
      }
    });
  }, [frameLoop, isVisible]);
}

/** Like `useFrame`, for a picture that may skip frames while the page is overloaded. Text that it writes lags with it. */
export function useDeferrableFrame(callback: (frame: RenderFrame) => void): void {
  useFrame((frame, hasTime) => {
    if (!frame.isOverloaded || hasTime()) callback(frame);
  });
}
