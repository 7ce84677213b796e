import { useEffect, useRef, useState } from 'react';
import { type ConnectedWall, WALLS_PATH, type WallChanges } from '../../../protocol/walls';
import { getErrorMessage } from '../../../util/errors';
import type { TeamClient } from '../../storage/team-client';

const POLL_INTERVAL_MS = 1_000;
const REQUEST_TIMEOUT_MS = 5_000;

async function requestWalls(team: TeamClient, query = '', init?: RequestInit): Promise<ConnectedWall[]> {
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  const response = await fetch(team.getUrl(WALLS_PATH + query), { ...init, signal });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

/** Polls the connected walls. `walls` is undefined until the first response, and while the relay does not respond. */
export function useWalls(team: TeamClient) {
  const [walls, setWalls] = useState<ConnectedWall[]>();
  const [listError, setListError] = useState<string>();
  const [changeError, setChangeError] = useState<string>();
  const changeCountRef = useRef(0);
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const pollWalls = async () => {
      const changeCount = changeCountRef.current;
      try {
        const list = await requestWalls(team);
        // A response that is older than a change would revert it on screen.
        if (changeCount === changeCountRef.current) setWalls(list);
        setListError(undefined);
      } catch (error) {
        setWalls(undefined);
        setListError(`Walls can't be listed: ${getErrorMessage(error)}. Trying again.`);
      }
      timer &&= setTimeout(pollWalls, POLL_INTERVAL_MS);
    };
    timer = setTimeout(pollWalls);
    return () => {
      clearTimeout(timer);
      timer = undefined;
    };
  }, [team]);
  const assignWall = async (id: string, changes: WallChanges) => {
    const init = { method: 'PATCH', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(changes) };
    try {
      setWalls(await requestWalls(team, `?${new URLSearchParams({ id })}`, init));
      changeCountRef.current++;
      setChangeError(undefined);
    } catch (error) {
      setChangeError(`The wall was not changed: ${getErrorMessage(error)}.`);
    }
  };
  return { walls, error: listError ?? changeError, assignWall };
}
