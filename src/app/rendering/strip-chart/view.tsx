import { useLayoutEffect, useRef } from 'react';
import { useActiveSession } from '../../session/session-manager';
import { setText } from '../../ui/dom';
import { useFrameLoop } from '../frame-loop';
import { Legend } from '../traces/legend';
import { formatValue } from '../traces/reading';
import type { Trace } from '../traces/traces';
import { useFrame } from '../use-frame';
import { StripChart } from './chart';
import type { ChartOptions } from './settings';

export function StripChartView({ traces, settings }: { traces: readonly Trace[]; settings: ChartOptions }) {
  const frameLoop = useFrameLoop();
  const { view } = useActiveSession();
  const host = useRef<HTMLDivElement>(null);
  const chart = useRef<StripChart>(null);
  const legendNotes = useRef(new Map<string, HTMLElement | null>());

  useLayoutEffect(() => {
    const stripChart = new StripChart(host.current!, view, frameLoop.requestRedraw);
    chart.current = stripChart;
    return () => stripChart.destroy();
  }, [view, frameLoop]);

  useFrame((frame, hasTimeBudget) => {
    chart.current!.draw(frame, traces, settings, hasTimeBudget);
    if (!frame.shouldUpdateReadouts) return;
    for (const { traces: laneTraces, range, side } of chart.current!.lanes) {
      for (const trace of laneTraces) {
        const rangeText = side ? '' : `${formatValue(trace, range.min)} to ${formatValue(trace, range.max)}`;
        setText(legendNotes.current.get(trace.key), side === 'right' ? '▸' : rangeText);
      }
    }
  });

  return (
    <>
      <Legend traces={traces} noteRef={(key, element) => legendNotes.current.set(key, element)} />
      <div
        className="plot"
        ref={host}
        role="img"
        aria-label={`Chart of ${traces.map(({ label }) => label).join(', ')}`}
      />
    </>
  );
}
