import { useRef } from 'react';
import { setDataAttribute, setText } from '../../ui/dom';
import { useFrame } from '../use-frame';
import { formatAge, formatReading, getDecimals, readFrameValue } from './reading';
import type { Trace } from './traces';

/**
 * After a value becomes fresh, the width of its age label stays reserved for this long, and for as long as the view is
 * paused. Otherwise an unstable connection, or a cursor that crosses gaps, would rewrap legends and resize their
 * charts.
 */
const AGE_WIDTH_RETENTION_MS = 10_000;

/**
 * Displays a trace's value and unit at the cursor or the right edge. A missing value is a dash; a stale value is grey,
 * with its age.
 */
export function Readout({ trace }: { trace: Trace }) {
  const rootRef = useRef<HTMLSpanElement>(null);
  const valueRef = useRef<HTMLSpanElement>(null);
  const ageRef = useRef<HTMLSpanElement>(null);
  const maxWidthCh = useRef(0);
  const lastDecimals = useRef(0);
  const lastStaleMs = useRef(0);
  useFrame((frame) => {
    if (!frame.shouldUpdateReadouts) return;
    const reading = readFrameValue(trace, frame);
    const text = formatReading(trace, reading);
    setDataAttribute(rootRef.current, 'state', reading.state);
    setText(valueRef.current, text);
    const ageText = reading.state === 'stale' ? formatAge(reading.ageUs) : '';
    setText(ageRef.current, ageText);
    if (ageText) lastStaleMs.current = performance.now();
    if (ageText || (frame.isLive && performance.now() - lastStaleMs.current > AGE_WIDTH_RETENTION_MS))
      setDataAttribute(ageRef.current, 'reservedText', ageText);
    // The field shrinks only with the format, which has many decimals at first, so adjacent elements do not move.
    const decimals = getDecimals(trace);
    if (decimals < lastDecimals.current) maxWidthCh.current = 0;
    lastDecimals.current = decimals;
    if (text.length > maxWidthCh.current && valueRef.current) {
      maxWidthCh.current = text.length;
      valueRef.current.style.minWidth = `${text.length}ch`;
    }
  });
  return (
    <span className="readout" ref={rootRef}>
      <span className="readout-value" ref={valueRef} />
      {trace.style.unit && <span className="readout-unit">{trace.style.unit}</span>}
      <span className="readout-age" data-reserved-text="" ref={ageRef} />
    </span>
  );
}
