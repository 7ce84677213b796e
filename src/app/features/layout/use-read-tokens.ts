import { useEffect, useState } from 'react';
import * as v from 'valibot';
import { ACCESS_PATH, AccessStatusSchema } from '../../../protocol/access';
import { getErrorMessage } from '../../../util/errors';
import { useLiveSession } from '../../session/session-manager';
import { useUrlParams } from '../../session/url-params';
import { useLiveSource } from '../../sources/live/live-source';
import { useTeam } from '../../storage/use-team';

const REQUEST_TIMEOUT_MS = 10_000;

interface ReadTokens {
  /** By the name of the URL fragment's parameter. Undefined if no relay needs a token for reading. */
  readTokens?: Record<string, string> | undefined;
  error?: string;
}

async function fetchReadToken(url: string): Promise<string | undefined> {
  const response = await fetch(url, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  if (!response.ok) throw new Error(`the relay responded with status ${response.status}`);
  return v.parse(AccessStatusSchema, await response.json()).readToken;
}

/** Fetches the read-only tokens of the relay that supplies the samples, and of the team's if that is another. */
export function useReadTokens(): ReadTokens & { isLoading: boolean } {
  const { server } = useUrlParams();
  const { token } = useLiveSource();
  const isRelay = useLiveSession().telemetry.getState().hasCatalogue;
  const teamUrl = useTeam()?.getUrl(ACCESS_PATH);
  const isTeamServer = teamUrl?.href.startsWith(server + ACCESS_PATH);
  const serverHref = token && (isRelay || isTeamServer) && `${server}${ACCESS_PATH}?${new URLSearchParams({ token })}`;
  const teamHref = !isTeamServer && teamUrl?.searchParams.has('token') && teamUrl.href;
  const [result, setResult] = useState<ReadTokens>();
  useEffect(() => {
    Promise.all([serverHref && fetchReadToken(serverHref), teamHref && fetchReadToken(teamHref)]).then(
      ([serverToken, teamToken]) => {
        const readTokens = {
          ...(serverToken && { token: serverToken }),
          ...(teamToken && { 'team-token': teamToken }),
        };
        setResult(serverToken || teamToken ? { readTokens } : {});
      },
      (error: unknown) => setResult({ error: getErrorMessage(error) }),
    );
  }, [serverHref, teamHref]);
  return { ...result, isLoading: !result };
}
