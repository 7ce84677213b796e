import type { EditorProps } from '../../extension-api/panel-definition';
import { RangeFields, SignalField } from '../../rendering/settings/fields';
import { SelectField } from '../../ui/fields';
import { findScatterSeries } from './scatter-series';
import type { ScatterSettings } from './settings';

const AXES_OPTIONS = [
  ['auto', 'Equal for equal units'],
  ['equal', 'Equal'],
  ['free', 'Fill the panel'],
] as const;

const SCOPE_OPTIONS = [
  ['view', 'The visible span'],
  ['laps', 'Each lap of the lap overlay'],
] as const;

export function ScatterEditor({ traces, settings, onChange }: EditorProps<ScatterSettings>) {
  const updateSettings = (patch: Partial<ScatterSettings>) => onChange({ ...settings, ...patch });
  const seriesList = findScatterSeries(traces, settings, []);
  return (
    <>
      <div className="row">
        <SignalField
          label="X"
          unsetLabel="The first signal"
          traces={traces}
          value={settings.x}
          onChange={(x) => updateSettings({ x })}
        />
        <SignalField
          label="Y"
          unsetLabel="The next signal"
          traces={traces}
          value={settings.y}
          onChange={(y) => updateSettings({ y })}
        />
      </div>
      <SelectField
        label="Over"
        value={settings.scope ?? 'view'}
        options={SCOPE_OPTIONS}
        onChange={(scope) => updateSettings({ scope })}
      />
      <SelectField
        label="Axes"
        value={settings.axes}
        options={AXES_OPTIONS}
        onChange={(axes) => updateSettings({ axes })}
      />
      <RangeFields
        styles={seriesList.map(({ x }) => x.style)}
        label="X"
        value={settings.xRange}
        onChange={(xRange) => updateSettings({ xRange })}
      />
      <RangeFields
        styles={seriesList.map(({ y }) => y.style)}
        label="Y"
        value={settings.yRange}
        onChange={(yRange) => updateSettings({ yRange })}
      />
    </>
  );
}
