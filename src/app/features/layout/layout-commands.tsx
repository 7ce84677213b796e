import { useStore } from 'zustand';
import { useCommands } from '../../commands/use-commands';
import { useNotifications } from '../../notifications/notification-store';
import { useActiveSession } from '../../session/session-manager';
import { lazy } from '../../ui/lazy';
import { getCurrentPage } from '../../workspace/workspace';
import { useLayoutActionContext } from './action-context';
import { revertAndReport } from './edit-notices';
import {
  addPage,
  assignGroup,
  createAddPanelCommands,
  createPageCommands,
  openPanelSettings,
  openSaveSharedDialog,
} from './layout-actions';
import { duplicatePanel, removePanel } from './panel-actions';
import { useIsPageStacked } from './use-page-stacked';

const StyleDialog = lazy(() => import('./style-dialog'));
const SubscriptionsDialog = lazy(() => import('./subscriptions-dialog'));
const ShareDialog = lazy(() => import('./share-dialog'));
const ImportDialog = lazy(() => import('./import-dialog'));

/** Registers the layout commands. It is a separate component, so a layout edit does not re-render its parent. */
export function LayoutCommands() {
  const context = useLayoutActionContext();
  const { workspace, dialogs } = context;
  const session = useActiveSession();
  const notifications = useNotifications();
  const isStacked = useIsPageStacked();
  const state = useStore(workspace);
  const page = getCurrentPage(state);
  const { pages } = state.layout;
  const panel = page.panels.find(({ id }) => id === state.activePanelId);
  const createSwitchPageAction = (offset: number) => () => {
    const currentState = workspace.getState();
    workspace.setState({ pageId: pages.at((pages.indexOf(getCurrentPage(currentState)) + offset) % pages.length)!.id });
  };
  const focusGrip = () => document.querySelector<HTMLElement>('.panel[data-active=true] .panel-grip')?.focus();
  const saveLayoutFile = async () => (await import('./layout-file')).downloadLayout(workspace.getState().layout);
  const addSuggestions = async () => (await import('./suggest-layout')).addSuggestedPages(session, workspace);
  useCommands([
    { id: 'styles', label: 'Signal styles', group: 'Signals', run: () => dialogs.open(<StyleDialog />) },
    { id: 'collect', label: 'Signals to collect', group: 'Signals', run: () => dialogs.open(<SubscriptionsDialog />) },
    ...createAddPanelCommands(context).map(({ icon: _, ...command }) => command),
    ...assignGroup(
      'Panel',
      panel
        ? [
            {
              id: 'panel-settings',
              label: 'Panel settings',
              keys: ['p'],
              run: () => openPanelSettings(context, panel.id),
            },
            !isStacked && {
              id: 'arrange-panel',
              label: 'Move or resize the panel with the arrow keys',
              keys: ['g'],
              run: focusGrip,
            },
            { id: 'duplicate-panel', label: 'Duplicate the panel', run: () => duplicatePanel(context, panel) },
            { id: 'remove-panel', label: 'Remove the panel', run: () => removePanel(context, panel.id) },
          ]
        : [],
    ),
    ...assignGroup('Page', [
      { id: 'next-page', label: 'Next page', keys: ['PageDown'], run: createSwitchPageAction(1) },
      { id: 'previous-page', label: 'Previous page', keys: ['PageUp'], run: createSwitchPageAction(-1) },
      { id: 'add-page', label: 'Add a page', run: () => addPage(context) },
      { id: 'suggest-page', label: 'Add the pages that Pitwall suggests', run: addSuggestions },
    ]),
    ...createPageCommands(context, page),
    ...assignGroup('Layout', [
      { id: 'undo', label: 'Undo', keys: ['$mod+z'], run: () => revertAndReport({ workspace, notifications }, 'undo') },
      {
        id: 'redo',
        label: 'Redo',
        keys: ['$mod+Shift+z', '$mod+y'],
        run: () => revertAndReport({ workspace, notifications }, 'redo'),
      },
      state.transientLayout !== undefined && {
        id: 'keep-layout',
        label: 'Keep these pages',
        run: () => openSaveSharedDialog(dialogs),
      },
      { id: 'share-layout', label: 'Share the layout as a link', run: () => dialogs.open(<ShareDialog />) },
      { id: 'save-layout', label: 'Save the layout as a file', run: saveLayoutFile },
      { id: 'open-layout', label: 'Open a layout file', run: () => dialogs.open(<ImportDialog />) },
    ]),
  ]);
  return null;
}
