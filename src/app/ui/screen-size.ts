import { useCallback, useMemo, useSyncExternalStore } from 'react';

/** The breakpoints. Style sheets repeat these widths and heights, since a media query cannot read a variable. */
const SCREEN_SIZE_QUERIES = {
  /** An upright phone. */
  narrow: '(max-width: 599px)',
  /** A phone in either orientation. */
  phone: '(max-width: 599px), (max-height: 479px)',
  /** A phone in either orientation, or an upright tablet. */
  compact: '(max-width: 839px), (max-height: 479px)',
  /** Anything smaller than a laptop. */
  medium: '(max-width: 1099px)',
};

/** Whether the viewport is `size` or smaller. */
export function useIsScreenSize(size: keyof typeof SCREEN_SIZE_QUERIES): boolean {
  const query = useMemo(() => matchMedia(SCREEN_SIZE_QUERIES[size]), [size]);
  const subscribe = useCallback(
    (listener: () => void) => {
      query.addEventListener('change', listener);
      return () => query.removeEventListener('change', listener);
    },
    [query],
  );
  return useSyncExternalStore(subscribe, () => query.matches);
}

/** Whether focusing a text field opens a keyboard that covers half of the screen. */
export const hasScreenKeyboard = (): boolean => matchMedia('(pointer: coarse)').matches;
