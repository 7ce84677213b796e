import { Pause, Play } from 'lucide-react';
import { type PointerEvent, useRef } from 'react';
import { useStore } from 'zustand';
import type { Span } from '../../../time/span';
import { SECOND_US } from '../../../time/units';
import { clamp } from '../../../util/clamp';
import { Slot } from '../../extension-api/slot';
import { useFrame } from '../../rendering/use-frame';
import { MAX_HISTORY_US } from '../../session/retention';
import { useActiveSession } from '../../session/session-manager';
import { getLoadedSpan } from '../../session/telemetry';
import { fractionToTimeUs, timeToFraction } from '../../session/view';
import { setText } from '../../ui/dom';
import { DASH, formatDuration, formatTimeOfDay } from '../../ui/format';
import { OverflowMenu } from '../../ui/overflow-menu';
import { useIsScreenSize } from '../../ui/screen-size';
import './history-bar.css';

const WINDOW_PRESETS_US = [5, 10, 30, 60, 120, 300, 600, 1800].map((seconds) => seconds * SECOND_US);

/** Shows the scrollable time range, with the visible span as its thumb. Dragging pans the view. */
function Scrubber() {
  const { view, telemetry, source } = useActiveSession();
  const thumbRef = useRef<HTMLDivElement>(null);
  const labelRef = useRef<HTMLSpanElement>(null);
  const scrollableSpan = useRef<Span>({ fromUs: 0, toUs: 1 });
  const measuredAtUs = useRef(0);
  const isDragging = useRef(false);

  useFrame(({ span, nowUs, shouldUpdateReadouts }) => {
    if (!shouldUpdateReadouts) return;
    // The scale stays fixed during a drag, even if the drag continues into history.
    if (isDragging.current) measuredAtUs.current = 0;
    else if (!source.isLive) scrollableSpan.current = source.getAvailableRange();
    else if (Math.abs(nowUs - measuredAtUs.current) >= SECOND_US) {
      const state = telemetry.getState();
      const requestableFromUs = source.getAvailableRange().fromUs;
      const oldestUs = Math.max(
        getLoadedSpan(state)?.fromUs ?? nowUs,
        state.connection.serverWindowUs > 0 ? nowUs - MAX_HISTORY_US : -Infinity,
      );
      scrollableSpan.current = { fromUs: Math.min(oldestUs, requestableFromUs), toUs: nowUs };
      measuredAtUs.current = nowUs;
    }
    const trackSpan = {
      fromUs: Math.min(scrollableSpan.current.fromUs, span.fromUs),
      toUs: Math.max(scrollableSpan.current.toUs, span.fromUs + 1),
    };
    const toPercent = (atUs: number) => Math.round(clamp(timeToFraction(trackSpan, atUs), 0, 1) * 400) / 4;
    thumbRef.current!.style.inset = `0 ${100 - toPercent(span.toUs)}% 0 ${toPercent(span.fromUs)}%`;
    setText(labelRef.current, nowUs > 0 ? formatDuration(trackSpan.fromUs - trackSpan.toUs) : '');
  });

  const handlePointer = (event: PointerEvent<HTMLElement>) => {
    if (event.type === 'pointerdown') event.currentTarget.setPointerCapture(event.pointerId);
    if (!event.currentTarget.hasPointerCapture(event.pointerId) || source.nowUs() === 0) return;
    const { left, width } = event.currentTarget.getBoundingClientRect();
    view.pan(
      timeToFraction(
        view.getSpan(),
        fractionToTimeUs(scrollableSpan.current, clamp((event.clientX - left) / width, 0, 1)),
      ) - 0.5,
    );
  };

  return (
    <>
      <span className="history-length" ref={labelRef} />
      <div
        className="scrubber"
        title="Drag to scroll back (Shift+← and Shift+→)"
        onPointerDown={handlePointer}
        onPointerMove={handlePointer}
        onGotPointerCapture={() => (isDragging.current = true)}
        onLostPointerCapture={() => (isDragging.current = false)}
      >
        <div className="scrubber-thumb" ref={thumbRef} />
      </div>
    </>
  );
}

/** Shows the time at the cursor, or else at the right edge. */
function TimeReadout() {
  const textRef = useRef<HTMLSpanElement>(null);
  useFrame(({ nowUs, readoutUs, cursorUs, shouldUpdateReadouts }) => {
    if (shouldUpdateReadouts)
      setText(textRef.current, nowUs > 0 ? formatTimeOfDay(readoutUs, cursorUs === undefined ? 0 : 3) : DASH);
  });
  return <span className="history-time" ref={textRef} />;
}

/**
 * The frame loop writes the label of a length that is not a preset, so zooming does not cause a React render at every
 * step.
 */
function WindowSelect() {
  const { view } = useActiveSession();
  const customOptionRef = useRef<HTMLOptionElement>(null);
  const selectedUs = useStore(view, ({ pausedSpan, windowUs }) => {
    const lengthUs = pausedSpan ? pausedSpan.toUs - pausedSpan.fromUs : windowUs;
    return WINDOW_PRESETS_US.includes(lengthUs) ? lengthUs : 0;
  });
  useFrame(({ span, shouldUpdateReadouts }) => {
    if (shouldUpdateReadouts) setText(customOptionRef.current, formatDuration(span.toUs - span.fromUs));
  });
  return (
    <select
      className="input"
      aria-label="Window"
      value={selectedUs}
      onChange={(event) => view.setWindow(Number(event.target.value))}
    >
      {selectedUs === 0 && <option value={0} ref={customOptionRef} />}
      {WINDOW_PRESETS_US.map((windowUs) => (
        <option key={windowUs} value={windowUs}>
          {formatDuration(windowUs)}
        </option>
      ))}
    </select>
  );
}

export function HistoryBar() {
  const { view, telemetry, source } = useActiveSession();
  const isPaused = useStore(view, (state) => state.pausedSpan !== undefined);
  const isNarrow = useIsScreenSize('narrow');
  const hasLiveControls = source.isLive || source.continuesLive;
  const reducedHistoryText = useStore(
    telemetry,
    ({ reducedHistoryUs }) => reducedHistoryUs && formatDuration(reducedHistoryUs),
  );
  return (
    <footer className="history" data-paused={isPaused}>
      {!hasLiveControls ? (
        <Slot name="playbackButtons" />
      ) : isPaused ? (
        <button type="button" className="button primary history-toggle" title="Back to live (L)" onClick={view.goLive}>
          <Play aria-hidden /> Back to live
        </button>
      ) : (
        <button type="button" className="button history-toggle" title="Pause (Space)" onClick={view.pause}>
          <Pause aria-hidden /> Pause
        </button>
      )}
      <WindowSelect />
      {reducedHistoryText && (
        <span className="history-limit">History is limited by memory to {reducedHistoryText}</span>
      )}
      {hasLiveControls ? (
        <>
          <Scrubber />
          {isPaused && <strong className="history-paused">Paused</strong>}
        </>
      ) : (
        <Slot name="playbackPosition" />
      )}
      <TimeReadout />
      <OverflowMenu label="Cursor and marker tools" isCollapsed={isNarrow}>
        <Slot name="footerTools" />
      </OverflowMenu>
    </footer>
  );
}
