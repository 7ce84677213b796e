import type { EditorProps } from '../../extension-api/panel-definition';
import { RangeFields, SignalField } from '../../rendering/settings/fields';
import { CheckboxField } from '../../ui/fields';
import { findMapVehicles } from './map-vehicles';
import type { MapSettings } from './settings';

export function MapEditor({ traces, settings, onChange }: EditorProps<MapSettings>) {
  const renderSignalField = (key: 'latitude' | 'longitude' | 'colourBy', label: string, unsetLabel: string) => (
    <SignalField
      label={label}
      unsetLabel={unsetLabel}
      traces={traces}
      value={settings[key]}
      onChange={(name) => onChange({ ...settings, [key]: name })}
    />
  );
  const styles = findMapVehicles(traces, settings, { vehicles: [], selected: undefined }).flatMap(
    ({ colourBy }) => colourBy?.style ?? [],
  );
  return (
    <>
      <div className="row">
        {renderSignalField('latitude', 'Latitude', 'Found by name')}
        {renderSignalField('longitude', 'Longitude', 'Found by name')}
      </div>
      <CheckboxField
        label="Colour by time gained or lost"
        value={settings.showsTimeLoss ?? false}
        onChange={(isOn) => onChange({ ...settings, showsTimeLoss: isOn || undefined })}
      />
      {renderSignalField('colourBy', 'Colour by', 'The first other signal')}
      <RangeFields
        styles={styles}
        label="Colour scale"
        value={settings.range}
        onChange={(range) => onChange({ ...settings, range })}
      />
    </>
  );
}
