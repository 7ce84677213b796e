import type { ReactNode } from 'react';
import { createStore, type StoreApi } from 'zustand/vanilla';
import type { DialogGuard } from './dialog-guard';
import { createServiceContext } from './service-context';

/** Holds the dialog or menu that is open. Opening one replaces the previous one. */
export interface DialogStore extends StoreApi<{ dialog: ReactNode }> {
  /** `dialog` may be a `lazy` component. */
  open(dialog: ReactNode): void;
  close(): void;
  /** Like `open`, but asks first if the open dialog has unsaved work. */
  confirmAndOpen(dialog: ReactNode): void;
  /** The guard of each mounted `Modal`. */
  guards: Set<DialogGuard>;
}

export function createDialogStore(): DialogStore {
  const store = createStore<{ dialog: ReactNode }>(() => ({ dialog: null }));
  const guards = new Set<DialogGuard>();
  const open = (dialog: ReactNode) => store.setState({ dialog });
  const confirmAndOpen = (dialog: ReactNode) => {
    const guard = guards.values().find(({ getState }) => getState().unsavedWork.size > 0);
    if (guard) guard.confirmDiscard(() => open(dialog));
    else open(dialog);
  };
  return { ...store, guards, open, confirmAndOpen, close: () => open(null) };
}

export const [provideDialogs, useDialogs] = createServiceContext<DialogStore>('DialogStore');
