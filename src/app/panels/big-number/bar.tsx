import { useRef, useState } from 'react';
import { toRangeFraction } from '../../rendering/canvas/colour-scale';
import { AutoRange, toDrawableRange } from '../../rendering/plot/scale';
import { getTraceExtremes } from '../../rendering/plot/trace-extremes';
import type { ValueLimit } from '../../rendering/settings/limits';
import { formatValue, readFrameValue } from '../../rendering/traces/reading';
import type { Trace } from '../../rendering/traces/traces';
import { useFrame } from '../../rendering/use-frame';
import { setText } from '../../ui/dom';
import type { NumberSettings } from './settings';

interface ValueBarProps {
  trace: Trace;
  fixedRange: NumberSettings['range'];
  limits: readonly ValueLimit[];
}

/** A bar from zero, or from the end of the range nearest to zero, to the value. It has a tick for each limit. */
export function ValueBar({ trace, fixedRange, limits }: ValueBarProps) {
  const [autoRange] = useState(() => new AutoRange());
  const fill = useRef<HTMLDivElement>(null);
  const ticks = useRef<HTMLDivElement>(null);
  const minLabel = useRef<HTMLSpanElement>(null);
  const maxLabel = useRef<HTMLSpanElement>(null);
  useFrame((frame) => {
    if (!frame.shouldUpdateReadouts) return;
    const { value } = readFrameValue(trace, frame);
    if (!fixedRange) {
      const { min, max } = getTraceExtremes(trace, frame.span);
      const includedValues = [min, max, value, ...limits.map((limit) => limit.value)].filter(Number.isFinite);
      autoRange.update(
        { min: Math.min(...includedValues), max: Math.max(...includedValues) },
        performance.now(),
        !frame.isLive,
      );
    }
    const range = fixedRange ? toDrawableRange(fixedRange) : autoRange.range;
    const hasValue = Number.isFinite(value);
    const [fromFraction, toFraction] = hasValue ? [toRangeFraction(range, 0), toRangeFraction(range, value)] : [0, 0];
    fill.current!.style.transform = `translateX(${(fromFraction * 100).toFixed(1)}%) scaleX(${(toFraction - fromFraction).toFixed(3)})`;
    setText(minLabel.current, hasValue ? `${value < range.min ? 'below ' : ''}${formatValue(trace, range.min)}` : '');
    setText(maxLabel.current, hasValue ? `${value > range.max ? 'above ' : ''}${formatValue(trace, range.max)}` : '');
    for (const [index, limit] of limits.entries()) {
      const { style } = ticks.current!.children[index] as HTMLElement;
      style.left = `${toRangeFraction(range, limit.value) * 100}%`;
      style.display = hasValue && limit.value >= range.min && limit.value <= range.max ? '' : 'none';
    }
  });
  return (
    <>
      <div className="number-bar" aria-hidden>
        <div className="number-fill" ref={fill} />
        <div ref={ticks}>
          {limits.map(({ severity }, index) => (
            <div key={index} className="number-tick" style={{ background: `var(--${severity})` }} />
          ))}
        </div>
      </div>
      <div className="number-range-labels" aria-hidden>
        <span ref={minLabel} />
        <span ref={maxLabel} />
      </div>
    </>
  );
}
