import { trimTrailingSlashes } from '../../../protocol/request';

/** Where Mapache's query service is, if that differs from the live server. */
export interface HistoryOptions {
  /** The URL that precedes `/query/pairs`. Default: `server`. */
  url?: string | undefined;
  /** Sent only to `url`. */
  token?: string | undefined;
}

export interface HistoryEndpoint {
  baseUrl: string;
  token: string | undefined;
  /** Whether the user gave the address. Only then is the service used beside a relay. */
  isExplicit: boolean;
}

/** Returns `address` without a query, a fragment, credentials or a trailing slash. `label` names it in an error. */
export function parseBaseUrl(address: string, label: string): string {
  const url = URL.parse(address);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    const quotedAddress = JSON.stringify(address.split('#')[0]);
    throw new TypeError(`the ${label} address must start with http:// or https://, but is ${quotedAddress}`);
  }
  return `${url.origin}${trimTrailingSlashes(url.pathname)}`;
}

/** Returns the address and the token of the query service. The token of `server` is used only on its own origin. */
export function resolveHistoryEndpoint(options: {
  server: string;
  token?: string | undefined;
  history?: HistoryOptions | undefined;
}): HistoryEndpoint {
  const baseUrl = parseBaseUrl(options.history?.url ?? options.server, 'history');
  const isSameOrigin = new URL(baseUrl).origin === new URL(options.server).origin;
  const token = options.history?.token || (isSameOrigin ? options.token : undefined);
  return { baseUrl, token, isExplicit: options.history?.url !== undefined };
}
