/** Lets the contents of a `Modal` ask the user before work is discarded. */

import { createContext, use, useEffect, useId } from 'react';
import { useStore } from 'zustand';
import { createStore, type StoreApi } from 'zustand/vanilla';

export interface Confirmation {
  title: string;
  text: string;
  confirmLabel: string;
  cancelLabel?: string;
  onConfirm(): void;
}

interface UnsavedWork {
  /** A sentence that says what would be lost. */
  text: string;
  isInvalidEntry: boolean;
}

interface DialogGuardState {
  /** Keyed by the id of the component that reported it. */
  unsavedWork: ReadonlyMap<string, UnsavedWork>;
  /** The question that is on screen. */
  confirmation: Confirmation | undefined;
}

export interface DialogGuard extends StoreApi<DialogGuardState> {
  confirm(confirmation: Confirmation): void;
  /** Runs `action`, which discards the dialog's unsaved work. If there is any, the user must confirm first. */
  confirmDiscard(action: () => void): void;
}

export function createDialogGuard(): DialogGuard {
  const store = createStore<DialogGuardState>(() => ({ unsavedWork: new Map(), confirmation: undefined }));
  const confirm = (confirmation: Confirmation) => store.setState({ confirmation });
  return {
    ...store,
    confirm,
    confirmDiscard(action) {
      const texts = Array.from(store.getState().unsavedWork.values(), ({ text }) => text);
      if (texts.length === 0) return action();
      confirm({
        title: 'Discard what you entered?',
        text: texts.join(' '),
        confirmLabel: 'Discard',
        cancelLabel: 'Keep editing',
        onConfirm: action,
      });
    },
  };
}

/** Undefined outside a `Modal`. */
export const DialogGuardContext = createContext<DialogGuard | undefined>(undefined);

export function useDialogGuard(): DialogGuard {
  const guard = use(DialogGuardContext);
  if (!guard) throw new Error('useDialogGuard was called outside a Modal');
  return guard;
}

/**
 * While `text` is defined, closing the enclosing `Modal`, if there is one, shows it and asks for confirmation. The browser
 * asks before it reloads or closes the tab.
 */
export function useUnsavedWork(text: string | undefined, { isInvalidEntry = false } = {}): void {
  const guard = use(DialogGuardContext);
  const id = useId();
  useEffect(() => {
    if (!guard || text === undefined) return;
    guard.setState(({ unsavedWork }) => ({ unsavedWork: new Map(unsavedWork).set(id, { text, isInvalidEntry }) }));
    const confirmUnload = (event: Event) => event.preventDefault();
    window.addEventListener('beforeunload', confirmUnload);
    return () => {
      window.removeEventListener('beforeunload', confirmUnload);
      guard.setState(({ unsavedWork }) => ({ unsavedWork: new Map([...unsavedWork].filter(([key]) => key !== id)) }));
    };
  }, [guard, id, text, isInvalidEntry]);
}

/** Whether a field of the enclosing `Modal` shows text that it has rejected. */
export function useHasInvalidEntry(): boolean {
  return useStore(useDialogGuard(), ({ unsavedWork }) => [...unsavedWork.values()].some((work) => work.isInvalidEntry));
}
