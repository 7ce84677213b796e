import { createStore, type StoreApi } from 'zustand/vanilla';
import { isEqual } from '../../util/equality';
import { Emitter } from '../ui/emitter';
import { createServiceContext } from '../ui/service-context';
import { addPanel, addSignals, createPanel, findPanelPage } from './edits';
import { mergeLayouts, shareStructure } from './merge';
import { LayoutError, validateLayout } from './parse-layout';
import type { Layout, Page, Panel } from './schema';

interface UndoStep {
  before: Layout;
  after: Layout;
  group: object | undefined;
}

export interface WorkspaceState {
  layout: Layout;
  pageId: string;
  /** The panel that receives a clicked signal, and whose samples the arrow keys step through. */
  activePanelId: string | undefined;
  /** Set by `revealPanel` until that panel has scrolled into view and been highlighted. */
  revealedPanelId?: string;
  undoStack: readonly UndoStep[];
  redoStack: readonly UndoStep[];
  /** While a panel is being dragged, the page that dropping it would produce. */
  dragPreview?: { panelId: string; page: Page };
  /** Set while the displayed layout comes from the URL instead of from the user's saved layout. */
  transientLayout?: TransientLayout;
  /** Set if the page has a team, and this browser also has a layout that it saved without one. */
  ownLayout?: OwnLayout;
}

export interface OwnLayout {
  /** Whether it is displayed instead of the team's. */
  isOpen: boolean;
  /** Undefined until the user has chosen which layout to use. */
  choice: 'own' | 'team' | undefined;
  choose(choice: 'own' | 'team'): void;
  /** Adds the open layout to the team's or replaces that, and switches to the team's. */
  publish(mode: 'add' | 'replace'): Promise<void>;
}

export interface TransientLayout {
  origin: 'address' | 'link';
  /** Opens the saved layout instead, and applies `change` to it. */
  switchToSaved(change: (saved: Layout) => Layout): void;
  /** Whether the layout that `switchToSaved` opens is the team's. */
  isSavedLayoutShared?(): boolean;
}

export interface Workspace extends StoreApi<WorkspaceState> {
  /** Applies a user edit, which is saved and can be undone. */
  edit(change: (layout: Layout) => Layout): void;
  /** Until the next call, an edit is merged into the last undo step if that step has the same `group`. */
  groupEdits(group: object | undefined): void;
  undo(): void;
  redo(): void;
  /**
   * Adds `patterns` to the panel `panelId`, or to a new chart if that panel is not on the current page, and reveals the
   * panel. A chart of exactly `patterns` that is already on the page is used instead of a new one. Returns the panel,
   * or undefined if the edit is rejected.
   */
  plotSignals(patterns: string[], panelId?: string): Panel | undefined;
  /** Switches to the panel's page, makes the panel active, and scrolls it into view. */
  revealPanel(panelId: string): void;
  /**
   * Switches to a page that is never saved and adds no subscriptions, such as an opened log's. Returns the function
   * that removes it.
   */
  showTemporaryPage(page: Page): () => void;
  /** Emits the error when an edit is rejected because the resulting layout is invalid. */
  rejectedEdits: Emitter<LayoutError>;
}

const MAX_UNDO_STEPS = 200;

export function getCurrentPage({ layout, pageId }: WorkspaceState): Page {
  return layout.pages.find(({ id }) => id === pageId) ?? layout.pages[0]!;
}

export function createWorkspace(initialLayout: Layout): Workspace {
  const store = createStore<WorkspaceState>(() => ({
    layout: initialLayout,
    pageId: initialLayout.pages[0]!.id,
    activePanelId: undefined,
    undoStack: [],
    redoStack: [],
  }));
  let group: object | undefined;

  /** Reverts one step with a three-way merge, in which the later changes of other tabs and users win. */
  const createRevertAction = (sourceStack: 'undoStack' | 'redoStack', targetStack: 'undoStack' | 'redoStack') => () => {
    const state = store.getState();
    const step = state[sourceStack].at(-1);
    if (!step) return;
    const merged = mergeLayouts(step.after, state.layout, step.before);
    const hasPage = ({ pages }: Layout, page: Page) => pages.some(({ id }) => id === page.id);
    const isClosed = (page: Page) => page.isTemporary && hasPage(step.after, page) && !hasPage(state.layout, page);
    const layout = shareStructure(state.layout, { ...merged, pages: merged.pages.filter((page) => !isClosed(page)) });
    const changedPage = layout.pages.find((page) => !state.layout.pages.some((previous) => isEqual(previous, page)));
    store.setState({
      layout,
      pageId: changedPage?.id ?? state.pageId,
      [sourceStack]: state[sourceStack].slice(0, -1),
      [targetStack]: [...state[targetStack], { before: state.layout, after: layout, group: undefined }],
    });
  };

  const workspace: Workspace = {
    ...store,
    rejectedEdits: new Emitter(),
    edit(change) {
      const { layout: before, undoStack } = store.getState();
      const after = change(before);
      if (isEqual(before, after)) return;
      try {
        validateLayout(after);
      } catch (error) {
        if (error instanceof LayoutError) return workspace.rejectedEdits.emit(error);
        throw error;
      }
      const lastStep = undoStack.at(-1);
      const steps =
        group && lastStep?.group === group && lastStep.after === before
          ? [...undoStack.slice(0, -1), { ...lastStep, after }]
          : [...undoStack.slice(1 - MAX_UNDO_STEPS), { before, after, group }];
      store.setState({ layout: after, undoStack: steps, redoStack: [] });
    },
    groupEdits(nextGroup) {
      group = nextGroup;
    },
    undo: createRevertAction('undoStack', 'redoStack'),
    redo: createRevertAction('redoStack', 'undoStack'),
    plotSignals(patterns, panelId) {
      const page = getCurrentPage(store.getState());
      const chart = createPanel('strip', patterns);
      const existingPanel =
        page.panels.find(({ id }) => id === panelId) ??
        page.panels.find(({ kind, signals, vehicles }) =>
          isEqual([kind, signals, vehicles], [chart.kind, chart.signals, chart.vehicles]),
        );
      const { id } = existingPanel ?? chart;
      workspace.edit((layout) => (existingPanel ? addSignals(layout, id, patterns) : addPanel(layout, page.id, chart)));
      const panel = getCurrentPage(store.getState()).panels.find((candidate) => candidate.id === id);
      if (!patterns.every((pattern) => panel?.signals.includes(pattern))) return undefined;
      workspace.revealPanel(id);
      return panel;
    },
    revealPanel(panelId) {
      const page = findPanelPage(store.getState().layout, panelId);
      if (page) store.setState({ pageId: page.id, activePanelId: panelId, revealedPanelId: panelId });
    },
    showTemporaryPage(page) {
      const { pageId } = store.getState();
      const getOtherPages = ({ pages }: Layout) =>
        pages.filter(({ id, isTemporary }) => !isTemporary || id !== page.id);
      const temporaryPage = { ...page, isTemporary: true };
      store.setState(({ layout }) => ({
        layout: { ...layout, pages: [...getOtherPages(layout), temporaryPage] },
        pageId: page.id,
      }));
      return () => store.setState(({ layout }) => ({ layout: { ...layout, pages: getOtherPages(layout) }, pageId }));
    },
  };
  return workspace;
}

export const [provideWorkspace, useWorkspace] = createServiceContext<Workspace>('Workspace');
