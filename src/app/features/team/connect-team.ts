import * as v from 'valibot';
import { READ_TOKEN_PREFIX } from '../../../protocol/access';
import { MAX_AUTHOR_LENGTH, TEAM_META_NAME, TEAM_PATH, TEAM_PROTOCOL_VERSION } from '../../../protocol/team';
import { parseServerUrl } from '../../session/url-params';
import { getTokenStorage, resolveTeamToken } from '../../sources/live/token';
import { StorageItem } from '../../storage/storage-item';
import { TeamClient } from '../../storage/team-client';
import { openTeamSocket } from '../../storage/team-socket';
import { createWebStorageBackend } from '../../storage/web-storage-backend';
import type { DisplayStore } from '../../ui/display-store';

const storedAuthor = new StorageItem('pitwall.author.v1', v.pipe(v.string(), v.maxLength(MAX_AUTHOR_LENGTH)));

/** Returns the base URL of the server that served the page. */
export function getPageServer(): string {
  return parseServerUrl('', new URL(location.href)) ?? '';
}

/** Connects to the relay that served the page. Returns undefined if any other server did. */
export function connectTeam(
  liveSource: { name: string; token: string | undefined },
  display: DisplayStore,
): TeamClient | undefined {
  const teamName = document.querySelector<HTMLMetaElement>(`meta[name=${TEAM_META_NAME}]`)?.content;
  if (teamName === undefined) return undefined;
  const server = getPageServer();
  const teamToken = resolveTeamToken(server);
  const initialToken = (liveSource.name === server ? liveSource.token : undefined) ?? teamToken;
  const getUrl = (path: string) => {
    const url = new URL(server + path);
    // A read-only token in the address applies instead of the stored one.
    const token = initialToken?.startsWith(READ_TOKEN_PREFIX)
      ? initialToken
      : getTokenStorage(server).read() || initialToken;
    if (token) url.searchParams.set('token', token);
    return url;
  };
  const getSocketUrl = () => getUrl(`${TEAM_PATH}?protocol=${TEAM_PROTOCOL_VERSION}`).href.replace(/^http/, 'ws');
  const id = `${server} ${teamName}`;
  const team = new TeamClient({
    id,
    getUrl,
    openTransport: (listener) => openTeamSocket(getSocketUrl, listener),
    createCache: (name) => createWebStorageBackend(`pitwall.team.v1 ${name} ${id}`),
    isReadOnly: () => display.getState().isKiosk,
  });
  team.status.setState({ author: storedAuthor.read() ?? '' });
  team.status.subscribe(({ author }, previous) => author === previous.author || storedAuthor.write(author));
  return team;
}
