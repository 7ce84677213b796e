import { Plus, X } from 'lucide-react';
import { type BudgetSettings, LAP_STATISTICS, type LapStatistic } from '../../../analysis/definitions';
import { CheckboxField, NumberField, SelectField, TextField } from '../../ui/fields';
import { IconButton } from '../../ui/icon-button';
import { SignalNameField } from '../../ui/name-field';
import { LimitFields } from './limit-fields';
import type { SectionProps } from './timing-fields';

const MAX_COLUMNS = 24;

interface ConsumptionKind extends Pick<BudgetSettings, 'statistic' | 'scale' | 'unit'> {
  label: string;
}

/** The ways to read the consumption signal. With a `scale`, the user need not type one. */
const CONSUMPTION_KINDS = {
  change: { label: 'Total used so far', statistic: 'change' },
  level: { label: 'Fuel level, or energy left', statistic: 'change', scale: -1 },
  'power-kw': { label: 'Power in kW', statistic: 'integral', scale: 1 / 3_600, unit: 'kWh' },
  'power-w': { label: 'Power in W', statistic: 'integral', scale: 1 / 3_600_000, unit: 'kWh' },
  'flow-l-h': { label: 'Fuel flow in L/h', statistic: 'integral', scale: 1 / 3_600, unit: 'L' },
  integral: { label: 'Another rate per second', statistic: 'integral' },
} satisfies Record<string, ConsumptionKind>;

type ConsumptionKindId = keyof typeof CONSUMPTION_KINDS;
const KIND_ENTRIES = Object.entries(CONSUMPTION_KINDS) as [ConsumptionKindId, ConsumptionKind][];

const BUDGET_CONSTRAINTS = {
  scale: {},
  targetPerLap: { isPositive: true },
  capacity: { isPositive: true },
  fromLap: { min: 0, isInteger: true },
  lastLap: { min: 1, isInteger: true },
};

export function StatisticFields({ names, value, onChange }: SectionProps<LapStatistic[]>) {
  return (
    <>
      {value.map((column, index) => (
        <div key={index} className="row laps-statistic">
          <SignalNameField
            label={`Lap table column ${index + 1}`}
            names={names}
            value={column.signal}
            onChange={(signal) => onChange(value.with(index, { ...column, signal }))}
          />
          <SelectField
            label="Statistic"
            value={column.statistic}
            options={LAP_STATISTICS.map((statistic) => [statistic, statistic] as const)}
            onChange={(statistic) => onChange(value.with(index, { ...column, statistic }))}
          />
          <IconButton
            icon={X}
            label={`Remove column ${index + 1}`}
            onClick={() => onChange(value.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div className="row">
        <button
          type="button"
          className="button"
          disabled={value.length >= MAX_COLUMNS}
          onClick={() => onChange([...value, { signal: '', statistic: 'max' }])}
        >
          <Plus aria-hidden /> Add a lap table column
        </button>
      </div>
    </>
  );
}

export function BudgetFields({ names, value, onChange }: SectionProps<BudgetSettings | undefined>) {
  const updateBudget = (change: Partial<BudgetSettings>) => onChange({ ...value!, ...change });
  const presets = KIND_ENTRIES.filter(
    ([, { statistic, scale }]) => scale && scale === value?.scale && statistic === value.statistic,
  );
  const [presetId] = presets.find(([, { unit }]) => unit === value?.unit) ?? presets[0] ?? [];
  const isOwnLevel = presetId === 'level' && value?.signal === (value?.remainingSignal ?? '');
  const selectConsumptionKind = (id: ConsumptionKindId) => {
    const { statistic, scale, unit }: ConsumptionKind = CONSUMPTION_KINDS[id];
    const remainingSignal = isOwnLevel ? undefined : value!.remainingSignal;
    updateBudget({
      statistic,
      scale: scale ?? (presetId ? undefined : value!.scale),
      unit: unit ?? value!.unit,
      // A level is also the amount that remains.
      remainingSignal: remainingSignal ?? ((id === 'level' && value!.signal) || undefined),
    });
  };
  const renderNumberField = (key: keyof typeof BUDGET_CONSTRAINTS, label: string, placeholder = '') => (
    <NumberField
      {...BUDGET_CONSTRAINTS[key]}
      required={key === 'lastLap' && value!.limits !== undefined}
      error={key === 'scale' && value!.scale === 0 ? 'Enter a number other than 0.' : undefined}
      label={label}
      placeholder={placeholder}
      value={value![key]}
      onChange={(next) => updateBudget({ [key]: next })}
    />
  );
  return (
    <>
      <CheckboxField
        label="Count energy or fuel"
        value={value !== undefined}
        onChange={(isOn) => onChange(isOn ? { signal: '', statistic: 'change' } : undefined)}
      />
      {value && (
        <>
          <div className="row">
            <SignalNameField
              label="Consumption signal"
              names={names}
              value={value.signal}
              onChange={(signal) =>
                updateBudget({ signal, ...(isOwnLevel && { remainingSignal: signal || undefined }) })
              }
            />
            <SelectField<ConsumptionKindId>
              label="Read as"
              value={presetId ?? value.statistic}
              options={KIND_ENTRIES.map(([id, { label }]) => [id, label] as const)}
              onChange={selectConsumptionKind}
            />
            {!presetId && renderNumberField('scale', 'Scale factor', '1')}
            <TextField
              label="Unit"
              maxLength={40}
              value={value.unit ?? ''}
              onChange={(unit) => updateBudget({ unit: unit || undefined })}
            />
          </div>
          <div className="row">
            {renderNumberField('targetPerLap', 'Target for a lap')}
            {renderNumberField('capacity', 'Capacity')}
            {renderNumberField('fromLap', 'Full at lap', '0')}
            {renderNumberField('lastLap', 'Race length in laps')}
            <SignalNameField
              label="Remaining signal"
              isOptional
              names={names}
              value={value.remainingSignal ?? ''}
              onChange={(name) => updateBudget({ remainingSignal: name || undefined })}
            />
          </div>
          <LimitFields
            names={names}
            value={value.limits ?? []}
            onChange={(limits) => updateBudget({ limits: limits.length > 0 ? limits : undefined })}
          />
        </>
      )}
    </>
  );
}
