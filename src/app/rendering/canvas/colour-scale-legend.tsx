import { type Ref, useImperativeHandle, useRef } from 'react';
import type { ValueRange } from '../../../series/extremes';
import { usePalette } from '../../ui/display-store';
import { setText } from '../../ui/dom';
import { DASH } from '../../ui/format';
import type { Palette } from '../../ui/theme';
import { formatValue } from '../traces/reading';
import type { Trace } from '../traces/traces';
import type { ColourScale } from './colour-scale';

/** An end of `range` that the values' `extremes` exceed is marked, since its colour then stands for those values too. */
export type SetLegendRange = (range: ValueRange | undefined, extremes: ValueRange, decimals?: number) => void;

interface ColourScaleLegendProps {
  trace: Trace;
  getColourScale(palette: Palette): ColourScale;
  ref: Ref<SetLegendRange>;
}

/** The legend of a colour scale, in a trace's decimals and unit. A frame callback sets its range through `ref`. */
export function ColourScaleLegend({ trace, getColourScale, ref }: ColourScaleLegendProps) {
  const minLabel = useRef<HTMLSpanElement>(null);
  const maxLabel = useRef<HTMLSpanElement>(null);
  const gradientStops = getColourScale(usePalette()).join();
  useImperativeHandle(ref, () => (range, extremes, decimals = trace.style.decimals) => {
    const format = { series: trace.series, style: { ...trace.style, decimals } };
    setText(
      minLabel.current,
      range ? `${extremes.min < range.min ? '≤ ' : ''}${formatValue(format, range.min)}` : DASH,
    );
    setText(
      maxLabel.current,
      range
        ? `${extremes.max > range.max ? '≥ ' : ''}${formatValue(format, range.max)} ${trace.style.unit}`.trim()
        : DASH,
    );
  });
  return (
    <span className="colour-scale-legend">
      <span ref={minLabel} />
      <span className="colour-scale-legend-bar" style={{ background: `linear-gradient(to right, ${gradientStops})` }} />
      <span ref={maxLabel} />
    </span>
  );
}
