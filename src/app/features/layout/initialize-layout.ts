/** Selects the initial layout: from a share link, from URL parameters, or from storage. */

import { getErrorMessage } from '../../../util/errors';
import type { AppServices } from '../../extension-api/feature';
import { getFragmentParams, type UrlParams } from '../../session/url-params';
import { createLayout, createPage, createPanel, omitTemporaryPages } from '../../workspace/edits';
import { LayoutError } from '../../workspace/parse-layout';
import type { Layout } from '../../workspace/schema';
import type { OwnLayout, TransientLayout, Workspace } from '../../workspace/workspace';
import { openSaveSharedDialog } from './layout-actions';
import { getStorageLocation, hasStoredLayout, type LayoutPersistence, startLayoutPersistence } from './persistence';
import { openSavedLayout, opensTeamLayout, waitForTeamLayout } from './saved-layout';

const SHARED_LAYOUT_NOTICE_ID = 'layout-link';

function createUrlLayout({ plots, signals }: UrlParams): Layout {
  const panels = plots.map((patterns, index) => createPanel('strip', patterns, { id: `plot-${index}` }));
  return createLayout([{ ...createPage('Charts', panels), id: 'charts' }], signals);
}

/** Removes the URL parameters and fragment that would override the saved layout after a reload. */
function clearLayoutParams(urlParams: UrlParams): void {
  Object.assign(urlParams, { plots: [], signals: [] });
  const url = new URL(location.href);
  for (const name of ['plot', 'signals']) url.searchParams.delete(name);
  url.hash = '';
  history.replaceState(history.state, '', url);
}

/** Makes all typing in one field, from focus to blur, a single undo step. */
function groupTypingForUndo(workspace: Workspace): void {
  let undoGroup = {};
  window.addEventListener('focusin', () => (undoGroup = {}));
  window.addEventListener('input', (event) => event instanceof InputEvent && workspace.groupEdits(undoGroup), true);
  window.addEventListener('input', () => workspace.groupEdits(undefined));
}

export function initializeLayout(services: AppServices): void {
  const {
    urlParams,
    sessions: { live },
    workspace,
    notifications,
    dialogs,
    team,
  } = services;
  const encodedLayout = getFragmentParams().get('layout');
  let persistence: LayoutPersistence | undefined;
  let ownerIds: readonly string[] = [];
  const getVehicleIds = () => live.vehicleSelection.getState().vehicles;

  const reopenSavedLayout = (choice?: OwnLayout['choice']) => {
    persistence?.stop();
    ownerIds = getVehicleIds();
    const savedPersistence = openSavedLayout(services, ownerIds, reopenSavedLayout, choice);
    persistence = savedPersistence;
    workspace.setState({ transientLayout: undefined });
    if (ownerIds.length === 0 || !savedPersistence.acceptsSuggestions()) return;
    void Promise.all([import('./suggest-layout'), waitForTeamLayout(services)]).then(
      ([suggestions]) =>
        savedPersistence.acceptsSuggestions() && suggestions.suggestDefaultLayout(live, savedPersistence),
    );
  };
  /** Opens the saved layout, and opens another when none of its vehicles is followed any longer. */
  const trackSavedLayout = () => {
    reopenSavedLayout();
    live.vehicleSelection.subscribe(
      () => getVehicleIds().length === 0 || getVehicleIds().some((id) => ownerIds.includes(id)) || reopenSavedLayout(),
    );
  };
  const switchToSaved: TransientLayout['switchToSaved'] = (change) => {
    persistence?.stop();
    clearLayoutParams(urlParams);
    notifications.dismiss(SHARED_LAYOUT_NOTICE_ID);
    trackSavedLayout();
    workspace.edit(change);
  };
  /** Edits to a layout from the URL are stored in `sessionStorage`, so they survive a reload of this tab. */
  const openTransientLayout = (origin: TransientLayout['origin'], name: string, layout: Layout): LayoutPersistence => {
    const draftLocation = { storage: 'sessionStorage', key: `pitwall.draft ${name}` } as const;
    persistence = startLayoutPersistence(services, draftLocation, layout);
    // Closing the tab would discard the edits, and the page cannot tell that from a reload.
    window.addEventListener('beforeunload', (event) => {
      const hasEdits = workspace.getState().transientLayout !== undefined && hasStoredLayout(draftLocation);
      if (hasEdits && !services.display.getState().isKiosk) event.preventDefault();
    });
    workspace.setState({
      transientLayout: { origin, switchToSaved, isSavedLayoutShared: () => opensTeamLayout(services, getVehicleIds()) },
    });
    return persistence;
  };

  const openSharedLayout = async (text: string) => {
    try {
      openTransientLayout('link', text, await (await import('./share-url')).decodeLayout(text));
    } catch (error) {
      const cause =
        error instanceof LayoutError
          ? error.message
          : `part of Pitwall did not load, so reload the page (${getErrorMessage(error)})`;
      notifications.show({ id: SHARED_LAYOUT_NOTICE_ID, text: `The layout in this link can't be opened: ${cause}.` });
      return trackSavedLayout();
    }
    if (urlParams.isKiosk) return;
    await waitForTeamLayout(services);
    if (!workspace.getState().transientLayout) return;
    // A link must never replace the team's layout unasked, even one that has not arrived.
    const mayTeamHaveLayout = () =>
      team && (team.status.getState().connection !== 'connected' || team.getDocument('layout').entries.size > 0);
    const importIfNoSavedLayout = () => {
      if (getVehicleIds().length === 0) return;
      unsubscribe();
      const layout = omitTemporaryPages(workspace.getState().layout);
      if (!mayTeamHaveLayout() && !hasStoredLayout(getStorageLocation(getVehicleIds())))
        return switchToSaved(() => layout);
      const run = () => openSaveSharedDialog(dialogs);
      const text = 'These pages came with the link. Your own layout is unchanged.';
      notifications.show({ id: SHARED_LAYOUT_NOTICE_ID, text, action: { label: 'Keep them, or go back', run } });
    };
    const unsubscribe = live.vehicleSelection.subscribe(importIfNoSavedLayout);
    importIfNoSavedLayout();
  };

  groupTypingForUndo(workspace);
  workspace.rejectedEdits.subscribe(({ message }) =>
    notifications.show({
      id: 'layout-edit',
      text: `That change was not applied, because the layout could not be saved: ${message}.`,
    }),
  );
  // The browser does not reload for a URL that differs only in its fragment.
  window.addEventListener('hashchange', () => getFragmentParams().has('layout') && location.reload());

  if (encodedLayout !== null) void openSharedLayout(encodedLayout);
  else if (urlParams.plots.length + urlParams.signals.length === 0) trackSavedLayout();
  else {
    const draftPersistence = openTransientLayout(
      'address',
      JSON.stringify([urlParams.plots, urlParams.signals]),
      createUrlLayout(urlParams),
    );
    if (urlParams.plots.length === 0)
      void import('./suggest-layout').then((suggestions) =>
        suggestions.suggestCharts(live, draftPersistence, createUrlLayout(urlParams)),
      );
  }
}
