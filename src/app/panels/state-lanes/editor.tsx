import type { EditorProps } from '../../extension-api/panel-definition';
import { CheckboxField, SelectField } from '../../ui/fields';
import type { StatesSettings } from './settings';

const SPLIT_OPTIONS = [
  ['auto', 'Bits for fault words, states for the rest'],
  ['bits', 'One for each bit'],
  ['states', 'One for each signal'],
] as const;

export function StatesEditor({ settings, onChange }: EditorProps<StatesSettings>) {
  return (
    <>
      <SelectField
        label="Lanes"
        hint="States and bits take their names from the signal’s style."
        value={settings.split}
        options={SPLIT_OPTIONS}
        onChange={(split) => onChange({ ...settings, split })}
      />
      <CheckboxField
        label="Hide bits that were never set"
        value={settings.hidesQuiet}
        onChange={(hidesQuiet) => onChange({ ...settings, hidesQuiet })}
      />
    </>
  );
}
