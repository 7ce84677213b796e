import { useEffect, useEffectEvent, useRef, useState } from 'react';
import type { RunList } from '../../../protocol/history';
import { getErrorMessage } from '../../../util/errors';
import { useTeamEntries } from '../../storage/use-team';
import type { HistoryServer } from './history-server';
import { useHistory } from './history-store';
import { useRunEdits } from './use-run-edits';

/** Mapache's list is a database query, so it is polled less often. */
const REFRESH_INTERVAL_MS = { relay: 3_000, mapache: 30_000 };
const SEARCH_DEBOUNCE_MS = 150;

/** Polls the runs that match `search`, and fetches them at once when the team changes one. `list` is undefined until the first response. */
export function useRuns(server: HistoryServer | undefined, search: string) {
  const history = useHistory();
  const { applyEdits } = useRunEdits();
  const [list, setList] = useState<RunList>();
  const [error, setError] = useState<string>();
  const controllerRef = useRef<AbortController>(undefined);
  const refresh = async () => {
    controllerRef.current?.abort();
    const controller = new AbortController();
    controllerRef.current = controller;
    try {
      const newList = await server?.listRuns(search, controller.signal);
      if (!search) history.setState({ lastRunList: newList });
      setList(newList);
      setError(undefined);
    } catch (cause) {
      if (controller.signal.aborted) return;
      setList((current) => current ?? history.getState().lastRunList);
      setError(`Runs can't be listed: ${getErrorMessage(cause)}. Trying again.`);
    }
  };
  const pollRuns = useEffectEvent((_search: string, _revision: unknown) => refresh());
  const revision = useTeamEntries('run-revision').get('revision');
  const kind = server && (server.relay ? 'relay' : 'mapache');
  const serverSearch = kind === 'relay' ? search : '';
  useEffect(() => {
    if (!kind) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const poll = async () => {
      await pollRuns(serverSearch, revision);
      timer &&= setTimeout(poll, REFRESH_INTERVAL_MS[kind]);
    };
    timer = setTimeout(poll, serverSearch ? SEARCH_DEBOUNCE_MS : 0);
    return () => {
      clearTimeout(timer);
      timer = undefined;
      controllerRef.current?.abort();
    };
  }, [kind, serverSearch, revision]);
  return { list: list && { ...list, runs: list.runs.map(applyEdits) }, error, refresh };
}
