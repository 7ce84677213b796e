import type { EditorProps } from '../../extension-api/panel-definition';
import { CountField, getTraceStyles, RangeFields } from '../../rendering/settings/fields';
import { ValueField } from '../../rendering/settings/value-field';
import { useSelectedVehicleStyles } from '../../rendering/traces/signal-styles';
import { NumberField, SelectField, TextField } from '../../ui/fields';
import { formatLimit } from '../../workspace/display-units';
import { type HistogramSettings, MAX_BINS, type Scope, type SpectrumSettings } from './settings';

const SCOPE_OPTIONS = [
  ['view', 'The visible span'],
  ['lap', 'The lap at the cursor'],
  ['cursor', 'The 5 s before the cursor'],
  ['all', 'All loaded data'],
  ['laps', 'Each lap of the lap overlay'],
] as const;
const SIDE_OPTIONS = [
  ['above', 'Above'],
  ['below', 'Below'],
] as const;
const BUMP_OPTIONS = [
  ['none', 'Not a damper'],
  ['positive', 'Bump is positive'],
  ['negative', 'Bump is negative'],
] as const;

function ScopeField(props: { value: Scope; onChange(scope: Scope): void }) {
  return <SelectField label="Over" options={SCOPE_OPTIONS} {...props} />;
}

export function HistogramEditor({ traces, settings, onChange }: EditorProps<HistogramSettings>) {
  const getStyle = useSelectedVehicleStyles();
  const update = (patch: Partial<HistogramSettings>) => onChange({ ...settings, ...patch });
  return (
    <>
      <div className="row">
        <ScopeField value={settings.scope} onChange={(scope) => update({ scope })} />
        <CountField
          label="Bins"
          placeholder="Automatic"
          max={MAX_BINS}
          value={settings.bins}
          onChange={(bins) => update({ bins })}
        />
      </div>
      <RangeFields
        styles={getTraceStyles(traces)}
        label="Value"
        value={settings.range}
        onChange={(range) => update({ range })}
      />
      <div className="row">
        <TextField
          label="Only when"
          placeholder="Always"
          hint="A signal or a math channel"
          value={settings.conditionSignal ?? ''}
          onChange={(name) => update({ conditionSignal: name || undefined })}
        />
        <SelectField
          label="Is"
          value={settings.conditionSide}
          options={SIDE_OPTIONS}
          onChange={(conditionSide) => update({ conditionSide })}
        />
        <ValueField
          styles={[getStyle(settings.conditionSignal ?? '')]}
          label="Threshold"
          placeholder={formatLimit(getStyle(settings.conditionSignal ?? ''), 0)}
          value={settings.conditionValue}
          onChange={(conditionValue) => update({ conditionValue })}
        />
      </div>
      <div className="row">
        <SelectField
          label="Damper speed"
          value={settings.bump}
          options={BUMP_OPTIONS}
          onChange={(bump) => update({ bump })}
        />
        {settings.bump !== 'none' && (
          <ValueField
            styles={getTraceStyles(traces)}
            label="High speed above"
            isPositive
            value={settings.highSpeedAbove}
            onChange={(highSpeedAbove) => update({ highSpeedAbove })}
          />
        )}
      </div>
    </>
  );
}

export function SpectrumEditor({ settings, onChange }: EditorProps<SpectrumSettings>) {
  const update = (patch: Partial<SpectrumSettings>) => onChange({ ...settings, ...patch });
  return (
    <>
      <ScopeField value={settings.scope} onChange={(scope) => update({ scope })} />
      <div className="row">
        <NumberField
          label="Resolution (Hz)"
          placeholder="0.25"
          isPositive
          value={settings.resolutionHz}
          onChange={(resolutionHz) => update({ resolutionHz })}
        />
        <NumberField
          label="Highest frequency (Hz)"
          placeholder="Half the sample rate"
          isPositive
          value={settings.maxHz}
          onChange={(maxHz) => update({ maxHz })}
        />
      </div>
    </>
  );
}
