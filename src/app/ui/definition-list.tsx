import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useDialogGuard, useHasInvalidEntry, useUnsavedWork } from './dialog-guard';
import './results.css';

interface DefinitionListProps {
  /** What one item is called, such as `channel`. */
  noun: string;
  items: { key: string; name: string; note: string; hasError: boolean }[];
  /** Undefined while a new definition is being edited. */
  selectedKey: string | undefined;
  onSelect(key: string | undefined): void;
  /** The form for the selected definition. */
  children: ReactNode;
}

/** A list of definitions beside the form that edits one of them. */
export function DefinitionList({ noun, items, selectedKey, onSelect, children }: DefinitionListProps) {
  const guard = useDialogGuard();
  const selectItem = (key: string | undefined) => key === selectedKey || guard.confirmDiscard(() => onSelect(key));
  return (
    <div className="definitions">
      {children}
      <div className="definitions-list">
        <button
          type="button"
          className="button"
          aria-pressed={selectedKey === undefined}
          onClick={() => selectItem(undefined)}
        >
          <Plus aria-hidden /> New {noun}
        </button>
        <ul aria-label={`The ${noun}s`}>
          {items.map(({ key, name, note, hasError }) => (
            <li key={key}>
              <button
                type="button"
                className="button quiet"
                aria-pressed={key === selectedKey}
                onClick={() => selectItem(key)}
              >
                <span>{name}</span>
                <span className={hasError ? 'error' : 'hint'}>{note}</span>
              </button>
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}

interface FormActionsProps {
  noun: string;
  isValid: boolean;
  /** Whether the form differs from the saved definition, or from a blank form if there is none. */
  isChanged: boolean;
  /** Undefined for a definition that is not saved yet. */
  onDelete: (() => void) | undefined;
  /** Replaces the form with one for a copy of the saved definition. */
  onDuplicate?: (() => void) | undefined;
}

export function FormActions({ noun, isValid, isChanged, onDelete, onDuplicate }: FormActionsProps) {
  const guard = useDialogGuard();
  const hasInvalidEntry = useHasInvalidEntry();
  useUnsavedWork(
    isChanged ? `${onDelete ? `The change to this ${noun}` : `The new ${noun}`} is not saved.` : undefined,
  );
  return (
    <div className="row actions definitions-actions">
      {onDelete && (
        <button type="button" className="button" onClick={onDelete}>
          Delete
        </button>
      )}
      {onDuplicate && (
        <button type="button" className="button" onClick={() => guard.confirmDiscard(onDuplicate)}>
          Duplicate
        </button>
      )}
      {onDelete && <p className="hint">{isChanged || hasInvalidEntry ? 'Not saved yet' : 'Saved'}</p>}
      <button type="submit" className="button primary" disabled={!isValid || !isChanged || hasInvalidEntry}>
        {onDelete ? 'Save' : `Add the ${noun}`}
      </button>
    </div>
  );
}

/**
 * Returns `list` with the entries that match `isTarget` replaced by `item`, or removed if `item` is undefined. Appends
 * `item` if none matches.
 */
export function replaceItem<T>(list: readonly T[], isTarget: (entry: T) => boolean, item?: T): T[] {
  const replacement = item ? [item] : [];
  return list.some(isTarget)
    ? list.flatMap((entry) => (isTarget(entry) ? replacement : [entry]))
    : [...list, ...replacement];
}
