import type { Span } from '../../../time/span';
import { getTraceExtremes } from '../plot/trace-extremes';
import { formatValue } from '../traces/reading';
import type { StripScale } from './scales';

const MAX_LISTED_TRACES = 2;

/** Names the traces that go beyond the `side` end of a fixed range in `span`, with the values that they reach. */
export function describeRangeExcess(scales: readonly StripScale[], span: Span, side: 'min' | 'max'): string {
  const descriptions = scales.flatMap(({ traces, range, isFixed }) =>
    (isFixed ? traces : []).flatMap((trace) => {
      const value = getTraceExtremes(trace, span)[side];
      const isBeyond = side === 'max' ? value > range.max : value < range.min;
      return isBeyond ? `${trace.label} ${formatValue(trace, value)} ${trace.style.unit}`.trim() : [];
    }),
  );
  if (descriptions.length === 0) return '';
  const omittedCount = descriptions.length - MAX_LISTED_TRACES;
  const list =
    descriptions.slice(0, MAX_LISTED_TRACES).join(', ') + (omittedCount > 0 ? ` and ${omittedCount} more` : '');
  return `${side === 'max' ? 'Above' : 'Below'} the range: ${list}`;
}
