import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import { groupCommands, KeyBinding } from '../../commands/command-list';
import { useCommandRegistry } from '../../commands/command-registry';
import { useDialogs } from '../../ui/dialog-store';
import { Modal } from '../../ui/modal';
import './help-dialog.css';

const GESTURES: [title: string, rows: [action: string, gesture: string][]][] = [
  [
    'On a chart',
    [
      ['Pause and place the cursor', 'Click'],
      ['Back to live', 'Double click'],
      ['Zoom', 'Wheel or pinch'],
      ['Zoom to a span', 'Drag'],
      ['Scroll in time', 'Shift+drag, or swipe'],
    ],
  ],
  [
    'Arranging',
    [
      ['Add a signal to a panel', 'Drag it there'],
      ['Remove a signal', '× in the legend'],
      ['Move a panel', 'Drag its grip or title'],
      ['Resize a panel', 'Drag its corner'],
      ['Move, from the grip', 'Arrows'],
      ['Resize, from the grip', 'Shift+arrows'],
      ['Rename a page', 'Double click its tab'],
      ['Reorder pages', 'Drag a tab'],
    ],
  ],
];

function Section({ title, rows }: { title: string; rows: [action: string, input: ReactNode][] }) {
  return (
    <section>
      <h3>{title}</h3>
      <dl>
        {rows.map(([action, input]) => (
          <div key={action}>
            <dt>{action}</dt>
            <dd>{input}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

export default function HelpDialog() {
  const dialogs = useDialogs();
  const commandRegistry = useCommandRegistry();
  const commands = useStore(commandRegistry, (state) => state.commands);
  const groupsWithoutKeys = groupCommands(commands.filter(({ keys }) => !keys?.length));
  return (
    <Modal title="Keys and gestures" onClose={dialogs.close} isWide>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must reach it */}
      <div className="help" tabIndex={0}>
        <div className="help-columns">
          {groupCommands(commands.filter(({ keys }) => keys?.length)).map(([group, members]) => (
            <Section
              key={group}
              title={group}
              rows={members.map(({ id, label, keys }) => [label, <KeyBinding key={id} binding={keys?.[0]} />])}
            />
          ))}
          {GESTURES.map(([title, rows]) => (
            <Section key={title} title={title} rows={rows} />
          ))}
        </div>
        <h3>Also in the menu and the palette</h3>
        {groupsWithoutKeys.map(([group, members]) => (
          <p key={group} className="hint">
            <strong>{group}:</strong> {members.map(({ label }) => label).join(' · ')}
          </p>
        ))}
      </div>
    </Modal>
  );
}
