import type { EditorProps } from '../../extension-api/panel-definition';
import { CheckboxField, SelectField } from '../../ui/fields';
import { TABLE_COLUMNS, type TablePanelColumn, type TableSettings } from './settings';
import { COLUMN_HEADINGS } from './statistics';

const SORT_OPTIONS = [
  ['', 'The order of the signals'] as const,
  ...TABLE_COLUMNS.map((column) => [column, COLUMN_HEADINGS[column]] as const),
];

export function TableEditor({ settings, onChange }: EditorProps<TableSettings>) {
  return (
    <>
      <SelectField<TablePanelColumn | ''>
        label="Sort by"
        value={settings.sortBy ?? ''}
        options={SORT_OPTIONS}
        onChange={(sortBy) => onChange({ ...settings, sortBy: sortBy || undefined })}
      />
      {settings.sortBy && (
        <CheckboxField
          label="Highest first"
          value={settings.isDescending}
          onChange={(isDescending) => onChange({ ...settings, isDescending })}
        />
      )}
    </>
  );
}
