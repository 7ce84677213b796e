import { FileText, Maximize2, Pause, Play, X } from 'lucide-react';
import { useRef } from 'react';
import { useStore } from 'zustand';
import { useCommands } from '../../commands/use-commands';
import { useFrameLoop } from '../../rendering/frame-loop';
import { useFrame } from '../../rendering/use-frame';
import type { Session } from '../../session/session';
import { useActiveSession, useSessions } from '../../session/session-manager';
import { fractionToTimeUs, timeToFraction } from '../../session/view';
import { useDialogs } from '../../ui/dialog-store';
import { formatDateTime, formatDuration, formatTimeOfDay } from '../../ui/format';
import { IconButton } from '../../ui/icon-button';
import { lazy } from '../../ui/lazy';
import './log.css';
import { Slot } from '../../extension-api/slot';
import { LogSource } from '../../sources/log/log-source';
import type { PlaybackSource } from '../../sources/shared/playback-source';

const LogDiagnosticsDialog = lazy(() => import('./diagnostics-dialog'));

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 10, 30, 100];
const SEEK_STEP_COUNT = 2_000;

/** These components are mounted only while a log, a run or a range is on screen. */
const useLogSession = () => useActiveSession() as Session<PlaybackSource>;

function LogDetailsButton({ source }: { source: LogSource }) {
  const dialogs = useDialogs();
  const openDetails = () => dialogs.open(<LogDiagnosticsDialog source={source} />);
  useCommands([{ id: 'log-diagnostics', label: 'How the log was read', group: 'Files', run: openDetails }]);
  return (
    <button type="button" className="button quiet" onClick={openDetails}>
      {source.diagnostics.some(({ kind }) => kind === 'left out') ? 'Details, and what was left out' : 'Details'}
    </button>
  );
}

/** Shows that a log, a run or a range is on screen instead of live data, with its name and time range. */
export function LogBanner() {
  const sessions = useSessions();
  const { source } = useLogSession();
  const { noun, span } = source;
  const title = noun[0]!.toUpperCase() + noun.slice(1);
  const date = formatDateTime(span.fromUs);
  const closeLog = () => sessions.close(sessions.active.getState());
  useCommands([
    { id: 'close-log', label: `Close the ${noun}`, group: 'Files', run: closeLog },
    {
      id: 'whole-log',
      label: `Show the whole ${noun}`,
      group: 'Time',
      keys: ['Home'],
      run: () => source.showFullSpan(),
    },
  ]);
  return (
    <section className="log-banner" aria-label={title}>
      <FileText aria-hidden />
      <strong>{title}, not live</strong>
      <span className="log-name">{source.name}</span>
      <span className="log-summary">
        {[!source.name.endsWith(date) && date, formatDuration(span.toUs - span.fromUs)].filter(Boolean).join(' · ')}
      </span>
      <Slot name="playbackStatus" />
      {source instanceof LogSource && <LogDetailsButton source={source} />}
      <button type="button" className="button" onClick={closeLog}>
        <X aria-hidden /> Close {noun}
      </button>
    </section>
  );
}

export function LogPlaybackControls() {
  const { view, source } = useLogSession();
  const isPaused = useStore(view, (state) => state.pausedSpan !== undefined);
  const speed = useStore(source.playback, (state) => state.speed);
  const [Icon, label] = isPaused ? [Play, 'Play'] : [Pause, 'Pause'];
  return (
    <>
      <button
        type="button"
        className="button primary log-toggle"
        title={`${label} (Space)`}
        onClick={isPaused ? view.goLive : view.pause}
      >
        <Icon aria-hidden /> {label}
      </button>
      <select
        className="input"
        aria-label="Speed"
        value={speed}
        onChange={(event) => source.setSpeed(Number(event.target.value))}
      >
        {SPEEDS.map((option) => (
          <option key={option} value={option}>
            {option}×
          </option>
        ))}
      </select>
    </>
  );
}

export function LogSeekBar() {
  const frames = useFrameLoop();
  const { source } = useLogSession();
  const sliderRef = useRef<HTMLInputElement>(null);
  useFrame(({ nowUs, shouldUpdateReadouts }) => {
    const step = Math.round(timeToFraction(source.axisSpan, nowUs) * SEEK_STEP_COUNT);
    if (!shouldUpdateReadouts) return;
    if (sliderRef.current!.valueAsNumber !== step) sliderRef.current!.value = String(step);
    sliderRef.current!.ariaValueText = formatTimeOfDay(nowUs);
  });
  return (
    <>
      <input
        className="log-seek"
        type="range"
        aria-label={`Position in the ${source.noun}`}
        max={SEEK_STEP_COUNT}
        ref={sliderRef}
        onChange={(event) => {
          source.seek(fractionToTimeUs(source.axisSpan, event.target.valueAsNumber / SEEK_STEP_COUNT));
          frames.requestRedraw();
        }}
        // Gives up focus, so that Space and the arrow keys control the charts again.
        onPointerUp={(event) => event.currentTarget.blur()}
      />
      <IconButton
        icon={Maximize2}
        label={`Whole ${source.noun}`}
        shortcut="Home"
        showsLabel
        onClick={() => source.showFullSpan()}
      />
    </>
  );
}
