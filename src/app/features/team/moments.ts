/** "Show this to everyone": offers one screen's time range, cursor, page and car to the others. */

import { useEffect } from 'react';
import * as v from 'valibot';
import type { TeamEntry } from '../../../protocol/team';
import { MomentSchema } from '../../../team/documents';
import { createId } from '../../../util/random-id';
import { showBriefNotification } from '../../notifications/brief-notification';
import { useNotifications } from '../../notifications/notification-store';
import { useSessions } from '../../session/session-manager';
import { useTeam } from '../../storage/use-team';
import { useIsKiosk } from '../../ui/display-store';
import { formatTimeOfDay } from '../../ui/format';
import { formatAuthor } from '../../ui/format-author';
import { getCurrentPage, useWorkspace } from '../../workspace/workspace';
import { describeSharingProblem } from './status-text';

const NOTICE_ID = 'team-moment';
/** A screen that connects later than this after an offer does not show it. */
const MAX_OFFER_AGE_MS = 60_000;

export function useShowToEveryone(): () => void {
  const team = useTeam()!;
  const sessions = useSessions();
  const workspace = useWorkspace();
  const notifications = useNotifications();
  return () => {
    const showResult = (text: string) => showBriefNotification(notifications, { id: NOTICE_ID, text });
    const { view, source, vehicleSelection } = sessions.active.getState();
    const problem = !source.isLive
      ? 'The other screens do not have this log or run open.'
      : source.nowUs() === 0
        ? 'No data has arrived yet.'
        : describeSharingProblem({ ...team.status.getState(), refusalError: undefined });
    if (problem) return showResult(`Not shown to everyone. ${problem}`);
    const page = getCurrentPage(workspace.getState());
    const moment: v.InferOutput<typeof MomentSchema> = {
      ...view.getSpan(),
      cursorUs: view.getState().cursorUs,
      pageId: page.isPrivate ? undefined : page.id,
      vehicle: vehicleSelection.getState().selected,
    };
    team.write('moments', [[`${team.screenId} ${createId()}`, moment]]);
    showResult('The other screens are offered this moment.');
  };
}

/** Shows a notice for each moment that another screen offers. The view changes only if the user accepts. */
export function useMomentOffers(): void {
  const team = useTeam()!;
  const sessions = useSessions();
  const workspace = useWorkspace();
  const notifications = useNotifications();
  const isKiosk = useIsKiosk();
  useEffect(() => {
    if (isKiosk) return;
    const offerMoment = ({ key, author, atMs, value: moment }: TeamEntry) => {
      const isCurrent = !key.startsWith(team.screenId) && team.getNowMs() - atMs < MAX_OFFER_AGE_MS;
      if (!isCurrent || !v.is(MomentSchema, moment)) return;
      const { fromUs, toUs, cursorUs, pageId, vehicle } = moment;
      const showMoment = () => {
        notifications.dismiss(NOTICE_ID);
        const { view, vehicleSelection } = sessions.live;
        sessions.activate(sessions.live);
        view.showSpan({ fromUs, toUs });
        if (cursorUs !== undefined) view.placeCursor(cursorUs);
        if (pageId && workspace.getState().layout.pages.some(({ id }) => id === pageId)) workspace.setState({ pageId });
        if (vehicle && vehicleSelection.getState().vehicles.includes(vehicle))
          vehicleSelection.setState({ selected: vehicle });
      };
      notifications.show({
        id: NOTICE_ID,
        text: `${formatAuthor(author)} wants you to see ${formatTimeOfDay(cursorUs ?? toUs)}.`,
        action: { label: 'Show it', run: showMoment },
      });
    };
    return team.getDocument('moments').subscribe((entries) => entries.forEach(offerMoment));
  }, [team, sessions, workspace, notifications, isKiosk]);
}
