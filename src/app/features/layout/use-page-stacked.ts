import { useIsKiosk } from '../../ui/display-store';
import { useIsScreenSize } from '../../ui/screen-size';

/**
 * Whether the panels are stacked in reading order, ignoring their stored positions. Nobody scrolls a kiosk screen, so
 * it keeps the grid down to a smaller size.
 */
export function useIsPageStacked(): boolean {
  return useIsScreenSize(useIsKiosk() ? 'phone' : 'compact');
}
