import { createContext, useCallback, useContext, useSyncExternalStore } from 'react';
import type { TeamEntry } from '../../protocol/team';
import type { TeamDocumentName } from '../../team/documents';
import type { TeamClient } from './team-client';

export const TeamContext = createContext<TeamClient | undefined>(undefined);

/** Returns undefined unless a relay served the page. */
export function useTeam(): TeamClient | undefined {
  return useContext(TeamContext);
}

/** Returns the entries of a team document, and renders again when they change. */
export function useTeamEntries(name: TeamDocumentName): ReadonlyMap<string, TeamEntry> {
  const replica = useTeam()?.getDocument(name);
  const subscribe = useCallback((listener: () => void) => replica?.subscribe(listener) ?? (() => {}), [replica]);
  useSyncExternalStore(subscribe, () => replica?.revision);
  return replica?.entries ?? new Map();
}
