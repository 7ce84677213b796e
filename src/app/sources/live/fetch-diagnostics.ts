import { createErrorLogger } from '../../../util/errors';

const PROBE_INTERVAL_MS = 2_000;
const PROBE_TIMEOUT_MS = 3_000;
const LOOPBACK_HOSTNAME = /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1])$/;
/** Private and link-local addresses, and names that resolve only on a local network. */
const LOCAL_HOSTNAME =
  /^((10\.\d+|192\.168|169\.254|172\.(1[6-9]|2\d|3[01]))(\.\d+){2}|\[f[c-e].*]|[^.[]+|.+\.(local|lan|internal|home\.arpa))$/;

/** Under Local Network Access, a public page needs a permission to reach either of the other address spaces. */
type AddressSpace = 'public' | 'local' | 'loopback';

function getAddressSpace(url: string): AddressSpace {
  const hostname = URL.parse(url)?.hostname ?? 'localhost';
  if (LOOPBACK_HOSTNAME.test(hostname)) return 'loopback';
  return LOCAL_HOSTNAME.test(hostname) ? 'local' : 'public';
}

/**
 * Browsers report every failed `fetch` with the same error. This tells a denied Local Network Access permission, mixed
 * content, CORS and an unreachable server apart, and suggests a fix.
 */
export class FetchFailureDiagnoser {
  private cause: string | undefined;
  /** Undefined if the page needs no Local Network Access permission, or the browser has none. */
  private permission: PermissionStatus | undefined;
  private lastProbeMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly server: string,
    private readonly pageOrigin: string,
  ) {
    if (getAddressSpace(pageOrigin) === 'public' && new URL(server).origin !== pageOrigin) void this.queryPermission();
  }

  /** Returns the cause that is known so far. Any probe runs in the background, so that it never delays a retry. */
  describeFailure(headers: HeadersInit | undefined): string {
    const { protocol, host, origin } = new URL(this.server);
    const addressSpace = getAddressSpace(this.server);
    const isSecurePage = this.pageOrigin.startsWith('https:');
    const isDenied = this.permission?.state === 'denied';
    // Only a secure page can be granted the permission.
    const permissionAdvice = isSecurePage
      ? "Allow local network access in this site's settings, beside the address bar"
      : 'Open this page over https://, or from the server itself';
    if (isDenied && addressSpace !== 'public')
      return `the browser denies this page access to ${host} (Local Network Access). ${permissionAdvice}`;
    // A browser with the permission exempts local addresses from its mixed content check.
    const isExempt = addressSpace === 'loopback' || (addressSpace === 'local' && this.permission !== undefined);
    if (isSecurePage && protocol === 'http:' && !isExempt) {
      return `the browser blocks an http:// server from an https:// page (mixed content). Open this page over http://, or put ${host} behind HTTPS`;
    }
    if (origin !== this.pageOrigin && performance.now() - this.lastProbeMs > PROBE_INTERVAL_MS)
      void this.probeServer(headers);
    // A public name may resolve to a local address.
    const deniedNote =
      isDenied && isSecurePage ? `. If it is on the local network, the browser denies access. ${permissionAdvice}` : '';
    return this.cause ?? `nothing answers at ${host}${deniedNote}`;
  }

  private async queryPermission(): Promise<void> {
    const name = getAddressSpace(this.server) === 'loopback' ? 'loopback-network' : 'local-network';
    // The query rejects in a browser that does not have the permission.
    this.permission = await navigator.permissions
      ?.query({ name: name as PermissionName })
      .catch(createErrorLogger(`query the ${name} permission`));
  }

  private async probeServer(headers: HeadersInit | undefined): Promise<void> {
    this.lastProbeMs = Number.POSITIVE_INFINITY;
    const canFetch = (init: RequestInit) =>
      fetch(`${this.server}/live/ping`, {
        cache: 'no-store',
        signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
        ...init,
      }).then(
        () => true,
        (error: Error) => (error.name === 'TimeoutError' ? undefined : false),
      );
    const headerNames = [...new Headers(headers).keys()].join(' and ');
    if (!(await canFetch({ mode: 'no-cors' }))) this.cause = undefined;
    else if ((await canFetch({})) === false) {
      this.cause = `the server answers, but doesn't let pages from ${this.pageOrigin} read it (CORS). Start a relay with --allow-origin ${this.pageOrigin}. Behind a proxy, check that the service is up and that its replies carry Access-Control-Allow-Origin`;
    } else if (headerNames !== '' && (await canFetch({ headers, redirect: 'manual' })) === false) {
      this.cause = `the server doesn't let pages send it ${headerNames} (CORS). Add that to its Access-Control-Allow-Headers`;
    } else this.cause = undefined;
    this.lastProbeMs = performance.now();
  }
}
