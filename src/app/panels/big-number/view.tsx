import { useLayoutEffect, useRef, useState } from 'react';
import { isEnumeration } from '../../../protocol/named-values';
import type { PanelProps } from '../../extension-api/panel-definition';
import { computeColumnCount } from '../../rendering/canvas/grid';
import type { Trace } from '../../rendering/traces/traces';
import { useFrame } from '../../rendering/use-frame';
import { setCssVariable } from '../../ui/dom';
import './big-number.css';
import type { NumberSettings } from './settings';
import { NumberTile } from './tile';

const TILE_ASPECT_RATIO = 1.7;
/** A wider reading, such as a timestamp, shrinks its own font without affecting the other tiles. */
const MAX_SHARED_WIDTH_EM = 6;

export function NumberView({ traces, settings }: PanelProps<NumberSettings>) {
  const root = useRef<HTMLUListElement>(null);
  const [widthsEm] = useState(() => new WeakMap<Trace, number>());
  // All numeric tiles use the font size that fits the widest reading, so that a row shares one baseline.
  useFrame(({ shouldUpdateReadouts }) => {
    if (!shouldUpdateReadouts) return;
    const widths = traces.map((trace) => (isEnumeration(trace.style) ? 0 : (widthsEm.get(trace) ?? 0)));
    setCssVariable(
      root.current,
      '--shared-em',
      Math.max(0, ...widths.filter((widthEm) => widthEm <= MAX_SHARED_WIDTH_EM)),
    );
  });
  useLayoutEffect(() => {
    const list = root.current!;
    const resizeObserver = new ResizeObserver(() => {
      const columnCount = computeColumnCount(traces.length, list.offsetWidth, list.offsetHeight, TILE_ASPECT_RATIO);
      list.style.gridTemplateColumns = `repeat(auto-fill, minmax(max(min(6rem, 100%), ${99.9 / columnCount}%), 1fr))`;
    });
    resizeObserver.observe(list, { box: 'border-box' });
    return () => resizeObserver.disconnect();
  }, [traces.length]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: many tiles scroll, and the keyboard must reach them
    <ul className="number-tiles" ref={root} aria-label="Values" tabIndex={0}>
      {traces.map((trace) => (
        <NumberTile key={trace.key} trace={trace} settings={settings} widthsEm={widthsEm} />
      ))}
    </ul>
  );
}
