import * as v from 'valibot';
import type { HistoryOptions } from '../../../client/servers/mapache/history-endpoint';
import { findTokenError } from '../../../client/token';
import { READ_TOKEN_PREFIX } from '../../../protocol/access';
import type { UrlParams } from '../../session/url-params';
import { StorageItem } from '../../storage/storage-item';

/** The parameter of the URL fragment that has the token of Mapache's query service. */
export const HISTORY_TOKEN_PARAM = 'history-token';

/** Tokens are stored per server, so that one server's token is never sent to another. */
export function getTokenStorage(server: string): StorageItem<string> {
  return new StorageItem(`pitwall.token.v1 ${server}`, v.string());
}

export function getHistoryTokenStorage(address: string): StorageItem<string> {
  return new StorageItem(`pitwall.history-token.v1 ${address}`, v.string());
}

/** Returns the token in `storage`. One in the fragment's parameter `paramName` replaces it, and is removed from the URL. */
function takeToken(paramName: string, storage: StorageItem<string>): string | undefined {
  const url = new URL(location.href);
  const fragment = new URLSearchParams(url.hash.slice(1));
  const fragmentToken = fragment.get(paramName);
  const storedToken = storage.read() || undefined;
  if (fragmentToken === null) return storedToken;
  // Trying a wall's link must not cost a laptop its full token. This one stays in the URL, for a reload.
  if (fragmentToken.startsWith(READ_TOKEN_PREFIX) && storedToken && !storedToken.startsWith(READ_TOKEN_PREFIX))
    return fragmentToken;
  storage.write(fragmentToken);
  fragment.delete(paramName);
  url.hash = fragment.toString();
  history.replaceState(null, '', url);
  return fragmentToken || undefined;
}

export function resolveToken(server: string): string | undefined {
  return takeToken('token', getTokenStorage(server));
}

/** Returns the token of the relay that served the page, which `#token=` does not set if `server` names another. */
export function resolveTeamToken(relay: string): string | undefined {
  return takeToken('team-token', getTokenStorage(relay));
}

/** A malformed token is omitted, so that it stops only the history, for which the page then asks for a token. */
export function resolveHistoryOptions({ server, history: url }: UrlParams): HistoryOptions {
  const token = takeToken(HISTORY_TOKEN_PARAM, getHistoryTokenStorage(url ?? server));
  return { url, token: findTokenError(token) ? undefined : token };
}
