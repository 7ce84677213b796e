import { getErrorMessage } from '../../util/errors';
import type { NotificationStore } from '../notifications/notification-store';
import type { Definitions } from '../session/recorded-definitions';
import type { Session } from '../session/session';
import type { SessionManager } from '../session/session-manager';
import type { TeamClient } from '../storage/team-client';
import { RETRY_DELAY_MS } from '../ui/error-boundary';
import type { Workspace } from '../workspace/workspace';

const NOTIFICATION_ID = 'analysis';
const LOAD_NOTIFICATION_ID = 'analysis-load';

export function hasDefinitions({ channels, alarms, laps }: Definitions): boolean {
  return channels.length + alarms.length > 0 || laps !== undefined;
}

function needsRunner({ analysis, source, telemetry }: Session): boolean {
  const descriptions = telemetry.getState().descriptions.values();
  return (
    analysis.getState().isRequested || (!source.isLive && descriptions.some(({ lapMarksUs }) => lapMarksUs?.length))
  );
}

/** Loads the analysis code once there is something to compute, and attaches a runner to every open session. */
export function startAnalysisOnDemand(
  sessions: SessionManager,
  workspace: Workspace,
  notifications: NotificationStore,
  team?: TeamClient,
): void {
  const reportError = (text: string) => {
    const isShown = notifications.getState().notifications.some((notification) => notification.text === text);
    if (!isShown) notifications.show({ id: NOTIFICATION_ID, text });
  };
  let retryTimer: ReturnType<typeof setTimeout> | undefined;
  const attachIfNeeded = async () => {
    const openSessions = [sessions.live, ...sessions.listShown()];
    if (!hasDefinitions(workspace.getState().layout) && !openSessions.some(needsRunner)) return;
    try {
      const { attachRunner } = await import('./attach-runner');
      for (const session of openSessions)
        attachRunner(session, sessions.live, workspace, notifications, reportError, team);
      if (retryTimer !== undefined) notifications.dismiss(LOAD_NOTIFICATION_ID);
    } catch (error) {
      notifications.show({
        id: LOAD_NOTIFICATION_ID,
        text: `Math channels, alarms and laps are not running, because a part of the page failed to load. Trying again. (${getErrorMessage(error)})`,
      });
      clearTimeout(retryTimer);
      retryTimer = setTimeout(attachIfNeeded, RETRY_DELAY_MS);
    }
  };
  const watchSession = ({ analysis }: Session) => {
    analysis.subscribe(({ isRequested }, previous) => {
      if (isRequested !== previous.isRequested) void attachIfNeeded();
    });
  };
  workspace.subscribe(({ layout }, previous) => {
    if (layout !== previous.layout) void attachIfNeeded();
  });
  sessions.opened.subscribe((session) => {
    watchSession(session);
    void attachIfNeeded();
  });
  watchSession(sessions.live);
  void attachIfNeeded();
}
