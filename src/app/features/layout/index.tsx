import { defineFeature } from '../../extension-api/feature';
import { reportClosedPageEdits, reportDeletions } from './edit-notices';
import { initializeLayout } from './initialize-layout';
import { LayoutCommands } from './layout-commands';
import { UrlPatternCheck } from './missing-signals';
import { PageGrid } from './page-grid';
import { PageTabs } from './page-tabs';
import { persistView } from './persist-view';
import { declareLayoutSubscriptions } from './subscriptions';

function LayoutPage() {
  return (
    <>
      <LayoutCommands />
      <UrlPatternCheck />
      <PageGrid />
    </>
  );
}

export const layoutFeature = defineFeature({
  id: 'layout',
  slots: { toolbarStart: PageTabs, page: LayoutPage },
  start(services) {
    persistView(services);
    initializeLayout(services);
    reportDeletions(services);
    reportClosedPageEdits(services);
    declareLayoutSubscriptions(services);
  },
});
