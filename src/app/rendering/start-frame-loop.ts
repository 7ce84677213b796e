import { isEqual } from '../../util/equality';
import type { SessionManager } from '../session/session-manager';
import type { DisplayStore } from '../ui/display-store';
import { PALETTES } from '../ui/theme';
import { FrameLoop, type RenderStyle } from './frame-loop';

function measureRenderStyle(display: DisplayStore): RenderStyle {
  const remPx = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
  return { palette: PALETTES[display.getState().theme], pixelRatio: devicePixelRatio, remPx };
}

function watchPixelRatio(onChange: () => void): void {
  const handleChange = () => {
    onChange();
    watchPixelRatio(onChange);
  };
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener('change', handleChange, { once: true });
}

/** Creates the frame loop, which then follows the active session, the theme, the root font size and the pixel ratio. */
export function startFrameLoop(sessions: SessionManager, display: DisplayStore): FrameLoop {
  let renderStyle = measureRenderStyle(display);
  const frameLoop = new FrameLoop(sessions.active.getState(), renderStyle);
  const updateRenderStyle = () => {
    const measuredStyle = measureRenderStyle(display);
    if (isEqual(measuredStyle, renderStyle)) return;
    renderStyle = measuredStyle;
    frameLoop.setRenderStyle(renderStyle);
  };
  sessions.active.subscribe((session) => frameLoop.setSession(session));
  display.subscribe(updateRenderStyle);
  window.addEventListener('resize', updateRenderStyle);
  watchPixelRatio(updateRenderStyle);
  return frameLoop;
}
