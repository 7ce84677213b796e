import type { ComponentProps } from 'react';
import { NumberField } from '../../ui/fields';
import { type DisplayUnit, hasSameConversion, toDisplayLimit, toSourceValue } from '../../workspace/display-units';

interface ValueFieldProps extends ComponentProps<typeof NumberField> {
  /** The styles of the signals that the value applies to. */
  styles: readonly DisplayUnit[];
}

/** Edits a value that is stored in its signals' source unit. It is typed in their display unit, if they all share one. */
export function ValueField({ styles, label, value, onChange, hint, ...props }: ValueFieldProps) {
  const style = styles.find(({ conversion }) => conversion);
  if (!style || !styles.every((other) => hasSameConversion(other, style))) {
    const unitHint = style && "In each signal's own unit, before conversion";
    return <NumberField {...props} label={label} hint={hint ?? unitHint} value={value} onChange={onChange} />;
  }
  // The rounding makes 140 °F exactly 60 °C, so that a value on the limit is not beyond it.
  const toStoredValue = (typed: number) => Number(Number(toSourceValue(style, typed).toFixed(12)).toPrecision(12));
  return (
    <NumberField
      {...props}
      label={`${label} (${style.unit})`}
      hint={hint}
      value={value === undefined ? value : toDisplayLimit(style, value, 6)}
      onChange={(typed) => onChange(typed === undefined ? typed : toStoredValue(typed))}
    />
  );
}
