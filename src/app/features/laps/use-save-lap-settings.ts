import type { LapSettings } from '../../../analysis/definitions';
import { useCommandRegistry } from '../../commands/command-registry';
import { showBriefNotification } from '../../notifications/brief-notification';
import { useNotifications } from '../../notifications/notification-store';
import { useActiveSession } from '../../session/session-manager';
import type { Layout } from '../../workspace/schema';
import { useWorkspace } from '../../workspace/workspace';

/** Registered only while a page is on screen. */
const ADD_TABLE_COMMAND_ID = 'add-laps';
const SUGGESTION_ID = 'lap-table';
const UNDO_ID = 'log-lap-settings';

function hasLapTable({ pages }: Layout): boolean {
  return pages.some(({ panels }) => panels.some(({ kind }) => kind === 'laps'));
}

/**
 * Returns the function that sets the active session's lap settings. Passing `undefined` stops lap timing. The settings
 * of a log apply only to that log, unless `savesInLayout` is true.
 */
export function useSaveLapSettings(): (laps: LapSettings | undefined, savesInLayout?: boolean) => void {
  const session = useActiveSession();
  const workspace = useWorkspace();
  const notifications = useNotifications();
  const commandRegistry = useCommandRegistry();
  const addLapTable = () => {
    notifications.dismiss(SUGGESTION_ID);
    commandRegistry.find(ADD_TABLE_COMMAND_ID)?.run();
  };
  return (laps, savesInLayout = false) => {
    const { layout } = workspace.getState();
    const isOverride = !session.source.isLive && !savesInLayout;
    const { lapOverride } = session.analysis.getState();
    const undoOverride = () => {
      notifications.dismiss(UNDO_ID);
      session.analysis.setState({ lapOverride });
    };
    // A log's own settings are not in the layout, so the layout's undo does not reach them.
    if (isOverride)
      showBriefNotification(notifications, {
        id: UNDO_ID,
        text: "This log's lap settings have changed.",
        action: { label: 'Undo', run: undoOverride },
      });
    else workspace.edit((current) => ({ ...current, laps }));
    session.analysis.setState({ isRequested: true, lapOverride: isOverride ? { settings: laps } : undefined });
    // Without a lap table, timing laps would have no visible result.
    if (laps && !hasLapTable(layout) && commandRegistry.find(ADD_TABLE_COMMAND_ID))
      notifications.show({
        id: SUGGESTION_ID,
        text: 'Laps are now timed.',
        action: { label: 'Add a lap table', run: addLapTable },
      });
  };
}
