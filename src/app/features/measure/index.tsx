import { useStore } from 'zustand';
import { defineFeature } from '../../extension-api/feature';
import { createSaveStatusReporter } from '../../notifications/save-status';
import { persistMarkers } from '../../session/markers';
import { openServerMarkers } from '../../session/server-markers';
import { useActiveSession } from '../../session/session-manager';
import { ErrorBoundary } from '../../ui/error-boundary';
import { lazy } from '../../ui/lazy';
import { persistLogMarkers } from './log-markers';
import { MeasureTools } from './measure-tools';

const MeasureTable = lazy(() => import('./measure-table'));

function MeasureDrawer() {
  const hasReference = useStore(useActiveSession().view, (state) => state.referenceUs !== undefined);
  return <ErrorBoundary name="The measurements">{hasReference && <MeasureTable />}</ErrorBoundary>;
}

export const measureFeature = defineFeature({
  id: 'measure',
  slots: { drawer: MeasureDrawer, footerTools: MeasureTools },
  start({ sessions, urlParams, notifications, team }) {
    const reportSaveStatus = createSaveStatusReporter(notifications, 'markers and notes');
    persistMarkers(
      sessions.live,
      openServerMarkers(urlParams.server, reportSaveStatus, team),
      undefined,
      team && (() => team.getNowMs()),
    );
    sessions.opened.subscribe((session) => persistLogMarkers(session, reportSaveStatus));
  },
});
