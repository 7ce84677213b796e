/** Chooses between the team's layout and one that this browser stored by itself. */

import * as v from 'valibot';
import type { AppServices } from '../../extension-api/feature';
import { StorageItem } from '../../storage/storage-item';
import { sleep } from '../../ui/sleep';
import { createLayout, createOverviewPage, omitTemporaryPages } from '../../workspace/edits';
import type { OwnLayout } from '../../workspace/workspace';
import { getStorageLocation, hasStoredLayout, type LayoutPersistence, startLayoutPersistence } from './persistence';

/** On a network that drops WebSockets silently, the suggested layout waits only this long for the team's. */
const TEAM_TIMEOUT_MS = 1_000;

/** Resolves once the team's layout has arrived, or is late. */
export async function waitForTeamLayout({ team }: AppServices): Promise<void> {
  if (team) await Promise.race([team.waitForFirstAttempt(), sleep(TEAM_TIMEOUT_MS)]);
}

const getChoiceItem = (teamId: string, layoutKey: string) =>
  new StorageItem(`pitwall.layout-choice.v1 ${teamId} ${layoutKey}`, v.picklist(['own', 'team']));

/** Whether the saved layout for `vehicleIds` is the team's, on a screen that is not a wall. */
export function opensTeamLayout({ team }: AppServices, vehicleIds: readonly string[]): boolean {
  const location = getStorageLocation(vehicleIds);
  return team !== undefined && (!hasStoredLayout(location) || getChoiceItem(team.id, location.key).read() === 'team');
}

/** Opens the saved layout for `vehicleIds`. It calls `reopen` when another has become the one to show. */
export function openSavedLayout(
  services: AppServices,
  vehicleIds: readonly string[],
  reopen: (choice?: OwnLayout['choice']) => void,
  newChoice?: OwnLayout['choice'],
): LayoutPersistence {
  const { team, workspace, urlParams } = services;
  const location = getStorageLocation(vehicleIds);
  const fallback = createLayout([createOverviewPage()]);
  if (!team) return startLayoutPersistence(services, location, fallback);

  const choiceItem = getChoiceItem(team.id, location.key);
  if (newChoice) choiceItem.write(newChoice);
  const choice = newChoice ?? choiceItem.read();
  const teamDocument = team.getDocument('layout');
  const mustFollowTeam = () => urlParams.isKiosk && choice !== 'own' && teamDocument.entries.size > 0;
  const hasOwnLayout = hasStoredLayout(location);
  const isOwnOpen = hasOwnLayout && choice !== 'team' && !mustFollowTeam();
  const teamLocation = { storage: 'localStorage', key: `pitwall.private-pages.v1 ${team.id}`, team } as const;
  const persistence = startLayoutPersistence(services, isOwnOpen ? location : teamLocation, fallback);
  const publish: OwnLayout['publish'] = async (mode) => {
    const { appendLayout, replaceLayout } = await import('./import-layout');
    const ownLayout = omitTemporaryPages(workspace.getState().layout);
    const isReplacing = mode === 'replace' || teamDocument.entries.size === 0;
    reopen('team');
    workspace.edit((layout) => (isReplacing ? replaceLayout : appendLayout)(layout, ownLayout));
  };
  workspace.setState({ ownLayout: hasOwnLayout ? { isOpen: isOwnOpen, choice, choose: reopen, publish } : undefined });
  const unsubscribe = teamDocument.subscribe(() => isOwnOpen && mustFollowTeam() && reopen());
  return {
    ...persistence,
    stop() {
      unsubscribe();
      persistence.stop();
    },
  };
}
