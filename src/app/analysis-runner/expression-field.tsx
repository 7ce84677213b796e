import { type KeyboardEvent, useId, useLayoutEffect, useRef, useState } from 'react';
import { getCompletions, getRequiredPatterns } from '../../analysis';
import { MAX_EXPRESSION_LENGTH } from '../../analysis/definitions';
import type { DefinitionError } from '../../analysis/results';
import type { SetupEntry } from '../../analysis/setup/parse-notes';
import { useNameWarning } from '../ui/use-name-warning';
import type { DisplayUnit } from '../workspace/display-units';
import { describeSourceUnits } from './describe-source-units';
import './expression.css';

const MAX_COMPLETIONS = 7;

interface ExpressionFieldProps {
  label: string;
  value: string;
  onChange(value: string): void;
  names: readonly string[];
  setupEntries: readonly SetupEntry[];
  getDisplayUnit(name: string): DisplayUnit;
  error: DefinitionError | undefined;
  placeholder: string;
  hint?: string;
}

/** An expression input that completes names and functions at the caret, and highlights the text range of `error`. */
export function ExpressionField({
  label,
  value,
  onChange,
  names,
  setupEntries,
  getDisplayUnit,
  error,
  placeholder,
  hint,
}: ExpressionFieldProps) {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  /** The caret index while completions are shown, and otherwise undefined. */
  const [caret, setCaret] = useState<number>();
  const [activeIndex, setActiveIndex] = useState(0);
  const pendingCaret = useRef<number>(undefined);
  const completion = caret === undefined ? undefined : getCompletions(value, caret, names, setupEntries);
  const typedText = completion && value.slice(completion.from, completion.to);
  const options = completion?.options.slice(0, MAX_COMPLETIONS) ?? [];
  const isOpen = options.length > 0 && !options.some(({ insert }) => insert === typedText);
  const visibleError = value.trim() === '' ? undefined : error;
  const patterns = getRequiredPatterns({ channels: [{ name: '', expression: value }] });
  const nameWarning = useNameWarning(patterns, names);
  // A name that is still being completed is not a mistake.
  const warning = isOpen ? undefined : nameWarning;

  useLayoutEffect(() => {
    if (pendingCaret.current !== undefined)
      input.current!.setSelectionRange(pendingCaret.current, pendingCaret.current);
    pendingCaret.current = undefined;
  });
  const showCompletions = (caretIndex: number | undefined) => {
    setCaret(caretIndex);
    setActiveIndex(0);
  };
  const acceptCompletion = (insert: string) => {
    pendingCaret.current = completion!.from + insert.length;
    onChange(value.slice(0, completion!.from) + insert + value.slice(completion!.to));
    showCompletions(insert === 'setup(' ? pendingCaret.current : undefined);
  };
  const handleKeyDown = (event: KeyboardEvent<HTMLInputElement>) => {
    const step = event.key === 'ArrowDown' ? 1 : event.key === 'ArrowUp' ? -1 : 0;
    if (step !== 0 && !isOpen) showCompletions(event.currentTarget.selectionStart!);
    else if (step !== 0) setActiveIndex((activeIndex + step + options.length) % options.length);
    else if (isOpen && (event.key === 'Enter' || (event.key === 'Tab' && !event.shiftKey)))
      acceptCompletion((options[activeIndex] ?? options[0]!).insert);
    else return showCompletions(undefined);
    event.preventDefault();
  };

  return (
    <div className="field expression">
      <label htmlFor={id}>{label}</label>
      <input
        id={id}
        ref={input}
        className="input"
        role="combobox"
        aria-expanded={isOpen}
        data-takes-escape={isOpen}
        aria-controls={`${id}-options`}
        aria-autocomplete="list"
        aria-activedescendant={isOpen ? `${id}-${activeIndex}` : undefined}
        aria-invalid={visibleError !== undefined}
        aria-describedby={`${id}-help`}
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
        maxLength={MAX_EXPRESSION_LENGTH}
        placeholder={placeholder}
        value={value}
        onKeyDown={handleKeyDown}
        onBlur={() => showCompletions(undefined)}
        onChange={({ target }) => {
          const caretIndex = target.selectionStart!;
          onChange(target.value);
          const textBeforeCaret = target.value.slice(0, caretIndex);
          const isInQuotes = textBeforeCaret.split('"').length % 2 === 0;
          showCompletions(isInQuotes || /(?:[\w.]|\bsetup\()$/.test(textBeforeCaret) ? caretIndex : undefined);
        }}
      />
      <div id={`${id}-options`} className="expression-options" role="listbox" aria-label="Completions" hidden={!isOpen}>
        {options.map((option, index) => (
          // biome-ignore lint/a11y/useFocusableInteractive: the focus stays in the field, which names the active option
          <div
            key={option.label}
            id={`${id}-${index}`}
            role="option"
            aria-selected={index === activeIndex}
            onMouseDown={(event) => {
              event.preventDefault();
              acceptCompletion(option.insert);
            }}
          >
            {option.label} <span className="hint">{option.help}</span>
          </div>
        ))}
      </div>
      <p id={`${id}-help`} className={visibleError ? 'error' : warning ? 'warning' : 'hint'}>
        {visibleError?.message ?? warning ?? describeSourceUnits(patterns, names, getDisplayUnit) ?? hint}
        {visibleError && (
          <code className="expression-error">
            {value.slice(0, visibleError.from)}
            <mark>{value.slice(visibleError.from, visibleError.to) || ' '}</mark>
            {value.slice(visibleError.to)}
          </code>
        )}
      </p>
    </div>
  );
}
