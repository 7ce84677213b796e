import type { RefObject } from 'react';
import type { Span } from '../../../time/span';
import { useActiveSession } from '../../session/session-manager';

interface CursorCanvasProps {
  label: string;
  host: RefObject<HTMLDivElement | null>;
  renderer: RefObject<{
    findTimeAtPointer(pointer: { clientX: number; clientY: number }, span: Span): number | undefined;
  } | null>;
}

/**
 * The host element of a canvas whose points map to times. A click moves the shared cursor to that time, and a double
 * click returns to live.
 */
export function CursorCanvas({ label, host, renderer }: CursorCanvasProps) {
  const { view } = useActiveSession();
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the arrow keys move the same cursor, from anywhere on the page
    <div
      className="canvas-host"
      ref={host}
      role="img"
      aria-label={label}
      style={{ cursor: 'crosshair' }}
      onClick={(event) => {
        const atUs = renderer.current!.findTimeAtPointer(event, view.getSpan());
        if (atUs !== undefined) view.handlePanelClick(atUs);
      }}
      onDoubleClick={view.goLive}
    />
  );
}
