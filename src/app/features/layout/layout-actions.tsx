/** User actions on pages and panels, and the commands that run them from the keyboard, the palette and menus. */

import type { Command } from '../../commands/command-registry';
import type { DialogStore } from '../../ui/dialog-store';
import { lazy } from '../../ui/lazy';
import {
  copyPage,
  createPage,
  createPanel,
  getUniquePageName,
  movePage,
  removePage,
  updatePage,
  withPanels,
} from '../../workspace/edits';
import type { Page } from '../../workspace/schema';
import type { LayoutActionContext } from './action-context';
import { insertPanel } from './panel-actions';

const PanelDialog = lazy(() => import('./panel-dialog'));
const SaveSharedDialog = lazy(() => import('./save-shared-dialog'));
const RenameDialog = lazy(() => import('./rename-dialog'));

/** Sets `group` on each command, and drops `false` entries. */
export function assignGroup<C extends Omit<Command, 'group'>>(group: string, commands: (C | false)[]): (C & Command)[] {
  return commands.flatMap((command) => (command ? { ...command, group } : []));
}

export function openPanelSettings({ dialogs }: LayoutActionContext, panelId: string): void {
  dialogs.open(<PanelDialog panelId={panelId} />);
}

export function openSaveSharedDialog(dialogs: DialogStore): void {
  dialogs.open(<SaveSharedDialog />);
}

export function openRenameDialog({ dialogs }: LayoutActionContext, page: Page): void {
  dialogs.open(<RenameDialog page={page} />);
}

function insertPage({ workspace }: LayoutActionContext, page: Page, index: number): void {
  workspace.edit((layout) => {
    const uniquelyNamedPage = { ...page, name: getUniquePageName(layout, page.name) };
    return movePage({ ...layout, pages: [...layout.pages, uniquelyNamedPage] }, page.id, index);
  });
  workspace.setState({ pageId: page.id });
}

export function addPage(context: LayoutActionContext): void {
  const { length: pageCount } = context.workspace.getState().layout.pages;
  insertPage(context, createPage(`Page ${pageCount + 1}`), pageCount);
}

export function createAddPanelCommands(context: LayoutActionContext) {
  return context.extensions.panels.map(({ id, label, icon, size, needsNoSignals }) => ({
    id: `add-${id}`,
    label,
    icon,
    group: 'Add a panel',
    run() {
      const panel = createPanel(id, [], size);
      insertPanel(context, panel);
      // If the signal browser is open, the user adds signals from there, so the settings dialog is not needed.
      if (!needsNoSignals && !context.display.getState().isSidebarOpen) openPanelSettings(context, panel.id);
    },
  }));
}

export function createPageCommands(context: LayoutActionContext, page: Page): Command[] {
  const { workspace } = context;
  const { pages } = workspace.getState().layout;
  const index = pages.indexOf(page);
  const createMoveAction = (offset: number) => () =>
    workspace.edit((layout) => movePage(layout, page.id, index + offset));
  const arrangeEvenly = () =>
    workspace.edit((layout) =>
      updatePage(layout, page.id, (current) => withPanels({ ...current, isTiled: true }, current.panels)),
    );
  const setPrivate = (isPrivate: true | undefined) => () => {
    // A concurrent edit keeps the team's page alive, so the private one needs its own id.
    const copy = { ...copyPage(page), isPrivate };
    workspace.edit((layout) => updatePage(layout, page.id, () => copy));
    workspace.setState({ pageId: copy.id });
  };
  const { transientLayout, ownLayout } = workspace.getState();
  const canShare = context.team !== undefined && !transientLayout && !ownLayout?.isOpen && !page.isTemporary;
  const deletePage = () => {
    workspace.edit((layout) => removePage(layout, page.id));
    workspace.setState({ pageId: (pages[index + 1] ?? pages[index - 1] ?? page).id });
  };
  return assignGroup('Page', [
    { id: 'rename-page', label: 'Rename the page', run: () => openRenameDialog(context, page) },
    {
      id: 'duplicate-page',
      label: page.isTemporary ? 'Save a copy of the page' : 'Duplicate the page',
      run: () => insertPage(context, copyPage(page), index + 1),
    },
    index > 0 && { id: 'page-left', label: 'Move the page left', run: createMoveAction(-1) },
    index < pages.length - 1 && { id: 'page-right', label: 'Move the page right', run: createMoveAction(1) },
    !page.isTiled && { id: 'tile-page', label: 'Arrange evenly', run: arrangeEvenly },
    canShare &&
      page.isPrivate === true && {
        id: 'share-page',
        label: 'Share the page with the team',
        run: setPrivate(undefined),
      },
    canShare &&
      !page.isPrivate && { id: 'private-page', label: 'Make the page private (others lose it)', run: setPrivate(true) },
    canShare &&
      !page.isPrivate && {
        id: 'private-copy',
        label: 'Make a private copy of the page',
        run: () => insertPage(context, { ...copyPage(page), isPrivate: true }, index + 1),
      },
    { id: 'delete-page', label: 'Delete the page', run: deletePage },
  ]);
}
