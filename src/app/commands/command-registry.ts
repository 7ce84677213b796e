import { createStore, type StoreApi } from 'zustand/vanilla';
import { createServiceContext } from '../ui/service-context';

/** An action that is available from the keyboard, the menu and the command palette. */
export interface Command {
  id: string;
  label: string;
  group: string;
  /** Key bindings in tinykeys syntax, such as `$mod+z`. */
  keys?: string[];
  /** True if `keys` also apply while a text field has the focus. */
  worksInFields?: boolean;
  run(): void;
}

/** The commands that are available now. A feature triggers another feature's action by running its command. */
export interface CommandRegistry extends StoreApi<{ commands: readonly Command[] }> {
  /** Returns the function that unregisters `commands`. */
  register(commands: readonly Command[]): () => void;
  find(id: string): Command | undefined;
}

export function createCommandRegistry(): CommandRegistry {
  const store = createStore<{ commands: readonly Command[] }>(() => ({ commands: [] }));
  return {
    ...store,
    register(added) {
      store.setState(({ commands }) => ({ commands: [...commands, ...added] }));
      return () =>
        store.setState(({ commands }) => ({ commands: commands.filter((command) => !added.includes(command)) }));
    },
    find: (id) => store.getState().commands.find((command) => command.id === id),
  };
}

export const [provideCommandRegistry, useCommandRegistry] = createServiceContext<CommandRegistry>('CommandRegistry');
