import { createContext, type RefObject, use, useEffect, useRef, useState } from 'react';
import { escapeSignalName } from '../../../protocol/glob';
import { usePalette } from '../../ui/display-store';
import { startSignalDrag } from '../../ui/signal-drag';
import { Readout } from './readout';
import { getDashPattern, getTraceColour, type Trace } from './traces';

/** Removes a signal, by name, from the enclosing panel. */
export const RemoveSignalContext = createContext<((name: string) => void) | undefined>(undefined);

interface LegendProps {
  traces: readonly Trace[];
  /** Receives the element at the end of each entry, in which a panel can show extra text. */
  noteRef?(key: string, element: HTMLElement | null): void;
}

/** The number of steps of a dash pattern that a swatch shows. */
const SWATCH_STEP_COUNT = 8;

/** A sample of the trace's line. Its dashes are elements, which a panel's PNG export can draw. */
export function Swatch({ trace }: { trace: Pick<Trace, 'colour' | 'shadeIndex' | 'dashIndex'> }) {
  const background = getTraceColour(trace, usePalette());
  const pattern = getDashPattern(trace);
  if (pattern.length === 1) return <span className="swatch" style={{ background }} />;
  return (
    <span className="swatch">
      {Array.from({ length: SWATCH_STEP_COUNT }, (_, index) => (
        <span
          key={index}
          className="swatch-step"
          style={pattern[index % pattern.length] ? { background } : undefined}
        />
      ))}
    </span>
  );
}

/** Returns the number of children that `list` clips. It is measured when the list or any child changes size. */
function useClippedCount(list: RefObject<HTMLElement | null>, traces: readonly Trace[]): number {
  const [clippedCount, setClippedCount] = useState(0);
  useEffect(() => {
    const element = list.current!;
    const entries = [...element.children].slice(0, traces.length) as HTMLElement[];
    const observer = new ResizeObserver(() =>
      setClippedCount(
        entries.filter(({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > element.clientHeight + 2).length,
      ),
    );
    for (const target of [element, ...entries]) observer.observe(target);
    return () => observer.disconnect();
  }, [list, traces]);
  return clippedCount;
}

/** Each trace's line, label and value. If some entries do not fit, a button counts them and expands the legend. */
export function Legend({ traces, noteRef }: LegendProps) {
  const removeSignal = use(RemoveSignalContext);
  const list = useRef<HTMLUListElement>(null);
  const [isExpanded, setExpanded] = useState(false);
  const clippedCount = useClippedCount(list, traces);
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long legend scrolls, and the keyboard must reach it */}
      <ul className="legend" aria-label="Legend" tabIndex={0} ref={list} data-expanded={isExpanded}>
        {traces.map((trace) => (
          <li
            key={trace.key}
            title={trace.name}
            draggable
            onDragStart={(event) => startSignalDrag(event, escapeSignalName(trace.name))}
          >
            {removeSignal && (
              // Keyboard and touch users remove a signal through the panel's menu.
              <button
                type="button"
                className="legend-remove"
                tabIndex={-1}
                aria-label={`Remove ${trace.label}`}
                title={`Remove ${trace.name}`}
                onClick={() => removeSignal(trace.name)}
              >
                ×
              </button>
            )}
            <Swatch trace={trace} />
            <span className="legend-label">{trace.label}</span>
            <Readout trace={trace} />
            <span className="legend-note" ref={(element) => void noteRef?.(trace.key, element)} />
          </li>
        ))}
      </ul>
      {(isExpanded || clippedCount > 0) && (
        <button
          type="button"
          className="legend-toggle"
          aria-expanded={isExpanded}
          onClick={() => setExpanded(!isExpanded)}
        >
          {isExpanded ? 'Show fewer' : `${clippedCount} more`}
        </button>
      )}
    </>
  );
}
