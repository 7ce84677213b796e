import { Archive } from 'lucide-react';
import { useStore } from 'zustand';
import { getErrorMessage } from '../../../util/errors';
import { useCommands } from '../../commands/use-commands';
import { type AppServices, defineFeature } from '../../extension-api/feature';
import { SESSION_LIST_COMMAND_ID } from '../../extension-api/session-entry';
import { useActiveSession } from '../../session/session-manager';
import { useDialogs } from '../../ui/dialog-store';
import { IconButton } from '../../ui/icon-button';
import { lazy } from '../../ui/lazy';
import { createHistoryStore, type HistoryStore, provideHistory, useHistory } from './history-store';

const HistoryDialog = lazy(() => import('./history-dialog'));
const NewRunButton = lazy(() => import('./new-run-button'));

/** Without a link to open, history waits this long, so that it does not delay the first picture. */
const START_DELAY_MS = 1_000;

function HistoryButton() {
  const dialogs = useDialogs();
  const history = useHistory();
  const label = 'Runs and logs';
  const showList = () => {
    history.getState().start?.();
    dialogs.open(<HistoryDialog />);
  };
  useCommands([{ id: SESSION_LIST_COMMAND_ID, label, group: 'Files', keys: ['h'], run: showList }]);
  return <IconButton icon={Archive} label={label} shortcut="H" onClick={showList} />;
}

function RunTools() {
  const canStartRun = useStore(useHistory(), ({ server }) => server?.relay?.status.canWrite);
  return useActiveSession().source.isLive && canStartRun && <NewRunButton />;
}

function startMonitor(services: AppServices, store: HistoryStore): void {
  const { urlParams, sessions, notifications } = services;
  const loadMonitor = () =>
    import('./monitor').then(
      ({ monitorHistory }) => monitorHistory(services, store),
      (error: unknown) => {
        const text = `Runs and disk warnings are unavailable, as a part of the page failed to load. Reload it. (${getErrorMessage(error)})`;
        store.setState({ hint: text });
        notifications.show({ id: 'history', text });
      },
    );
  let isStarted = false;
  const start = () => {
    if (!isStarted) void loadMonitor();
    isStarted = true;
  };
  store.setState({ start });
  if (urlParams.runId || urlParams.range) start();
  const unsubscribe = sessions.live.telemetry.subscribe(({ hasCatalogue }) => {
    if (hasCatalogue === undefined && sessions.live.source.nowUs() === 0) return;
    unsubscribe();
    setTimeout(start, START_DELAY_MS);
  });
}

export const historyFeature = defineFeature({
  id: 'history',
  slots: {
    toolbarEnd: HistoryButton,
    footerTools: RunTools,
    playbackStatus: lazy(() => import('./session-status')),
  },
  start(services) {
    const store = createHistoryStore();
    startMonitor(services, store);
    return provideHistory(store);
  },
});
