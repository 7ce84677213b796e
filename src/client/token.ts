/** Returns an error message if `token` is not valid in an HTTP header. */
export function findTokenError(token: string | undefined): string | undefined {
  return token && !/^[!-~]+$/.test(token) ? 'a token must be ASCII, without spaces' : undefined;
}
