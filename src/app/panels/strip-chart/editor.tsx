import type { EditorProps } from '../../extension-api/panel-definition';
import { getTraceStyles, RangeFields } from '../../rendering/settings/fields';
import { LimitFields } from '../../rendering/settings/limit-fields';
import type { StripChartSettings } from '../../rendering/strip-chart/settings';
import { CheckboxField, SelectField } from '../../ui/fields';

const ARRANGEMENT_OPTIONS = [
  ['auto', 'Automatic'],
  ['overlaid', 'Overlaid'],
  ['stacked', 'Stacked'],
] as const;

export function StripChartEditor({ traces, settings, onChange }: EditorProps<StripChartSettings>) {
  return (
    <>
      <SelectField
        label="Arrangement"
        value={settings.arrangement}
        options={ARRANGEMENT_OPTIONS}
        onChange={(arrangement) => onChange({ ...settings, arrangement })}
      />
      <RangeFields
        styles={getTraceStyles(traces)}
        label="Range"
        value={settings.range}
        onChange={(range) => onChange({ ...settings, range })}
      />
      <CheckboxField
        label="Draw the limits of alarm rules"
        value={settings.showsRuleLimits}
        onChange={(showsRuleLimits) => onChange({ ...settings, showsRuleLimits })}
      />
      <LimitFields
        limits={settings.limits}
        defaults={{ severity: 'alarm' }}
        traces={traces}
        unsetLabel="The first signal"
        onChange={(limits) => onChange({ ...settings, limits })}
      />
    </>
  );
}
