import * as v from 'valibot';
import { isEqual } from '../../../util/equality';
import type { AppServices } from '../../extension-api/feature';
import { StorageItem } from '../../storage/storage-item';
import { SyncedDocument } from '../../storage/synced-document';
import type { TeamClient } from '../../storage/team-client';
import { createWebStorageBackend } from '../../storage/web-storage-backend';
import { omitTemporaryPages } from '../../workspace/edits';
import { LAYOUT_DOCUMENT_FORMAT } from '../../workspace/layout-document';
import { shareStructure } from '../../workspace/merge';
import { LayoutError } from '../../workspace/parse-layout';
import type { Layout } from '../../workspace/schema';
import { createTeamLayoutBackend, TEAM_LAYOUT_FORMAT } from '../../workspace/team-layout';

/** The Web Storage entry that stores a layout. */
export interface StorageLocation {
  storage: 'localStorage' | 'sessionStorage';
  key: string;
  /** Called after each write. */
  onSaved?(): void;
  /** If set, the layout is this team's, and the entry stores only the private pages. */
  team?: TeamClient;
}

/**
 * Returns the location of the layout for `vehicles`, which does not depend on the server. The key contains the id of
 * one owner vehicle. The others store a reference to that id, so the layout also opens for any of them alone. An empty
 * `vehicles`, as when only logs are opened, has its own layout.
 */
export function getStorageLocation(vehicles: readonly string[]): StorageLocation {
  const ownerItems = vehicles.map((id) => new StorageItem(`pitwall.layout-owner.v1 ${id}`, v.string()));
  const ownerId = ownerItems.map((item) => item.read()).find((id) => id !== undefined) ?? [...vehicles].sort()[0] ?? '';
  return {
    storage: 'localStorage',
    key: `pitwall.layout ${ownerId}`,
    onSaved() {
      for (const item of ownerItems) if (item.read() === undefined) item.write(ownerId);
    },
  };
}

/** Whether the entry exists, even if it is not a valid layout. */
export function hasStoredLayout({ storage, key }: StorageLocation): boolean {
  try {
    return window[storage].getItem(key) !== null;
  } catch {
    return false;
  }
}

export interface LayoutPersistence {
  /** Displays a generated layout. It is saved only once the user edits it, and later suggestions are then ignored. */
  suggestLayout(layout: Layout): void;
  /** False once the user has a saved or edited layout. */
  acceptsSuggestions(): boolean;
  stop(): void;
}

const SAVE_ERROR_NOTICE_ID = 'layout-saving';

/**
 * Loads the layout at `storageLocation`, or else `fallback`, and synchronizes the workspace with that location until
 * `stop` is called.
 */
export function startLayoutPersistence(
  { workspace, notifications }: Pick<AppServices, 'workspace' | 'notifications'>,
  storageLocation: StorageLocation,
  fallback: Layout,
): LayoutPersistence {
  const { storage, key, team } = storageLocation;
  const storageBackend = createWebStorageBackend(key, storage);
  const backend = team ? createTeamLayoutBackend(team, storageBackend, () => syncedLayout.base) : storageBackend;
  const syncedLayout: SyncedDocument<Layout> = new SyncedDocument(
    {
      ...backend,
      write(text) {
        backend.write(text);
        storageLocation.onSaved?.();
      },
    },
    team ? TEAM_LAYOUT_FORMAT : LAYOUT_DOCUMENT_FORMAT,
    fallback,
  );
  let suggestedLayout = fallback;
  let appliedLayout = fallback;
  const applyLayout = (layout: Layout) => {
    appliedLayout = shareStructure(workspace.getState().layout, layout);
    workspace.setState({ layout: appliedLayout });
  };
  const applyWithTemporaryPages = (layout: Layout) =>
    applyLayout({
      ...layout,
      pages: [...layout.pages, ...workspace.getState().layout.pages.filter((page) => page.isTemporary)],
    });
  const getPersistentLayout = () => omitTemporaryPages(workspace.getState().layout);

  const backUpAndReset = async () => {
    (await import('./layout-file')).downloadJson('pitwall-layout-unread.json', window[storage].getItem(key) ?? '');
    try {
      window[storage].setItem(`${key} (set aside)`, window[storage].getItem(key) ?? '');
    } finally {
      window[storage].removeItem(key);
      syncLayout();
    }
  };
  const saveLayoutFile = async () => (await import('./layout-file')).downloadLayout(getPersistentLayout());

  const syncLayout = () => {
    let wasRead = false;
    try {
      syncedLayout.read();
      wasRead = true;
      applyLayout(syncedLayout.sync(workspace.getState().layout));
      if (notifications.getState().notifications.some(({ id }) => id === SAVE_ERROR_NOTICE_ID))
        notifications.dismiss(SAVE_ERROR_NOTICE_ID);
    } catch (error) {
      if (error instanceof LayoutError && !wasRead && !team) {
        const text = `The saved layout can't be opened: ${error.message}. It is left as it is, and changes made here are not saved.`;
        notifications.show({
          id: SAVE_ERROR_NOTICE_ID,
          text,
          action: { label: 'Download it and start again', run: backUpAndReset },
        });
      } else if (!isEqual(getPersistentLayout(), syncedLayout.base)) {
        const cause =
          error instanceof LayoutError ? error.message : `this browser's storage is ${wasRead ? 'full' : 'blocked'}`;
        const text = `The layout's latest changes are not saved: ${cause}. They stay on screen until this page is closed.`;
        notifications.show({
          id: SAVE_ERROR_NOTICE_ID,
          text,
          action: { label: 'Save as a file', run: saveLayoutFile },
        });
      }
    }
  };

  workspace.setState({ undoStack: [], redoStack: [] });
  applyWithTemporaryPages(fallback);
  syncLayout();
  const unsubscribe = workspace.subscribe(
    ({ layout }, previous) => layout === previous.layout || layout === appliedLayout || syncLayout(),
  );
  const controller = new AbortController();
  backend.subscribe(syncLayout, controller.signal);

  const acceptsSuggestions = () =>
    !controller.signal.aborted &&
    !(team && backend.read() !== null) &&
    workspace.getState().undoStack.length === 0 &&
    isEqual(getPersistentLayout(), suggestedLayout);
  return {
    acceptsSuggestions,
    suggestLayout(layout) {
      if (!acceptsSuggestions()) return;
      suggestedLayout = layout;
      syncedLayout.base = layout;
      applyWithTemporaryPages(layout);
    },
    stop() {
      unsubscribe();
      controller.abort();
      notifications.dismiss(SAVE_ERROR_NOTICE_ID);
    },
  };
}
