import { Command as List } from 'cmdk';
import { useState } from 'react';
import { useStore } from 'zustand';
import { groupCommands, KeyBinding, useListCommandRunner } from '../../commands/command-list';
import { type Command, useCommandRegistry } from '../../commands/command-registry';
import { useDialogs } from '../../ui/dialog-store';
import { Modal } from '../../ui/modal';
import { useWorkspace } from '../../workspace/workspace';
import './command-palette.css';

/**
 * Returns 3 if the label starts with `query`, 2 if it contains every word of `query`, 1 if the group and label together
 * do, and otherwise 0.
 */
function scoreCommand({ label, group }: Command, query: string): number {
  const normalizedQuery = query.toLowerCase().trim();
  const containsAllWords = (text: string) =>
    normalizedQuery.split(/\s+/).every((word) => text.toLowerCase().includes(word));
  return label.toLowerCase().startsWith(normalizedQuery)
    ? 3
    : containsAllWords(label)
      ? 2
      : containsAllWords(`${group} ${label}`)
        ? 1
        : 0;
}

export default function CommandPalette() {
  const dialogs = useDialogs();
  const commandRegistry = useCommandRegistry();
  const workspace = useWorkspace();
  const commands = useStore(commandRegistry, (state) => state.commands);
  const pages = useStore(workspace, (state) => state.layout.pages);
  const [opener] = useState(document.activeElement);
  const runCommand = useListCommandRunner(opener);
  const [query, setQuery] = useState('');
  const pageCommands = pages.map(
    ({ id, name }, index): Command => ({
      id: `go-to-page-${index}`,
      label: `Go to ${name}`,
      group: 'Page',
      run: () => workspace.setState({ pageId: id }),
    }),
  );
  const matches = groupCommands([...commands.filter(({ id }) => id !== 'palette'), ...pageCommands])
    .flatMap(([, members]) => members)
    .filter((command) => scoreCommand(command, query) > 0)
    .sort((a, b) => scoreCommand(b, query) - scoreCommand(a, query));
  return (
    <Modal title="Commands" onClose={dialogs.close}>
      <List className="palette" label="Find a command" shouldFilter={false} vimBindings={false} loop>
        <List.Input className="input" placeholder="Type a command" value={query} onValueChange={setQuery} />
        {matches.length === 0 && <p className="empty">No command matches. Try fewer words.</p>}
        <List.List label="Commands" tabIndex={0}>
          {matches.map((command) => (
            <List.Item key={command.id} value={command.id} className="command" onSelect={() => runCommand(command)}>
              <span>
                {command.label} <span className="hint">{command.group}</span>
              </span>
              <KeyBinding binding={command.keys?.[0]} />
            </List.Item>
          ))}
        </List.List>
      </List>
    </Modal>
  );
}
