import { SkipBack, SkipForward } from 'lucide-react';
import { useLayoutEffect, useRef } from 'react';
import { useStore } from 'zustand';
import { useCommands } from '../../commands/use-commands';
import type { PanelProps } from '../../extension-api/panel-definition';
import { useFrameLoop } from '../../rendering/frame-loop';
import { useFrame } from '../../rendering/use-frame';
import { useActiveSession } from '../../session/session-manager';
import { setText } from '../../ui/dom';
import { formatTimeOfDay } from '../../ui/format';
import { IconButton } from '../../ui/icon-button';
import { getCurrentPage, useWorkspace, type WorkspaceState } from '../../workspace/workspace';
import { describeChanges, findChangeUs } from './changes';
import { MAX_LANES, StatesChart } from './chart';
import type { StatesSettings } from './settings';
import './state-lanes.css';

const JUMP_COMMANDS = [
  { id: 'previous-change', label: 'Previous change', key: ',', icon: SkipBack, direction: -1 },
  { id: 'next-change', label: 'Next change', key: '.', icon: SkipForward, direction: 1 },
] as const;

/** How long the "no further change" message is shown. It expires because a live view may receive another change. */
const NO_CHANGE_MESSAGE_MS = 10_000;

/** Returns the panel of this `kind` that receives keyboard shortcuts: the active one, or else the first on the page. */
function getShortcutPanelId(state: WorkspaceState, kind: string): string | undefined {
  const panels = getCurrentPage(state).panels.filter((panel) => panel.kind === kind);
  return (panels.find(({ id }) => id === state.activePanelId) ?? panels[0])?.id;
}

export function StatesView({ panel, traces, settings }: PanelProps<StatesSettings>) {
  const frameLoop = useFrameLoop();
  const workspace = useWorkspace();
  const { view } = useActiveSession();
  const host = useRef<HTMLDivElement>(null);
  const statusText = useRef<HTMLSpanElement>(null);
  const chart = useRef<StatesChart>(null);
  const noChangeMessage = useRef<{ cursorUs: number | undefined; untilMs: number; text: string }>(null);
  const ownsShortcuts = useStore(workspace, (state) => getShortcutPanelId(state, panel.kind) === panel.id);

  useLayoutEffect(() => {
    const statesChart = new StatesChart(host.current!, view, frameLoop.requestRedraw);
    chart.current = statesChart;
    return () => statesChart.destroy();
  }, [view, frameLoop]);

  // With no cursor, the search starts from the edge of the view, so "next" finds the first visible change.
  const jumpToChange = (direction: 1 | -1) => {
    const { cursorUs } = view.getState();
    const { fromUs, toUs } = view.getSpan();
    const atUs = findChangeUs(traces, cursorUs ?? (direction > 0 ? fromUs : toUs), direction);
    if (atUs !== undefined) return view.placeCursor(atUs);
    const text = `No ${direction > 0 ? 'later' : 'earlier'} change in the loaded data.`;
    noChangeMessage.current = { cursorUs, untilMs: performance.now() + NO_CHANGE_MESSAGE_MS, text };
    frameLoop.requestRedraw();
  };
  useCommands(
    (ownsShortcuts ? JUMP_COMMANDS : []).map(({ id, label, key, direction }) => ({
      id,
      label: `Cursor to the ${label.toLowerCase()} of state`,
      group: 'Time',
      keys: [key],
      run: () => jumpToChange(direction),
    })),
  );

  useFrame((frame) => {
    chart.current!.draw(frame, traces, settings);
    if (!frame.shouldUpdateReadouts) return;
    const { cursorUs } = view.getState();
    const { length } = chart.current!.lanes;
    const changes = cursorUs === undefined ? [] : describeChanges(traces, cursorUs, settings);
    if (
      noChangeMessage.current &&
      (noChangeMessage.current.cursorUs !== cursorUs || performance.now() > noChangeMessage.current.untilMs)
    )
      noChangeMessage.current = null;
    const parts = [
      noChangeMessage.current?.text,
      changes.length > 0 && `${formatTimeOfDay(cursorUs!, 3)} ${changes.join('; ')}`,
      length > MAX_LANES && `Showing the first ${MAX_LANES} of ${length} lanes.`,
    ];
    setText(statusText.current, parts.filter(Boolean).join(' '));
  });

  return (
    <>
      <div className="lane-toolbar">
        {JUMP_COMMANDS.map(({ id, label, key, icon, direction }) => (
          <IconButton key={id} icon={icon} label={label} shortcut={key} onClick={() => jumpToChange(direction)} />
        ))}
        <span ref={statusText} aria-live="polite" />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: many lanes scroll, and the keyboard must reach them */}
      <div className="lane-scroller" tabIndex={0}>
        <div className="plot" ref={host} />
      </div>
    </>
  );
}
