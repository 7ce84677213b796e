import { type RefObject, useEffect, useState } from 'react';
import { useStore } from 'zustand';
import { useWorkspace } from '../../workspace/workspace';

const HIGHLIGHT_DURATION_MS = 1_200;

/** Scrolls `element` into view when the workspace reveals `panelId`. Returns true while it should be highlighted. */
export function usePanelReveal(panelId: string, element: RefObject<HTMLElement | null>): boolean {
  const workspace = useWorkspace();
  const isRequested = useStore(workspace, (state) => state.revealedPanelId === panelId);
  const [isHighlighted, setHighlighted] = useState(false);
  useEffect(() => {
    if (!isRequested) return;
    element.current!.scrollIntoView({ block: 'nearest' });
    setHighlighted(true);
    workspace.setState({ revealedPanelId: undefined });
  }, [workspace, element, isRequested]);
  useEffect(() => {
    const timer = isHighlighted ? setTimeout(setHighlighted, HIGHLIGHT_DURATION_MS, false) : undefined;
    return () => clearTimeout(timer);
  }, [isHighlighted]);
  return isHighlighted;
}
