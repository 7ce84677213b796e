import type { EditorProps } from '../../extension-api/panel-definition';
import { CountField, getTraceStyles, RangeFields } from '../../rendering/settings/fields';
import { LimitFields } from '../../rendering/settings/limit-fields';
import { SelectField } from '../../ui/fields';
import { type HeatmapSettings, MAX_CELLS } from './settings';

const WORST_CELL_OPTIONS = [
  ['furthest', 'Furthest from the mean'],
  ['lowest', 'Lowest'],
  ['highest', 'Highest'],
] as const;

export function HeatmapEditor({ traces, settings, onChange }: EditorProps<HeatmapSettings>) {
  const updateSettings = (patch: Partial<HeatmapSettings>) => onChange({ ...settings, ...patch });
  return (
    <>
      <SelectField
        label="The worst cell is"
        value={settings.worst}
        options={WORST_CELL_OPTIONS}
        onChange={(worst) => updateSettings({ worst })}
      />
      <div className="row">
        <CountField
          label="Columns"
          max={MAX_CELLS}
          placeholder="To fit"
          value={settings.columns}
          onChange={(columns) => updateSettings({ columns })}
        />
        <CountField
          label="Cells expected"
          max={MAX_CELLS}
          placeholder="As numbered"
          value={settings.cells}
          onChange={(cells) => updateSettings({ cells })}
        />
      </div>
      <RangeFields
        styles={getTraceStyles(traces)}
        label="Colour scale"
        value={settings.range}
        onChange={(range) => updateSettings({ range })}
      />
      <LimitFields
        limits={settings.limits}
        defaults={{ severity: 'alarm', side: 'above' }}
        traces={traces}
        unsetLabel="Every cell"
        onChange={(limits) => updateSettings({ limits })}
      />
    </>
  );
}
