import { expect, test, vi } from 'vitest';
import { DistanceView } from '../../../src/app/features/laps/overlay/distance-view';

test('a distance axis zooms about the pointer, pans within the lap, and resets', () => {
  const listener = { onChange: vi.fn(), onClick: vi.fn(), onReset: vi.fn() };
  const view = new DistanceView(listener);
  view.zoom(0.5, 0.5);
  expect(view.range).toEqual({ from: 0.25, to: 0.75 });
  view.setState({ hoverFraction: 0.25 });
  expect(view.pointerFraction).toBe(0.375);
  view.handlePanelClick(view.getSpan().toUs);
  expect(listener.onClick).toHaveBeenCalledWith(0.75);
  view.pan(3);
  expect(view.range).toEqual({ from: 0.5, to: 1 });
  view.goLive();
  expect(view.range).toEqual({ from: 0, to: 1 });
  expect(listener.onReset).toHaveBeenCalledOnce();
});
