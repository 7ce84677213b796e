/** Reads the token from a URL fragment, so that the URL that a relay prints works as `--server`. */
export const getTokenFromUrl = (url: string): string | undefined =>
  new URLSearchParams(url.split('#')[1]).get('token') ?? undefined;
