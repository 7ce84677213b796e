import type { PanelProps } from '../../extension-api/panel-definition';
import { useStyleResolver } from '../../rendering/traces/signal-styles';
import { CurvePanel } from './curve-panel';
import { computeHistogramPlot, getConditionTrace } from './histogram-plot';
import type { HistogramSettings } from './settings';

export default function HistogramView({ traces, settings }: PanelProps<HistogramSettings>) {
  const resolveStyle = useStyleResolver();
  return (
    <CurvePanel
      label="Histogram"
      traces={traces}
      settings={settings}
      getDependency={(trace) => getConditionTrace(trace, settings)}
      computePlot={(scoped) => computeHistogramPlot(scoped, settings, resolveStyle)}
      marksValue
    />
  );
}
