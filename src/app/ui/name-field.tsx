import { useId } from 'react';
import { TextField } from './fields';
import { useNameWarning } from './use-name-warning';

const MAX_SUGGESTIONS = 50;

interface SignalNameFieldProps {
  label: string;
  names: readonly string[];
  value: string;
  onChange(value: string): void;
  hint?: string;
  error?: string;
  isOptional?: boolean;
}

/** A text field for a signal name, with suggestions from `names`. */
export function SignalNameField({ names, isOptional, hint, ...field }: SignalNameFieldProps) {
  const id = useId();
  const query = field.value.toLowerCase();
  const warning = useNameWarning(names.includes(field.value) ? [] : [field.value], names);
  const suggestions = names.filter((name) => name.toLowerCase().includes(query)).slice(0, MAX_SUGGESTIONS);
  return (
    <>
      <TextField
        {...field}
        list={id}
        maxLength={200}
        autoComplete="off"
        required={!isOptional}
        hint={hint}
        warning={warning}
      />
      <datalist id={id}>
        {suggestions.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}
