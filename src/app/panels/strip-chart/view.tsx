import { useMemo } from 'react';
import { useStore } from 'zustand';
import { useShallow } from 'zustand/react/shallow';
import type { PanelProps } from '../../extension-api/panel-definition';
import { formatLimitLabel } from '../../rendering/strip-chart/limit-labels';
import type { ChartLimit, StripChartSettings } from '../../rendering/strip-chart/settings';
import { StripChartView } from '../../rendering/strip-chart/view';
import { useComparedTraces } from '../../rendering/traces/overlays';
import { useActiveSession } from '../../session/session-manager';

const LINE_SEVERITIES = { info: 'muted', warning: 'warning', critical: 'alarm' } as const;

/** A strip chart with the limits of the alarm rules on its signals. */
export function StripChartPanelView({ traces, settings }: PanelProps<StripChartSettings>) {
  const comparedTraces = useComparedTraces(traces);
  const limitsByTrace = useStore(
    useActiveSession().analysis,
    useShallow(({ results }) =>
      traces.map(({ vehicle, name }) => results.get(vehicle.id)?.analysis.ruleLimits.get(name)),
    ),
  );
  const options = useMemo(() => {
    const ruleLimits = traces.flatMap(({ name, style }, index) =>
      (limitsByTrace[index] ?? []).map(
        ({ ruleName, severity, value }): ChartLimit => ({
          signal: name,
          value,
          severity: LINE_SEVERITIES[severity],
          label: formatLimitLabel(ruleName, severity === 'critical', value, style),
        }),
      ),
    );
    return settings.showsRuleLimits && ruleLimits.length > 0
      ? { ...settings, limits: [...settings.limits, ...ruleLimits] }
      : settings;
  }, [traces, settings, limitsByTrace]);
  return <StripChartView traces={comparedTraces} settings={options} />;
}
