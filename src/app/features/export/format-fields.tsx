import { CheckboxField, NumberField, SelectField } from '../../ui/fields';
import type { ExportChoices } from './stored-choices';

const FORMAT_OPTIONS = [
  ['long', 'One row per sample'],
  ['wide', 'One column per signal'],
  ['parquet', 'Parquet'],
] as const;

interface FormatFieldsProps {
  choices: ExportChoices;
  /** The vehicles to export, in the order of the file. */
  vehicleIds: readonly string[];
  hasLaps: boolean;
  rateError: string | undefined;
  onChange(change: Partial<ExportChoices>): void;
}

export function FormatFields({ choices, vehicleIds, hasLaps, rateError, onChange }: FormatFieldsProps) {
  const wideClockHint = vehicleIds.length > 1 ? ` All cars' rows are on the clock of ${vehicleIds[0]}.` : '';
  const hint = {
    long: "CSV with each sample's exact value and the car's timestamp.",
    wide: `CSV at a fixed rate. Each cell has the latest value, and is empty in a gap.${wideClockHint}`,
    parquet: 'One row per sample, compressed, with units and state names. For Python, MATLAB and databases.',
  }[choices.format];
  const isWide = choices.format === 'wide';
  return (
    <>
      <div className="row">
        <SelectField
          label="Format"
          value={choices.format}
          options={FORMAT_OPTIONS}
          hint={hint}
          onChange={(format) => onChange({ format })}
        />
        {isWide && (
          <NumberField
            label="Rate (Hz)"
            value={choices.rateHz}
            error={rateError}
            onChange={(rateHz) => onChange({ rateHz })}
          />
        )}
      </div>
      {isWide && (
        <div className="row">
          <CheckboxField
            label="Add elapsed seconds"
            value={choices.includesElapsed}
            onChange={(includesElapsed) => onChange({ includesElapsed })}
          />
          {hasLaps && (
            <CheckboxField
              label="Add the lap number"
              value={choices.includesLap}
              onChange={(includesLap) => onChange({ includesLap })}
            />
          )}
        </div>
      )}
    </>
  );
}
