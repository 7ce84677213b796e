import { createElement } from '../../ui/dom';
import { type DisplayUnit, formatLimit } from '../../workspace/display-units';
import type { RenderStyle } from '../frame-loop';
import { valueToRow } from '../plot/raster';
import type { StripLane } from './layout-lanes';

const LABEL_HEIGHT_REM = 0.9;

/** Names a rule's limit line. It gives `value` unless `ruleName` has it, as in "Power above 80 kW". */
export function formatLimitLabel(
  ruleName: string,
  isCritical: boolean,
  value: number,
  displayUnit: DisplayUnit = { unit: '' },
): string {
  const numbers = ruleName.replaceAll('−', '-').match(/(?<![\p{L}\d_.])-?\d+(\.\d+)?/gu) ?? [];
  const isNamed = !displayUnit.conversion && numbers.map(Number).includes(value);
  return `${isCritical ? 'Critical: ' : ''}${ruleName}${isNamed ? '' : ` (${formatLimit(displayUnit, value)})`}`;
}

/** Replaces the children of `host` with a label on each limit line that has one. Of two that overlap, the more severe stays. */
export function renderLimitLabels(
  host: HTMLElement,
  lanes: readonly StripLane[],
  { remPx, pixelRatio }: RenderStyle,
): void {
  const heightPx = LABEL_HEIGHT_REM * remPx;
  const labels = lanes
    .flatMap((lane) =>
      lane.limits
        .filter(({ label, value }) => label && value >= lane.range.min && value <= lane.range.max)
        .map((limit) => ({ ...limit, topPx: Math.max(0, valueToRow(lane, limit.value) / pixelRatio - heightPx / 2) })),
    )
    .sort((a, b) => Number(b.severity === 'alarm') - Number(a.severity === 'alarm'));
  host.replaceChildren();
  const usedTopsPx: number[] = [];
  for (const { label, severity, topPx } of labels) {
    if (usedTopsPx.some((usedTopPx) => Math.abs(usedTopPx - topPx) < heightPx)) continue;
    usedTopsPx.push(topPx);
    const element = createElement('span', 'plot-limit', host);
    element.append(label!);
    Object.assign(element.style, { top: `${topPx}px`, lineHeight: `${heightPx}px`, color: `var(--${severity})` });
  }
}
