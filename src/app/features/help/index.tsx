import { Menu } from 'lucide-react';
import { useCommandRegistry } from '../../commands/command-registry';
import { CommandMenu } from '../../commands/lazy-command-menu';
import { useCommands } from '../../commands/use-commands';
import { defineFeature } from '../../extension-api/feature';
import { useDialogs } from '../../ui/dialog-store';
import { IconButton } from '../../ui/icon-button';
import { lazy } from '../../ui/lazy';

const CommandPalette = lazy(() => import('./command-palette'));
const HelpDialog = lazy(() => import('./help-dialog'));

function HelpCommands() {
  const dialogs = useDialogs();
  useCommands([
    {
      id: 'palette',
      label: 'Command palette',
      group: 'Help',
      keys: ['$mod+k'],
      worksInFields: true,
      run: () => dialogs.open(<CommandPalette />),
    },
    { id: 'help', label: 'Keys and gestures', group: 'Help', keys: ['?'], run: () => dialogs.open(<HelpDialog />) },
  ]);
  return null;
}

/** Lists every registered command, so a feature needs no button of its own. */
function MenuButton() {
  const dialogs = useDialogs();
  const commandRegistry = useCommandRegistry();
  return (
    <IconButton
      icon={Menu}
      label="Menu"
      aria-haspopup="menu"
      onClick={({ currentTarget }) =>
        dialogs.open(
          <CommandMenu
            label="Menu"
            anchor={currentTarget}
            commands={commandRegistry.getState().commands}
            submenuThreshold={3}
          />,
        )
      }
    />
  );
}

export const helpFeature = defineFeature({ id: 'help', slots: { background: HelpCommands, toolbarMenu: MenuButton } });
