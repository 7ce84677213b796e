import { defineFeature } from '../../extension-api/feature';
import { TeamContext, useTeam } from '../../storage/use-team';
import { lazy } from '../../ui/lazy';

const ReadOnlyStatus = lazy(() => import('./read-only-status'));
const TeamButton = lazy(() => import('./team-button'));
const TeamNotices = lazy(() => import('./team-notices'));
const WallStatus = lazy(() => import('./wall-status'));

export const teamFeature = defineFeature({
  id: 'team',
  slots: {
    toolbarStatus: () => useTeam() && <ReadOnlyStatus />,
    toolbarEnd: () => useTeam() && <TeamButton />,
    background: () => useTeam() && <TeamNotices />,
    kioskStatus: () => useTeam() && <WallStatus />,
  },
  start:
    ({ team }) =>
    (children) => <TeamContext value={team}>{children}</TeamContext>,
});
