import { ChevronRight, type LucideIcon } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import { useState } from 'react';
import { useDialogs } from '../ui/dialog-store';
import { restoreFocus } from '../ui/dom';
import { useIsScreenSize } from '../ui/screen-size';
import { groupCommands, KeyBinding, useListCommandRunner } from './command-list';
import type { Command } from './command-registry';

type MenuCommand = Command & { icon?: LucideIcon };

interface CommandMenuProps {
  label: string;
  anchor: HTMLElement;
  commands: readonly MenuCommand[];
  /** A group with more commands than this becomes a submenu. */
  submenuThreshold?: number;
}

/** A menu under a button, for `dialogs.open`. */
export default function CommandMenu({
  label,
  anchor,
  commands,
  submenuThreshold = Number.POSITIVE_INFINITY,
}: CommandMenuProps) {
  const dialogs = useDialogs();
  const [{ left, top, width, height }] = useState(() => anchor.getBoundingClientRect());
  const runCommand = useListCommandRunner(anchor);
  const isCompact = useIsScreenSize('compact');
  const [expandedGroup, setExpandedGroup] = useState<string>();
  const renderItem = (command: MenuCommand) => (
    <DropdownMenu.Item key={command.id} className="command" onSelect={() => queueMicrotask(() => runCommand(command))}>
      {command.icon && <command.icon aria-hidden />}
      <span>{command.label}</span>
      <KeyBinding binding={command.keys?.[0]} />
    </DropdownMenu.Item>
  );
  return (
    <DropdownMenu.Root open modal={false} onOpenChange={dialogs.close}>
      <DropdownMenu.Trigger tabIndex={-1} aria-hidden className="menu-anchor" style={{ left, top, width, height }} />
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          className="menu"
          aria-label={label}
          aria-labelledby={undefined}
          align={left > innerWidth / 2 ? 'end' : 'start'}
          sideOffset={4}
          collisionPadding={6}
          loop
          onCloseAutoFocus={(event) => {
            event.preventDefault();
            restoreFocus(anchor);
          }}
        >
          {groupCommands(commands).map(([group, members]) =>
            members.length <= submenuThreshold ? (
              <DropdownMenu.Group key={group} className="menu-group" aria-label={group}>
                {members.map(renderItem)}
              </DropdownMenu.Group>
            ) : isCompact ? (
              // There is no space for a submenu beside the menu, so the group expands in place.
              <DropdownMenu.Group key={group} className="menu-section" aria-label={group}>
                <DropdownMenu.Item
                  className="command"
                  aria-expanded={group === expandedGroup}
                  onSelect={(event) => {
                    event.preventDefault();
                    setExpandedGroup(group === expandedGroup ? undefined : group);
                  }}
                >
                  <span>{group}</span>
                  <ChevronRight aria-hidden />
                </DropdownMenu.Item>
                {group === expandedGroup && members.map(renderItem)}
              </DropdownMenu.Group>
            ) : (
              <DropdownMenu.Sub key={group}>
                <DropdownMenu.SubTrigger className="command">
                  <span>{group}</span>
                  <ChevronRight aria-hidden />
                </DropdownMenu.SubTrigger>
                <DropdownMenu.Portal>
                  <DropdownMenu.SubContent className="menu" collisionPadding={6} sideOffset={4} loop>
                    {members.map(renderItem)}
                  </DropdownMenu.SubContent>
                </DropdownMenu.Portal>
              </DropdownMenu.Sub>
            ),
          )}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
