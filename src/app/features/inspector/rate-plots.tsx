import { useMemo } from 'react';
import type { ChartOptions } from '../../rendering/strip-chart/settings';
import { StripChartView } from '../../rendering/strip-chart/view';
import type { Trace } from '../../rendering/traces/traces';
import { createVehicleData } from '../../session/telemetry';
import { useInspector } from './inspector-store';

const SETTINGS: ChartOptions = { arrangement: 'stacked', limits: [] };
const PLOTS = [
  { name: 'lagMs', label: 'Lag', unit: 'ms', decimals: 0, colour: 'pink' },
  { name: 'samplesPerSecond', label: 'Samples', unit: '/s', decimals: 0, colour: 'green' },
  { name: 'kilobytesPerSecond', label: 'Traffic', unit: 'kB/s', decimals: 1, colour: 'blue' },
] as const;

/** Plots the connection's lag and rates as a strip chart that shares the other charts' time axis and cursor. */
export function RatePlots() {
  const { rates } = useInspector();
  const traces = useMemo(() => {
    // No real vehicle has an empty id, so these traces get no coverage shading.
    const vehicle = createVehicleData('');
    return PLOTS.map(({ name, label, unit, decimals, colour }): Trace => {
      const style = { label, unit, decimals };
      return { key: name, vehicle, name, series: rates[name], style, label, colour, shadeIndex: 0, dashIndex: 0 };
    });
  }, [rates]);
  return <StripChartView traces={traces} settings={SETTINGS} />;
}
