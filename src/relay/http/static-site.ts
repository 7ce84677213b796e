import { hash } from 'node:crypto';
import { readFile } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { finished, type Readable } from 'node:stream';
import sirv from 'sirv';
import { TEAM_META_NAME } from '../../protocol/team';

const CONTENT_SECURITY_POLICY = [
  "default-src 'self'",
  "script-src 'self'",
  "worker-src 'self'",
  // React and uPlot set inline styles.
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data: blob:",
  "font-src 'self' data:",
  // The page's `?server=` parameter may name any server.
  "connect-src 'self' http: https: ws: wss:",
  "object-src 'none'",
  "base-uri 'none'",
  "form-action 'self'",
].join('; ');

export type SiteHandler = (request: IncomingMessage, response: ServerResponse, onNotFound: () => void) => void;

function setSiteHeaders(response: ServerResponse, path: string): void {
  // The page prefetches its chunks without an `Origin` header, but module requests send one. `Vary: Origin` would
  // make them miss the browser's cache.
  response.removeHeader('Vary');
  response.setHeader('Content-Security-Policy', CONTENT_SECURITY_POLICY);
  response.setHeader('X-Content-Type-Options', 'nosniff');
  response.setHeader('Referrer-Policy', 'no-referrer');
  if (path.startsWith('/assets/')) response.setHeader('Cache-Control', 'public, max-age=31536000, immutable');
}

/**
 * Creates the handler that serves the built dashboard from `directory`. The files contain no telemetry, so they need no
 * token. The page gets a `meta` element with `teamName`, from which it knows that a relay served it.
 */
export function createSiteHandler(directory: string, teamName: string): SiteHandler {
  const teamTag = `<meta name="${TEAM_META_NAME}" content="${encodeURIComponent(teamName)}" />`;
  const servePage: SiteHandler = (request, response, onNotFound) => {
    readFile(join(directory, 'index.html'), 'utf8', (error, html) => {
      if (error) return onNotFound();
      const page = html.replace('<head>', () => `<head>${teamTag}`);
      const etag = `W/"${hash('sha1', page, 'base64url')}"`;
      setSiteHeaders(response, '/');
      response.setHeader('ETag', etag).setHeader('Cache-Control', 'no-cache');
      if (request.headers['if-none-match'] === etag) response.writeHead(304).end();
      else response.setHeader('Content-Type', 'text/html;charset=utf-8').end(page);
    });
  };
  const serveFile = sirv(directory, {
    // Reads the file system on each request, so that a rebuild is served correctly without restarting the relay.
    dev: true,
    etag: true,
    gzip: true,
    setHeaders: setSiteHeaders,
  });
  return (request, response, onNotFound) => {
    if (/^\/(index\.html)?(\?|$)/.test(request.url ?? '')) return servePage(request, response, onNotFound);
    // sirv uses `pipe`, which neither closes the file when the response is aborted nor handles a read error.
    response.once('pipe', (file: Readable) => {
      file.on('error', () => response.destroy());
      finished(response, () => file.destroy());
    });
    serveFile(request, response, onNotFound);
  };
}
