import { useEffect, useRef, useState } from 'react';
import { useRenderer } from '../../rendering/canvas/canvas-host';
import { GestureDeferral } from '../../rendering/canvas/gesture-deferral';
import { getContentKey } from '../../rendering/canvas/redraw-throttle';
import { NO_LAP_OVERLAY_MESSAGE, useRunOrLapTraces } from '../../rendering/traces/lap-traces';
import { Legend, Swatch } from '../../rendering/traces/legend';
import { readFrameValue } from '../../rendering/traces/reading';
import type { Trace } from '../../rendering/traces/traces';
import { describeEmptyPlot } from '../../rendering/traces/unloaded';
import { useFrame } from '../../rendering/use-frame';
import { useActiveSession } from '../../session/session-manager';
import { setText } from '../../ui/dom';
import { toDisplayValue } from '../../workspace/display-units';
import { type CurvePlot, CurveRenderer } from './curve-renderer';
import { describeMissingTime, resolveScope, type ScopedTrace } from './scope';
import type { Scope } from './settings';
import './distributions.css';

const MAX_CURVES = 24;
const MIN_LIVE_INTERVAL_MS = 1_000;
/** The pause after a computation, as a multiple of its duration. */
const LIVE_INTERVAL_FACTOR = 50;
const PAUSED_INTERVAL_FACTOR = 5;

interface CurvePanelProps {
  label: string;
  traces: readonly Trace[];
  settings: { scope: Scope };
  /** Returns the trace of another signal that the result for `trace` depends on. */
  getDependency?(trace: Trace): Trace | undefined;
  computePlot(scoped: readonly ScopedTrace[]): CurvePlot;
  /** Whether the x axis is the first trace's value, which is then marked at the cursor. */
  marksValue?: boolean;
}

/** The legend has the signal's label for each line, so a note repeats only the run's. */
const getRunLabel = ({ label }: Trace) => label.split(' · ')[0];

function Curves({ label, traces: allTraces, settings, getDependency, computePlot, marksValue }: CurvePanelProps) {
  const session = useActiveSession();
  const { host, renderer } = useRenderer(CurveRenderer);
  const notes = useRef<HTMLUListElement>(null);
  const drawn = useRef({ inputs: [] as unknown[], contentKey: '', nextDrawMs: 0, durationMs: 0 });
  const [gestureDeferral] = useState(() => new GestureDeferral());
  const traces = allTraces.slice(0, MAX_CURVES);
  const hasOverlays = traces.some(({ overlay }) => overlay);
  useEffect(() => {
    if (settings.scope === 'lap') session.analysis.setState({ isRequested: true });
  }, [session, settings.scope]);

  useFrame((frame, hasTime) => {
    const surface = renderer.current!.canvasHost.getSurface(frame.renderStyle);
    if (!surface) return;
    const inputs = [surface, allTraces, settings, frame.isLive];
    const haveInputsChanged = inputs.some((input, index) => input !== drawn.current.inputs[index]);
    const startMs = performance.now();
    const isDeferred = hasOverlays && gestureDeferral.shouldDefer(frame, startMs, drawn.current.durationMs);
    if (haveInputsChanged || (!isDeferred && startMs >= drawn.current.nextDrawMs)) {
      const scoped = resolveScope(session, settings.scope, traces, frame);
      const getKeys = ({ trace, span }: ScopedTrace) => [
        span.fromUs,
        span.toUs,
        ...[trace, getDependency?.(trace) ?? trace].map((input) => getContentKey(input, span)),
      ];
      const contentKey = scoped.map(getKeys).join();
      if ((haveInputsChanged || contentKey !== drawn.current.contentKey) && hasTime()) {
        const plot = computePlot(scoped);
        renderer.current!.draw(surface, plot, describeEmptyPlot(traces, scoped[0]?.span ?? frame.span));
        for (const [index, element] of notes.current!.querySelectorAll('[data-note]').entries()) {
          const { points, note } = plot.curves[index]!;
          const missing = points.length > 0 || hasOverlays ? describeMissingTime(scoped[index]!) : '';
          const texts = [scoped[index]!.label, note, missing].filter(Boolean);
          setText(
            element,
            (hasOverlays && texts.length > 0 ? [getRunLabel(traces[index]!), ...texts] : texts).join(' · '),
          );
        }
        const durationMs = performance.now() - startMs;
        const pauseMs = frame.isLive
          ? Math.max(MIN_LIVE_INTERVAL_MS, LIVE_INTERVAL_FACTOR * durationMs)
          : PAUSED_INTERVAL_FACTOR * durationMs;
        drawn.current = { inputs, contentKey, nextDrawMs: startMs + pauseMs, durationMs };
      }
    }
    if (!frame.shouldUpdateReadouts) return;
    const reading = marksValue && traces[0] ? readFrameValue(traces[0], frame) : undefined;
    renderer.current!.moveCursor(
      reading?.state === 'fresh' ? toDisplayValue(traces[0]!.style, reading.value) : Number.NaN,
    );
  });

  return (
    <>
      <Legend traces={traces} />
      <div className="canvas-host" ref={host} role="img" aria-label={label} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long list scrolls, and the keyboard must reach it */}
      <ul className="curve-notes" aria-label="Results" tabIndex={0} ref={notes}>
        {traces.map((trace) => (
          <li key={trace.key}>
            <Swatch trace={trace} />
            <span data-note />
          </li>
        ))}
        {allTraces.length > MAX_CURVES && (
          <li>
            <span>
              The first {MAX_CURVES} of {allTraces.length} traces
            </span>
          </li>
        )}
      </ul>
    </>
  );
}

/** A legend above curves that each summarize one trace over a span. They are recomputed when those samples change. */
export function CurvePanel(props: CurvePanelProps) {
  const traces = useRunOrLapTraces(props.traces, props.settings.scope === 'laps');
  return traces ? <Curves {...props} traces={traces} /> : <p className="empty">{NO_LAP_OVERLAY_MESSAGE}</p>;
}
