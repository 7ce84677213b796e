import { X } from 'lucide-react';
import { Dialog } from 'radix-ui';
import { type ReactNode, useEffect, useState } from 'react';
import { useStore } from 'zustand';
import { ConfirmationDialog } from './confirmation-dialog';
import { createDialogGuard, DialogGuardContext } from './dialog-guard';
import { useDialogs } from './dialog-store';
import { restoreFocus } from './dom';
import { IconButton } from './icon-button';
import { hasScreenKeyboard } from './screen-size';

interface ModalProps {
  title: string;
  onClose(): void;
  isWide?: boolean;
  children: ReactNode;
}

/** On a touch screen, focuses the dialog instead of its first field, whose keyboard would cover half of the form. */
function preventScreenKeyboard(event: Event): void {
  if (!hasScreenKeyboard()) return;
  event.preventDefault();
  (event.target as HTMLElement).focus();
}

/**
 * A dialog that is open while it is mounted. Import it only from lazily loaded modules, to keep Radix out of the
 * initial bundle. It asks before closing if its contents have called `useUnsavedWork`.
 */
export function Modal({ title, onClose, isWide, children }: ModalProps) {
  const [opener] = useState(document.activeElement);
  const [guard] = useState(createDialogGuard);
  const confirmation = useStore(guard, (state) => state.confirmation);
  const { guards } = useDialogs();
  useEffect(() => {
    guards.add(guard);
    return () => void guards.delete(guard);
  }, [guards, guard]);
  return (
    <Dialog.Root open onOpenChange={() => guard.confirmDiscard(onClose)}>
      <Dialog.Portal>
        <Dialog.Overlay className="modal-overlay" />
        <Dialog.Content
          className="modal"
          data-wide={isWide}
          aria-describedby={undefined}
          onEscapeKeyDown={(event) =>
            document.activeElement?.matches('[data-takes-escape=true]') && event.preventDefault()
          }
          onOpenAutoFocus={preventScreenKeyboard}
          onCloseAutoFocus={() => restoreFocus(opener)}
        >
          <Dialog.Title className="modal-title">{title}</Dialog.Title>
          <div className="modal-body">
            <DialogGuardContext value={guard}>{children}</DialogGuardContext>
          </div>
          {confirmation && (
            <ConfirmationDialog
              confirmation={confirmation}
              // Confirming may have asked the next question.
              onClose={() =>
                guard.getState().confirmation === confirmation && guard.setState({ confirmation: undefined })
              }
            />
          )}
          <Dialog.Close asChild>
            <IconButton icon={X} label="Close" className="modal-close" />
          </Dialog.Close>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

/** Closes a `Modal` whose edits apply immediately. */
export function DoneButton() {
  return <Dialog.Close className="button primary">Done</Dialog.Close>;
}
