import { AlertDialog } from 'radix-ui';
import { useState } from 'react';
import type { Confirmation } from './dialog-guard';
import './confirmation-dialog.css';

/** Asks a question on top of a `Modal`. Escape cancels, and the cancel button has the initial focus. */
export function ConfirmationDialog({ confirmation, onClose }: { confirmation: Confirmation; onClose(): void }) {
  const { title, text, confirmLabel, cancelLabel = 'Cancel', onConfirm } = confirmation;
  const [opener] = useState(document.activeElement);
  const focusInvalidFieldOrOpener = (event: Event) => {
    event.preventDefault();
    const target = opener?.closest('[role=dialog]')?.querySelector('[aria-invalid=true]') ?? opener;
    if (target instanceof HTMLElement) target.focus();
  };
  return (
    <AlertDialog.Root open onOpenChange={onClose}>
      <AlertDialog.Portal>
        <AlertDialog.Overlay className="modal-overlay confirmation-overlay" />
        <AlertDialog.Content className="confirmation form" onCloseAutoFocus={focusInvalidFieldOrOpener}>
          <AlertDialog.Title>{title}</AlertDialog.Title>
          <AlertDialog.Description>{text}</AlertDialog.Description>
          <div className="row actions">
            <AlertDialog.Action className="button" onClick={onConfirm}>
              {confirmLabel}
            </AlertDialog.Action>
            <AlertDialog.Cancel className="button primary">{cancelLabel}</AlertDialog.Cancel>
          </div>
        </AlertDialog.Content>
      </AlertDialog.Portal>
    </AlertDialog.Root>
  );
}
