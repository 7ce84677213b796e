/** Helpers shared by the menu, the command palette and the help dialog. */

import { flushSync } from 'react-dom';
import { useDialogs } from '../ui/dialog-store';
import { restoreFocus } from '../ui/dom';
import { type Command, useCommandRegistry } from './command-registry';
import './command-list.css';

const GROUP_ORDER = [
  'Signals',
  'Panel',
  'Add a panel',
  'Page',
  'Layout',
  'Time',
  'Measure',
  'View',
  'Connection',
  'Help',
];

/**
 * Groups commands in an order that is independent of registration order. Groups missing from `GROUP_ORDER` come first,
 * alphabetically.
 */
export function groupCommands<C extends Command>(commands: readonly C[]): [group: string, commands: C[]][] {
  const groupNames = [...new Set(commands.map(({ group }) => group))];
  groupNames.sort((a, b) => GROUP_ORDER.indexOf(a) - GROUP_ORDER.indexOf(b) || a.localeCompare(b));
  return groupNames.map((name) => [name, commands.filter(({ group }) => group === name)]);
}

/**
 * Returns the function that runs a command chosen from a menu or the palette. It closes that list first, since the list
 * traps focus and the command may need to move focus.
 */
export function useListCommandRunner(opener: Element | null): (command: Command) => void {
  const dialogs = useDialogs();
  const commandRegistry = useCommandRegistry();
  return (command) => {
    flushSync(dialogs.close);
    restoreFocus(opener);
    // The command may have been registered again while the list was open, so look up its current version.
    (commandRegistry.find(command.id) ?? command).run();
  };
}

const KEY_NAMES = new Map([
  ['$mod', /Mac|iPhone|iPad/.test(navigator.platform) ? '⌘' : 'Ctrl'],
  ['ArrowLeft', '←'],
  ['ArrowRight', '→'],
  ['ArrowUp', '↑'],
  ['ArrowDown', '↓'],
  ['PageUp', 'PgUp'],
  ['PageDown', 'PgDn'],
  ['Escape', 'Esc'],
]);

export function KeyBinding({ binding }: { binding: string | undefined }) {
  return (
    <span className="keys">
      {binding?.split(/\b\+/).map((key) => (
        <kbd key={key}>{KEY_NAMES.get(key) ?? (key.length === 1 ? key.toUpperCase() : key)}</kbd>
      ))}
    </span>
  );
}
