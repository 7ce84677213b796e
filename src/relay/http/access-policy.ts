import { createHmac } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { READ_TOKEN_PREFIX } from '../../protocol/access';
import { deriveSecret, isSecretEqual } from '../secret';
import type { RequestRejection } from './rejection-handler';

export interface AccessRules {
  token?: string;
  /** Without `token`, the token that only writes require. */
  writeToken?: string;
  /** Origins such as `https://wall.example`, or `*`. */
  allowedOrigins: readonly string[];
  /** The value of `--host`. */
  hostName: string;
}

function parseUrl(text: string): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined;
}

function isSameOrigin(origin: string, host: string | undefined): boolean {
  const originUrl = parseUrl(origin);
  // A proxy may have terminated TLS, so take the scheme from the origin.
  return Boolean(originUrl?.host) && originUrl?.host === parseUrl(`${originUrl?.protocol}//${host}`)?.host;
}

function listTokens({ headers }: IncomingMessage, query: URLSearchParams): string[] {
  // A Mapache client may send its gateway's bearer token in addition to the `token` parameter, so accept a match in
  // either.
  return [/^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1], query.get('token')].flatMap((token) => token || []);
}

function includesToken(candidates: readonly string[], token: string | undefined): boolean {
  return token !== undefined && candidates.some((candidate) => isSecretEqual(candidate, token));
}

/** Checks a request's host name, origin and token. */
export class AccessPolicy {
  /** Permits every read and no write. Undefined if reading needs no token. */
  readonly readToken: string | undefined;
  #signingKey: string | undefined;
  readonly #allowsAnyOrigin: boolean;
  readonly #allowedHostNames: Set<string | undefined>;

  constructor(private readonly rules: AccessRules) {
    this.readToken = rules.token ? READ_TOKEN_PREFIX + deriveSecret(rules.token, 'read-only token') : undefined;
    this.#allowsAnyOrigin = rules.allowedOrigins.includes('*');
    const localHostNames = ['localhost', rules.hostName, hostname(), `${hostname()}.local`].map((name) =>
      name.toLowerCase(),
    );
    this.#allowedHostNames = new Set([
      ...localHostNames,
      ...rules.allowedOrigins.flatMap((origin) => parseUrl(origin)?.hostname ?? []),
    ]);
  }

  /** Returns an error message if the request's `Host` or `Origin` header is not allowed. */
  findOriginError({ headers: { host, origin } }: IncomingMessage): string | undefined {
    if (this.#allowsAnyOrigin) return undefined;
    const hostError = this.rules.token ? undefined : this.#findHostError(host);
    if (hostError) return hostError;
    if (origin === undefined || this.rules.allowedOrigins.includes(origin) || isSameOrigin(origin, host))
      return undefined;
    return `pages from ${origin} are not allowed. Start the relay with --allow-origin ${origin}`;
  }

  /** Returns an error message if the request needs a token to read, and has neither the full nor the read-only one. */
  findTokenError(request: IncomingMessage, query: URLSearchParams): string | undefined {
    const { token } = this.rules;
    const candidates = listTokens(request, query);
    if (!token || includesToken(candidates, token) || includesToken(candidates, this.readToken)) return undefined;
    return candidates.length > 0
      ? 'the token is wrong'
      : 'a token is required. Open the link that the relay printed as it started';
  }

  /** Returns why the request may not change the relay's data. `allowedOrigins` permits only reading. */
  findWriteRejection(request: IncomingMessage, query: URLSearchParams): RequestRejection | undefined {
    const { host, origin } = request.headers;
    const token = this.rules.token ?? this.rules.writeToken;
    const isOtherOrigin = origin !== undefined && !isSameOrigin(origin, host);
    const hostError = token ? undefined : this.#findHostError(host);
    const originError = isOtherOrigin ? `pages from ${origin} may only read. Open the relay's own page` : hostError;
    if (originError) return { code: 'forbidden', status: 403, error: originError };
    const candidates = listTokens(request, query);
    if (!token || includesToken(candidates, token)) return undefined;
    const advice = 'Open the link for changes that the relay printed as it started';
    if (includesToken(candidates, this.readToken))
      return { code: 'forbidden', status: 403, error: `the token is read-only. ${advice}` };
    const cause = candidates.length > 0 ? 'the token is wrong' : 'a token is required for changes';
    return { code: 'unauthorized', status: 401, error: `${cause}. ${advice}` };
  }

  /** Returns a signature that only relays with the same token for changes can make. */
  signText(text: string): string {
    this.#signingKey ??= deriveSecret(this.rules.token ?? this.rules.writeToken ?? '', 'replica signature');
    return createHmac('sha256', this.#signingKey).update(text).digest('base64');
  }

  /**
   * Prevents DNS rebinding: any site can resolve its name to this machine and become same-origin. Such a site cannot
   * know a token, so the check is needed only without one.
   */
  #findHostError(host: string | undefined): string | undefined {
    if (host === undefined || this.#isAllowedHostName(parseUrl(`http://${host}`)?.hostname ?? '')) return undefined;
    return `the host name ${host} is not allowed. Start the relay with --allow-origin http://${host}`;
  }

  #isAllowedHostName(name: string): boolean {
    return this.#allowedHostNames.has(name) || name.endsWith('.localhost') || isIP(name.replace(/^\[|]$/g, '')) !== 0;
  }
}
