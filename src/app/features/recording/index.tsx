import { useEffect } from 'react';
import { useCommandRegistry } from '../../commands/command-registry';
import { defineFeature } from '../../extension-api/feature';
import { SESSION_LIST_COMMAND_ID } from '../../extension-api/session-entry';
import { lazy } from '../../ui/lazy';
import { createRecorderStore, provideRecorderStore, useRecorderStore } from './recorder-store';
import { startRecording } from './start';

/** Lets the recorder's notices open the list, which belongs to another feature. */
function ListOpener() {
  const commandRegistry = useCommandRegistry();
  const recorderStore = useRecorderStore();
  useEffect(
    () => recorderStore.setState({ openList: () => commandRegistry.find(SESSION_LIST_COMMAND_ID)?.run() }),
    [commandRegistry, recorderStore],
  );
  return null;
}

export const recordingFeature = defineFeature({
  id: 'recording',
  slots: { background: ListOpener, sessionList: lazy(() => import('./recording-list')) },
  start(services) {
    const recorderStore = createRecorderStore();
    startRecording(services, recorderStore);
    services.sessions.opened.subscribe((session) => {
      const { recordedDefinitions, hasUnreadableDefinitions } = session.analysis.getState();
      if (recordedDefinitions || hasUnreadableDefinitions)
        void import('./definitions').then(({ watchRecordedDefinitions }) =>
          watchRecordedDefinitions(services, session),
        );
    });
    return provideRecorderStore(recorderStore);
  },
});
