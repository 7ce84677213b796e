import { createEmptyRange } from '../../../series/extremes';
import { isConnectedToPrevious } from '../../../series/sample-interval';
import type { Series } from '../../../series/series';
import type { Span } from '../../../time/span';
import { toDrawableRange } from '../../rendering/plot/scale';
import { timeToFraction } from '../../session/view';
import { formatDuration } from '../../ui/format';
import { formatStatistic } from '../../ui/format-statistic';

interface ChannelPreviewProps {
  series: Series;
  /** In vehicle time. */
  span: Span;
  unit: string;
  /** The reason that there is no current value. Empty if there is one. */
  statusText: string;
}

/** Shows a draft channel's latest value and its trace over `span`. */
export function ChannelPreview({ series, span, unit, statusText }: ChannelPreviewProps) {
  const extremes = createEmptyRange();
  series.extendValueRange(extremes, 0, series.length);
  const { min, max } = toDrawableRange(extremes);
  const path = Array.from(series.values.subarray(0, series.length), (value, index) => {
    if (!Number.isFinite(value)) return '';
    const [x, y] = [timeToFraction(span, series.timeUs[index]!), (max - value) / (max - min)];
    return `${isConnectedToPrevious(series, index) ? 'L' : 'M'}${x.toFixed(4)} ${y.toFixed(3)}`;
  });
  const value = statusText ? Number.NaN : (series.values[series.length - 1] ?? Number.NaN);
  const rangeText =
    extremes.min <= extremes.max && `${formatStatistic(extremes.min)} to ${formatStatistic(extremes.max)}`;
  return (
    <figure className="preview" aria-label="Preview">
      <figcaption>
        <span className="preview-value">
          {series.estimateFlags?.[series.length - 1] === 1 && '≈'}
          {formatStatistic(value)} {unit}
        </span>
        <span className="hint">
          {statusText ||
            (rangeText ? `${rangeText} over ${formatDuration(span.toUs - span.fromUs)}` : 'A preview shows here')}
        </span>
      </figcaption>
      <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden>
        <path d={path.join('')} />
      </svg>
    </figure>
  );
}
