import { type CSSProperties, useMemo, useRef } from 'react';
import { findExceededLimit, formatExceededLimit, getSignalLimits } from '../../rendering/settings/limits';
import { formatAge, formatReading, readFrameValue } from '../../rendering/traces/reading';
import { getTraceColour, type Trace } from '../../rendering/traces/traces';
import { useFrame } from '../../rendering/use-frame';
import { usePalette } from '../../ui/display-store';
import { setCssVariable, setDataAttribute, setText } from '../../ui/dom';
import { ValueBar } from './bar';
import { DEFAULT_TREND_S, type NumberSettings } from './settings';
import { describeTrend } from './trend';

/**
 * The reserved width shrinks only after values have been shorter for this long, so that the font size does not
 * oscillate.
 */
const SHRINK_DELAY_MS = 60_000;
const MIN_WIDTH_CH = 2;
const DIGIT_WIDTH_EM = 0.66;
const UNIT_CHARACTER_WIDTH_EM = 0.24;

/** Estimates the width of `text`, in digit widths. */
const estimateWidthCh = (text: string) =>
  [...text].reduce((sum, char) => sum + (char === '.' ? 0.45 : /[A-Z]/.test(char) ? 1.15 : 1), 0);

interface NumberTileProps {
  trace: Trace;
  settings: NumberSettings;
  /** Output: each tile records the width of its value and unit here. */
  widthsEm: WeakMap<Trace, number>;
}

export function NumberTile({ trace, settings, widthsEm }: NumberTileProps) {
  const root = useRef<HTMLLIElement>(null);
  const valueElement = useRef<HTMLSpanElement>(null);
  const noteElement = useRef<HTMLSpanElement>(null);
  const maxWidth = useRef({ ch: 0, atMs: 0 });
  const limits = useMemo(() => getSignalLimits(settings.limits, trace.name), [settings, trace]);
  const { unit, states, bits, range } = trace.style;
  const isNumeric = !states && !bits;

  useFrame((frame) => {
    if (!frame.shouldUpdateReadouts) return;
    const reading = readFrameValue(trace, frame);
    const text = formatReading(trace, reading);
    const exceededLimit = reading.state === 'fresh' ? findExceededLimit(limits, reading.value) : undefined;
    const trend =
      settings.hasTrend && isNumeric
        ? describeTrend(trace, reading, Math.min(frame.readoutUs, frame.nowUs), settings.trendS ?? DEFAULT_TREND_S)
        : '';
    setDataAttribute(root.current, 'state', reading.state);
    setDataAttribute(root.current, 'severity', exceededLimit?.severity ?? '');
    setText(valueElement.current, text);
    setText(
      noteElement.current,
      reading.state === 'stale'
        ? formatAge(reading.ageUs)
        : [exceededLimit && formatExceededLimit(exceededLimit, trace.style), trend].filter(Boolean).join(' · '),
    );

    const ch = Math.max(MIN_WIDTH_CH, estimateWidthCh(text));
    const nowMs = performance.now();
    if (ch >= maxWidth.current.ch || nowMs - maxWidth.current.atMs >= SHRINK_DELAY_MS)
      maxWidth.current = { ch, atMs: nowMs };
    const widthEm = maxWidth.current.ch * DIGIT_WIDTH_EM + (unit ? (unit.length + 0.6) * UNIT_CHARACTER_WIDTH_EM : 0);
    widthsEm.set(trace, widthEm);
    setCssVariable(root.current, '--value-ch', maxWidth.current.ch);
    setCssVariable(root.current, '--reading-em', widthEm);
  });

  const style = { '--trace': getTraceColour(trace, usePalette()) };
  return (
    <li
      className="number-tile"
      ref={root}
      style={style as CSSProperties}
      title={trace.name}
      data-named={states !== undefined}
    >
      <div className="number-label">{trace.label}</div>
      <div className="number-reading">
        <div>
          <span className="number-value" ref={valueElement} />
          {unit && <span className="number-unit">{unit}</span>}
        </div>
      </div>
      <div className="number-note">
        <span ref={noteElement} />
      </div>
      {settings.hasBar && isNumeric && <ValueBar trace={trace} fixedRange={settings.range ?? range} limits={limits} />}
    </li>
  );
}
