import { Plus, X } from 'lucide-react';
import { type BudgetLimit, MAX_BUDGET_LIMITS } from '../../../analysis/definitions';
import { ValueField } from '../../rendering/settings/value-field';
import { useSelectedVehicleStyles } from '../../rendering/traces/signal-styles';
import { SelectField } from '../../ui/fields';
import { IconButton } from '../../ui/icon-button';
import { SignalNameField } from '../../ui/name-field';
import type { SectionProps } from './timing-fields';

/** Edits the signals that are projected to the last lap. A limit's `value` is NaN until it is entered. */
export function LimitFields({ names, value: limits, onChange }: SectionProps<BudgetLimit[]>) {
  const getStyle = useSelectedVehicleStyles();
  const updateLimit = (index: number, change: Partial<BudgetLimit>) =>
    onChange(limits.with(index, { ...limits[index]!, ...change }));
  return (
    <>
      {limits.map(({ signal, side, value }, index) => (
        <div key={index} className="row laps-statistic">
          <SignalNameField
            label={`Projected signal ${index + 1}`}
            names={names}
            value={signal}
            onChange={(name) => updateLimit(index, { signal: name })}
          />
          <SelectField
            label="Must not go"
            value={side}
            options={[
              ['above', 'Above'],
              ['below', 'Below'],
            ]}
            onChange={(next) => updateLimit(index, { side: next })}
          />
          <ValueField
            styles={[getStyle(signal)]}
            label="Limit"
            required
            value={Number.isNaN(value) ? undefined : value}
            onChange={(next) => updateLimit(index, { value: next ?? Number.NaN })}
          />
          <IconButton
            icon={X}
            label={`Remove projected signal ${index + 1}`}
            onClick={() => onChange(limits.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div className="row">
        <button
          type="button"
          className="button"
          disabled={limits.length >= MAX_BUDGET_LIMITS}
          onClick={() => onChange([...limits, { signal: '', side: 'above', value: Number.NaN }])}
        >
          <Plus aria-hidden /> Project a signal to the last lap
        </button>
      </div>
    </>
  );
}
