import { useEffect, useRef } from 'react';
import { matchKeybindingPress, parseKeybinding } from 'tinykeys';
import { type Command, useCommandRegistry } from './command-registry';

/** Registers `commands` for as long as the component is mounted. */
export function useCommands(commands: Command[]): void {
  const commandRegistry = useCommandRegistry();
  const commandsRef = useRef(commands);
  commandsRef.current = commands;
  const serializedCommands = JSON.stringify(commands);
  useEffect(() => {
    const registered = (JSON.parse(serializedCommands) as Command[]).map((command, index) => ({
      ...command,
      run: () => commandsRef.current[index]?.run(),
    }));
    return commandRegistry.register(registered);
  }, [commandRegistry, serializedCommands]);
}

/** How the user has operated the focused control since it received focus. */
interface ControlUse {
  clickedElement?: Element | null;
  editedElement?: EventTarget | null;
}

const CONTROL_SELECTOR = 'input, select, button, summary, [role=tab]';
const TEXT_FIELD_SELECTOR = 'textarea, input:not([type=checkbox], [type=radio], [type=range], [type=file])';

/** Whether the focused element handles this key itself, so the command must not run. */
function isHandledByTarget(
  { target, key, ctrlKey, metaKey, altKey, defaultPrevented }: KeyboardEvent,
  { worksInFields }: Command,
  { clickedElement, editedElement }: ControlUse,
): boolean {
  if (defaultPrevented || !(target instanceof Element)) return defaultPrevented;
  if (target.closest('[role=dialog], [role=alertdialog], [role=menu]')) return true;
  if (target.matches(TEXT_FIELD_SELECTOR)) {
    if (worksInFields || key === 'PageUp' || key === 'PageDown') return false;
    // A field's own undo applies only if it has typing to undo. Ctrl with Alt is AltGr, which types a character.
    return (ctrlKey || metaKey) && !altKey ? editedElement === target : true;
  }
  const isArrowKey = key.startsWith('Arrow');
  if (isArrowKey && target.matches('[type=range]')) return true;
  // A control keeps focus after a click. Space must then still pause, instead of operating the control again.
  if (clickedElement === target) return false;
  return key === ' ' ? target.matches(CONTROL_SELECTOR) : isArrowKey && target.matches('input, select');
}

/** A symbol matches with any modifier that a keyboard layout needs to type it: none, Shift, Option or AltGr. */
function expandKeyBinding(key: string): string[] {
  return /^[^a-z]$/i.test(key) ? [`[Shift]+[Alt]+${key}`, `Control+Alt+${key}`] : [key];
}

/** On a non-Latin keyboard layout, maps a letter to the Latin letter on the same physical key. */
function toLatinKeyEvent(event: KeyboardEvent): KeyboardEvent {
  const letter = /^(?!\p{Script=Latin})\p{L}$/u.test(event.key) && /^Key(.)$/.exec(event.code)?.[1];
  const { shiftKey, ctrlKey, altKey, metaKey } = event;
  return letter ? new KeyboardEvent('keydown', { key: letter, shiftKey, ctrlKey, altKey, metaKey }) : event;
}

/** Binds the keyboard shortcuts of all registered commands. */
export function useCommandKeys(): void {
  const commandRegistry = useCommandRegistry();
  useEffect(() => {
    const controlUse: ControlUse = {};
    const handleKeyDown = (event: KeyboardEvent) => {
      // Browser autofill dispatches `keydown` events that are not `KeyboardEvent`s.
      if (!(event instanceof KeyboardEvent)) return;
      const latinEvent = toLatinKeyEvent(event);
      const isPressed = (key: string) => matchKeybindingPress(latinEvent, parseKeybinding(key)[0]!);
      const command = commandRegistry
        .getState()
        .commands.findLast(({ keys }) => keys?.flatMap(expandKeyBinding).some(isPressed));
      if (!command || isHandledByTarget(event, command, controlUse)) return;
      event.preventDefault();
      command.run();
    };
    const controller = new AbortController();
    window.addEventListener('keydown', handleKeyDown, controller);
    const handlePointerDown = ({ target }: Event) => {
      if (target instanceof Element)
        controlUse.clickedElement = target.closest('label')?.control ?? target.closest(CONTROL_SELECTOR);
    };
    const handleFocusOut = ({ target }: Event) => {
      controlUse.editedElement = null;
      if (target === controlUse.clickedElement) controlUse.clickedElement = null;
    };
    window.addEventListener('pointerdown', handlePointerDown, controller);
    window.addEventListener('input', ({ target }) => (controlUse.editedElement = target), controller);
    window.addEventListener('focusout', handleFocusOut, controller);
    return () => controller.abort();
  }, [commandRegistry]);
}
