import { type ComponentProps, type ReactNode, useId, useState } from 'react';
import { findPatternError, splitPatterns } from '../../protocol/glob';
import { useUnsavedWork } from './dialog-guard';
import { findConstraintError, type NumberConstraints, type ParseResult, parseNumber } from './parse-number';
import { hasScreenKeyboard } from './screen-size';

interface FieldProps {
  label: string;
  hint?: string;
  /** A likely mistake that does not prevent saving. It replaces `hint`. */
  warning?: string | undefined;
  error?: string;
}

type ControlProps = Pick<ComponentProps<'input'>, 'id' | 'aria-invalid' | 'aria-describedby'>;

function Field({ label, hint, warning, error, children }: FieldProps & { children(control: ControlProps): ReactNode }) {
  const id = useId();
  const helpText = error ?? warning ?? hint;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, 'aria-invalid': error !== undefined, 'aria-describedby': helpText && `${id}-help` })}
      {helpText && (
        <p id={`${id}-help`} className={error ? 'error' : warning ? 'warning' : 'hint'} role={error && 'alert'}>
          {helpText}
        </p>
      )}
    </div>
  );
}

interface ValueProps<T> extends FieldProps, Omit<ComponentProps<'input'>, 'value' | 'onChange'> {
  value: T;
  onChange(value: T): void;
}

export function TextField({ label, hint, warning, error, onChange, autoFocus, ...input }: ValueProps<string>) {
  return (
    <Field label={label} hint={hint} warning={warning} error={error}>
      {(control) => (
        <input
          className="input"
          spellCheck={false}
          autoCapitalize="off"
          maxLength={256}
          // biome-ignore lint/a11y/noAutofocus: only a dialog's first empty field sets it
          autoFocus={autoFocus && !hasScreenKeyboard()}
          {...control}
          {...input}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

interface ParsedProps<T> extends ValueProps<T> {
  format(value: T): string;
  parse(text: string): ParseResult<T>;
}

/**
 * A text field whose value is parsed. It calls `onChange` only with valid values, and shows parse errors as the user
 * types. While the text is invalid, the value is the one from before the edit, and never that of a valid prefix. Any
 * error prevents the enclosing form from being submitted.
 */
export function ParsedField<T>({ value, onChange, format, parse, ...fieldProps }: ParsedProps<T>) {
  const [draft, setDraft] = useState<{ text: string; initialValue: T }>();
  const parsed = draft && parse(draft.text);
  const parseError = parsed && 'error' in parsed ? parsed.error : undefined;
  const error = parseError ?? fieldProps.error;
  useUnsavedWork(parseError && `${fieldProps.label} is not saved. ${parseError}`, { isInvalidEntry: true });
  return (
    <TextField
      {...fieldProps}
      ref={(input) => input?.setCustomValidity(error ?? '')}
      value={draft?.text ?? format(value)}
      error={error}
      onBlur={(event) => {
        if (parseError === undefined) setDraft(undefined);
        fieldProps.onBlur?.(event);
      }}
      onChange={(text) => {
        const result = parse(text);
        const initialValue = draft ? draft.initialValue : value;
        setDraft({ text, initialValue });
        onChange('value' in result ? result.value : initialValue);
      }}
    />
  );
}

type NumberFieldProps = Omit<ValueProps<number | undefined>, 'min' | 'max'> & NumberConstraints;

/** An empty field has the value undefined. */
export function NumberField({ min, max, isInteger, isPositive, ...props }: NumberFieldProps) {
  const constraints = { min, max, isInteger, isPositive };
  // A phone's numeric keyboard may have no minus sign.
  const isUnsigned = isPositive || (min !== undefined && min >= 0);
  return (
    <ParsedField
      inputMode={isUnsigned ? (isInteger ? 'numeric' : 'decimal') : undefined}
      {...props}
      error={props.error ?? (props.value === undefined ? undefined : findConstraintError(props.value, constraints))}
      format={(value) => String(value ?? '')}
      parse={(text) => parseNumber(text, constraints)}
    />
  );
}

/** A comma-separated list of signal names and glob patterns. */
export function PatternsField(props: ValueProps<string[]>) {
  const parse = (text: string) => {
    const value = splitPatterns(text);
    const error = findPatternError(value);
    return error ? { error: `In “${error.pattern}”, ${error.reason}.` } : { value };
  };
  return (
    <ParsedField<string[]> maxLength={20_000} {...props} format={(patterns) => patterns.join(', ')} parse={parse} />
  );
}

interface SelectProps<T> extends FieldProps {
  value: T;
  options: readonly (readonly [value: T, label: string])[];
  onChange(value: T): void;
}

export function SelectField<T extends string>({ value, options, onChange, ...field }: SelectProps<T>) {
  return (
    <Field {...field}>
      {(control) => (
        <select
          className="input"
          {...control}
          value={value}
          onChange={(event) => onChange(options[event.target.selectedIndex]![0])}
        >
          {options.map(([option, label]) => (
            <option key={option} value={option}>
              {label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function CheckboxField({
  label,
  value,
  onChange,
}: {
  label: string;
  value: boolean;
  onChange(value: boolean): void;
}) {
  return (
    <label className="check">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.target.checked)} />
      {label}
    </label>
  );
}
