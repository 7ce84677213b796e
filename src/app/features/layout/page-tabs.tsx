import { Bookmark, ChevronDown, Grid2x2Plus, Lock, Plus } from 'lucide-react';
import { type DragEvent, type KeyboardEvent, useEffect, useRef, useState } from 'react';
import { useStore } from 'zustand';
import { CommandMenu } from '../../commands/lazy-command-menu';
import { useActiveSession } from '../../session/session-manager';
import { IconButton } from '../../ui/icon-button';
import { movePage } from '../../workspace/edits';
import type { Page } from '../../workspace/schema';
import { getCurrentPage } from '../../workspace/workspace';
import { useLayoutActionContext } from './action-context';
import {
  addPage,
  createAddPanelCommands,
  createPageCommands,
  openRenameDialog,
  openSaveSharedDialog,
} from './layout-actions';

const PAGE_MIME_TYPE = 'application/x-pitwall-page';
const ARROW_KEY_OFFSETS = new Map([
  ['ArrowLeft', -1],
  ['ArrowRight', 1],
]);

function PageTab({ page, index, isCurrent }: { page: Page; index: number; isCurrent: boolean }) {
  const context = useLayoutActionContext();
  const { workspace, dialogs } = context;
  const tabRef = useRef<HTMLButtonElement>(null);
  const selectPage = () => workspace.setState({ pageId: page.id });
  const openMenu = () =>
    dialogs.open(
      <CommandMenu label={page.name} anchor={tabRef.current!} commands={createPageCommands(context, page)} />,
    );
  const handleDragOver = (event: DragEvent) => {
    // Dragging a signal over a tab switches to its page, so the signal can be dropped there.
    if (event.dataTransfer.types.includes(PAGE_MIME_TYPE)) event.preventDefault();
    else if (!isCurrent) selectPage();
  };

  useEffect(() => {
    if (!isCurrent) return;
    tabRef.current!.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    if (tabRef.current!.parentElement!.contains(document.activeElement)) tabRef.current!.focus();
  }, [isCurrent]);

  return (
    <button
      ref={tabRef}
      type="button"
      role="tab"
      className="button quiet page-tab"
      title={page.isTemporary ? `${page.name} (not saved)` : page.name}
      aria-selected={isCurrent}
      data-temporary={page.isTemporary}
      tabIndex={isCurrent ? 0 : -1}
      draggable
      onClick={({ detail, currentTarget }) => {
        selectPage();
        // After a mouse click, the arrow keys should step the cursor instead of switching tabs.
        if (detail > 0) currentTarget.blur();
      }}
      onDoubleClick={() => openRenameDialog(context, page)}
      onContextMenu={(event) => {
        event.preventDefault();
        selectPage();
        openMenu();
      }}
      onDragStart={(event) => event.dataTransfer.setData(PAGE_MIME_TYPE, page.id)}
      onDragOver={handleDragOver}
      onDrop={({ dataTransfer }) =>
        workspace.edit((layout) => movePage(layout, dataTransfer.getData(PAGE_MIME_TYPE), index))
      }
    >
      {page.isPrivate && <Lock role="img" aria-label="Private" />}
      <span>{page.name || 'Unnamed'}</span>
    </button>
  );
}

/** The tabs scroll if they do not fit, and a button then lists every page. */
function TabList() {
  const { workspace, dialogs } = useLayoutActionContext();
  const pages = useStore(workspace, (state) => state.layout.pages);
  const currentPage = useStore(workspace, getCurrentPage);
  const listRef = useRef<HTMLDivElement>(null);
  const [isOverflowing, setOverflowing] = useState(false);
  const handleKeyDown = (event: KeyboardEvent) => {
    const offset = ARROW_KEY_OFFSETS.get(event.key);
    if (!offset) return;
    event.preventDefault();
    workspace.setState({ pageId: pages.at((pages.indexOf(currentPage) + offset) % pages.length)!.id });
  };
  const openPageList = (anchor: HTMLElement) => {
    const commands = pages.map(({ id, name }) => ({
      id: `show page ${id}`,
      label: name || 'Unnamed',
      group: 'Pages',
      run: () => workspace.setState({ pageId: id }),
    }));
    dialogs.open(<CommandMenu label="All pages" anchor={anchor} commands={commands} />);
  };

  // A change of `pages` can change the scroll width without resizing the list.
  useEffect(() => {
    const list = listRef.current!;
    const observer = new ResizeObserver(() => {
      setOverflowing(list.scrollWidth > list.clientWidth);
      list.querySelector('[aria-selected=true]')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    });
    observer.observe(list);
    return () => observer.disconnect();
  }, [pages]);

  return (
    <>
      <div
        ref={listRef}
        className="page-tabs"
        role="tablist"
        aria-label="Pages"
        onKeyDown={handleKeyDown}
        onWheel={({ currentTarget, deltaY }) => currentTarget.scrollBy(deltaY, 0)}
      >
        {pages.map((page, index) => (
          <PageTab key={page.id} page={page} index={index} isCurrent={page === currentPage} />
        ))}
      </div>
      {isOverflowing && (
        <IconButton
          icon={ChevronDown}
          label="All pages"
          aria-haspopup="menu"
          onClick={({ currentTarget }) => openPageList(currentTarget)}
        />
      )}
    </>
  );
}

/** The page tabs in the toolbar, with the buttons that add a page or a panel. */
export function PageTabs() {
  const context = useLayoutActionContext();
  const { workspace, dialogs } = context;
  const isTransient = useStore(workspace, (state) => state.transientLayout !== undefined);
  const hasVehicles = useStore(useActiveSession().vehicleSelection, (state) => state.vehicles.length > 0);
  if (!hasVehicles) return null;
  return (
    <div className="toolbar-group page-bar">
      <TabList />
      <IconButton icon={Plus} label="Add a page" className="page-add" onClick={() => addPage(context)} />
      <IconButton
        icon={Grid2x2Plus}
        label="Add a panel"
        showsLabel
        aria-haspopup="menu"
        onClick={({ currentTarget }) =>
          dialogs.open(
            <CommandMenu label="Add a panel" anchor={currentTarget} commands={createAddPanelCommands(context)} />,
          )
        }
      />
      {isTransient && (
        <IconButton
          icon={Bookmark}
          label="Keep these pages"
          className="page-save-shared"
          showsLabel
          onClick={() => openSaveSharedDialog(dialogs)}
        />
      )}
    </div>
  );
}
