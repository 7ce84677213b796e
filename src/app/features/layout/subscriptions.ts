import { LAP_CHANNEL_NAMES } from '../../../analysis/laps/channel-names';
import type { AppServices, ExtensionRegistry } from '../../extension-api/feature';
import type { SubscriptionDeclaration } from '../../session/subscription-registry';
import type { Layout } from '../../workspace/schema';
import { getCurrentPage } from '../../workspace/workspace';

/** The patterns of every saved page, so that a page already has its data when the user switches to it. */
export function getLayoutSubscription(layout: Layout, extensions: ExtensionRegistry): SubscriptionDeclaration {
  const panelPatterns = layout.pages
    .flatMap((page) => (page.isTemporary ? [] : page.panels))
    .flatMap(({ kind, signals, settings }) => [
      ...signals,
      ...(extensions.findPanel(kind)?.getExtraPatterns?.(settings) ?? []),
    ]);
  return {
    patterns: [...layout.signals, ...panelPatterns],
    derivedNames: [...layout.channels.map(({ name }) => name), ...(layout.laps ? LAP_CHANNEL_NAMES : [])],
  };
}

/**
 * Declares the patterns of the layout, and those of the `collect` URL parameter, to the live session. Any other session
 * on screen can load a signal at any time, so it gets only those of the current page.
 */
export function declareLayoutSubscriptions({ sessions, workspace, extensions, urlParams }: AppServices): void {
  const { subscriptions } = sessions.live;
  const declareLayout = () =>
    subscriptions.declare('layout', getLayoutSubscription(workspace.getState().layout, extensions));
  workspace.subscribe(({ layout }, previous) => {
    if (layout !== previous.layout) declareLayout();
  });
  subscriptions.declare('url', { patterns: urlParams.collect });
  declareLayout();

  const declareCurrentPage = () => {
    const state = workspace.getState();
    const pages = [{ ...getCurrentPage(state), isTemporary: undefined }];
    const getDeclaration = () => getLayoutSubscription({ ...state.layout, signals: [], pages }, extensions);
    for (const session of sessions.listShown())
      if (!session.source.isLive) session.subscriptions.declare('layout', getDeclaration());
    // The current page may be a log's temporary one, which the layout's declaration omits.
    const isLiveCompared = sessions.listShown().indexOf(sessions.live) > 0;
    if (isLiveCompared || subscriptions.getDeclaredPatterns('comparison').length > 0)
      subscriptions.declare('comparison', isLiveCompared ? getDeclaration() : { patterns: [] });
  };
  sessions.active.subscribe(declareCurrentPage);
  sessions.compared.subscribe(declareCurrentPage);
  workspace.subscribe(({ layout, pageId }, previous) => {
    if (layout !== previous.layout || pageId !== previous.pageId) declareCurrentPage();
  });
}
