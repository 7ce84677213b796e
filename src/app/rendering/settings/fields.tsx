import { useState } from 'react';
import type { ValueRange } from '../../../series/extremes';
import { useUnsavedWork } from '../../ui/dialog-guard';
import { NumberField, SelectField } from '../../ui/fields';
import type { DisplayUnit } from '../../workspace/display-units';
import type { Trace } from '../traces/traces';
import { getSignalNames } from '../traces/vehicles';
import { ValueField } from './value-field';

interface SettingProps<T> {
  label: string;
  value: T | undefined;
  onChange(value: T | undefined): void;
}

/**
 * Edits a fixed range, which is undefined while both ends are empty. While the range is incomplete or reversed, the
 * value is the one from before the edit.
 */
export function RangeFields({
  label,
  value,
  onChange,
  styles,
}: SettingProps<ValueRange> & { styles: readonly DisplayUnit[] }) {
  const [draft, setDraft] = useState<Partial<ValueRange> & { initialValue: ValueRange | undefined }>();
  const { min, max } = draft ?? value ?? {};
  const handleChange = (next: Partial<ValueRange>) => {
    const initialValue = draft ? draft.initialValue : value;
    setDraft({ ...next, initialValue });
    if (next.min === undefined && next.max === undefined) onChange(undefined);
    else if (next.min !== undefined && next.max !== undefined && next.min < next.max)
      onChange({ min: next.min, max: next.max });
    else onChange(initialValue);
  };
  const isReversed = min !== undefined && max !== undefined && min >= max;
  const error = isReversed ? 'The maximum must be greater than the minimum.' : undefined;
  const hint = (min === undefined) !== (max === undefined) ? 'Enter both minimum and maximum, or neither.' : undefined;
  const problem = error ?? hint;
  const finishEdit = () => problem === undefined && setDraft(undefined);
  useUnsavedWork(draft && problem && `${label} is not saved. ${problem}`, { isInvalidEntry: true });
  return (
    <div className="row">
      <ValueField
        styles={styles}
        label={`${label} minimum`}
        placeholder="Automatic"
        hint={min === undefined ? hint : undefined}
        onBlur={finishEdit}
        value={min}
        onChange={(next) => handleChange({ min: next, max })}
      />
      <ValueField
        styles={styles}
        label={`${label} maximum`}
        placeholder="Automatic"
        hint={max === undefined ? hint : undefined}
        error={error}
        onBlur={finishEdit}
        value={max}
        onChange={(next) => handleChange({ min, max: next })}
      />
    </div>
  );
}

interface SignalFieldProps extends SettingProps<string> {
  traces: readonly Trace[];
  /** The label of the option that selects no signal. */
  unsetLabel: string;
}

/** Selects one of the panel's signals. */
export function SignalField({ label, value, onChange, traces, unsetLabel }: SignalFieldProps) {
  const names = new Set([...getSignalNames(traces), ...(value ? [value] : [])]);
  return (
    <SelectField
      label={label}
      value={value ?? ''}
      options={[['', unsetLabel], ...[...names].map((name) => [name, name] as const)]}
      onChange={(name) => onChange(name || undefined)}
    />
  );
}

/** Edits an optional integer from 1 to `max`. */
export function CountField(props: SettingProps<number> & { max: number; placeholder: string }) {
  return <NumberField {...props} min={1} isInteger />;
}

/** Returns the styles of the traces of the signal `name`, or of all traces if it is undefined. */
export function getTraceStyles(traces: readonly Trace[], name?: string): DisplayUnit[] {
  return traces.flatMap((trace) => (trace.name === (name ?? trace.name) ? trace.style : []));
}
