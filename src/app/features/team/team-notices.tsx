import { useEffect } from 'react';
import { useStore } from 'zustand';
import { listLayoutConflicts, readLayout } from '../../../team/layout-entries';
import { useNotifications } from '../../notifications/notification-store';
import { useTeam, useTeamEntries } from '../../storage/use-team';
import { useDialogs } from '../../ui/dialog-store';
import { useIsKiosk } from '../../ui/display-store';
import { useWorkspace } from '../../workspace/workspace';
import { describeLayoutField } from './describe-changes';
import { useMomentOffers } from './moments';
import { openTeamDialog } from './open-team-dialog';
import { describeSharingProblem } from './status-text';

/** Shows a notice that opens the team's dialog, for as long as `text` is set. A wall shows none. */
function useTeamNotice(id: string, text: string | false | undefined, actionLabel: string): void {
  const notifications = useNotifications();
  const dialogs = useDialogs();
  const isKiosk = useIsKiosk();
  useEffect(() => {
    if (!text || isKiosk) return;
    notifications.show({ id, text, action: { label: actionLabel, run: () => openTeamDialog(dialogs) } });
    return () => notifications.dismiss(id);
  }, [notifications, dialogs, isKiosk, id, text, actionLabel]);
}

/** Warns, on a wall too, while a layout from the address, or one that the user chose to keep, lacks some of the team's alarm rules. */
function useUncheckedRulesNotice(): void {
  const notifications = useNotifications();
  const workspace = useWorkspace();
  const entries = useTeamEntries('layout');
  const isTransient = useStore(workspace, ({ transientLayout }) => transientLayout !== undefined);
  const ownRules = useStore(workspace, ({ ownLayout, layout }) =>
    isTransient || (ownLayout?.isOpen && ownLayout.choice) ? layout.alarms : undefined,
  );
  const hasUncheckedRules =
    ownRules !== undefined &&
    readLayout(entries.values())?.alarms.some(({ id }) => !ownRules.some((rule) => rule.id === id));
  useEffect(() => {
    if (!hasUncheckedRules) return;
    const id = 'team-unchecked-rules';
    const subject = isTransient ? 'a layout from its address' : 'its own saved layout';
    const text = `This screen shows ${subject}, and does not check all of the team's alarm rules.`;
    const { transientLayout, ownLayout } = workspace.getState();
    const run = () => (transientLayout ? transientLayout.switchToSaved((layout) => layout) : ownLayout?.choose('team'));
    notifications.show({ id, text, action: { label: 'Leave this layout', run } });
    return () => notifications.dismiss(id);
  }, [notifications, workspace, hasUncheckedRules, isTransient]);
}

export default function TeamNotices() {
  const status = useStore(useTeam()!.status);
  const isUndecided = useStore(useWorkspace(), ({ ownLayout }) => ownLayout?.isOpen && !ownLayout.choice);
  const problem = status.hasUnsharedChanges && describeSharingProblem(status);
  const cacheWarning = status.isCached
    ? ''
    : " They are lost on a reload, as this browser's storage is full or blocked.";
  useTeamNotice(
    'team-unshared',
    problem && `Your latest changes are only on this screen.${cacheWarning} ${problem}`,
    'Details',
  );
  useTeamNotice(
    'team-unsaved',
    status.saveError && `The relay cannot save the team's layout and notes to its disk (${status.saveError}).`,
    'Details',
  );
  useTeamNotice(
    'team-own-layout',
    isUndecided && "This browser shows its own saved layout, not the team's pages and alarm rules.",
    "Share it, or use the team's",
  );
  const layoutEntries = useTeamEntries('layout');
  const [conflict] = status.writeError ? [] : listLayoutConflicts(layoutEntries);
  useTeamNotice(
    'team-conflict',
    conflict && `${describeLayoutField(conflict.key, layoutEntries)}: two screens changed this at once.`,
    'Choose a value',
  );
  useUncheckedRulesNotice();
  useMomentOffers();
  return null;
}
