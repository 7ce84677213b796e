import type { EditorProps } from '../../extension-api/panel-definition';
import { CountField, getTraceStyles, RangeFields } from '../../rendering/settings/fields';
import { LimitFields } from '../../rendering/settings/limit-fields';
import { CheckboxField } from '../../ui/fields';
import { DEFAULT_TREND_S, MAX_TREND_S, type NumberSettings } from './settings';

export function NumberEditor({ traces, settings, onChange }: EditorProps<NumberSettings>) {
  const updateSettings = (patch: Partial<NumberSettings>) => onChange({ ...settings, ...patch });
  return (
    <>
      <div className="row">
        <CheckboxField label="Show a bar" value={settings.hasBar} onChange={(hasBar) => updateSettings({ hasBar })} />
        <CheckboxField
          label="Show the trend"
          value={settings.hasTrend}
          onChange={(hasTrend) => updateSettings({ hasTrend })}
        />
      </div>
      {settings.hasBar && (
        <RangeFields
          styles={getTraceStyles(traces)}
          label="Bar"
          value={settings.range}
          onChange={(range) => updateSettings({ range })}
        />
      )}
      {settings.hasTrend && (
        <CountField
          label="Trend over (s)"
          max={MAX_TREND_S}
          placeholder={String(DEFAULT_TREND_S)}
          value={settings.trendS}
          onChange={(trendS) => updateSettings({ trendS })}
        />
      )}
      <LimitFields
        limits={settings.limits}
        defaults={{ severity: 'alarm', side: 'above' }}
        traces={traces}
        unsetLabel="Every signal"
        onChange={(limits) => updateSettings({ limits })}
      />
    </>
  );
}
