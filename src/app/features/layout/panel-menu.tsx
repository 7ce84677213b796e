import CommandMenu from '../../commands/command-menu';
import { useTraces } from '../../rendering/traces/use-traces';
import { removeSignal } from '../../workspace/edits';
import type { Panel } from '../../workspace/schema';
import { useLayoutActionContext } from './action-context';
import { assignGroup } from './layout-actions';
import { duplicatePanel, movePanelToPage, removePanel } from './panel-actions';

const MAX_LISTED_SIGNALS = 40;

export default function PanelMenu({ panel, anchor }: { panel: Panel; anchor: HTMLElement }) {
  const context = useLayoutActionContext();
  const { workspace } = context;
  const names = [...new Set(useTraces(panel.signals, panel.vehicles).map(({ name }) => name))];
  const otherPages = workspace.getState().layout.pages.filter(({ panels }) => !panels.includes(panel));
  const commands = [
    ...assignGroup('This panel', [
      { id: 'duplicate-this', label: 'Duplicate the panel', run: () => duplicatePanel(context, panel) },
      { id: 'remove-this', label: 'Remove the panel', run: () => removePanel(context, panel.id) },
    ]),
    ...assignGroup(
      'Move to a page',
      otherPages.map(({ id, name }) => ({
        id: `move to ${id}`,
        label: `Move to ${name}`,
        run: () => movePanelToPage(context, panel, id),
      })),
    ),
    ...assignGroup(
      'Remove a signal',
      names.slice(0, MAX_LISTED_SIGNALS).map((name) => ({
        id: `remove ${name}`,
        label: `Remove ${name}`,
        run: () => workspace.edit((layout) => removeSignal(layout, panel.id, name, names)),
      })),
    ),
  ];
  return <CommandMenu label="Panel menu" anchor={anchor} commands={commands} submenuThreshold={4} />;
}
