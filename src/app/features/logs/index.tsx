import { defineFeature } from '../../extension-api/feature';
import { lazy } from '../../ui/lazy';
import { LogDropTarget, OpenLogButton } from './open-log';
import { createOpenedLogStore, provideOpenedLogs } from './opened-logs';

function WelcomeLogHint() {
  return (
    <div className="welcome-log">
      <p className="hint">Or drop a logger's CSV or a Pitwall recording anywhere on this page. It needs no server.</p>
      <OpenLogButton />
    </div>
  );
}

export const logsFeature = defineFeature({
  id: 'logs',
  slots: {
    background: LogDropTarget,
    welcomeFooter: WelcomeLogHint,
    openFileActions: OpenLogButton,
    sessionList: lazy(() => import('./log-list')),
    playbackBanner: lazy(async () => ({ default: (await import('./controls')).LogBanner })),
    playbackButtons: lazy(async () => ({ default: (await import('./controls')).LogPlaybackControls })),
    playbackPosition: lazy(async () => ({ default: (await import('./controls')).LogSeekBar })),
  },
  start: () => provideOpenedLogs(createOpenedLogStore()),
});
