import { findPatternError, splitPatterns } from '../../protocol/glob';
import { trimTrailingSlashes } from '../../protocol/request';
import { parseTimeUs } from '../../protocol/signal';
import { parseDurationUs } from '../../time/duration';
import type { Span } from '../../time/span';
import { createServiceContext } from '../ui/service-context';
import type { ThemeName } from '../ui/theme';
import { DEFAULT_WINDOW_US, MAX_WINDOW_US, MIN_WINDOW_US } from './view';

/** The parsed query parameters of the page's URL. */
export interface UrlParams {
  /** The server's base URL, to which `/live/sse` is appended. It has no trailing slash. */
  server: string;
  /** The base URL of Mapache's query service, if it is not `server`. */
  history: string | undefined;
  vehicles: string[];
  /** The vehicle that is selected at first. */
  selected: string | undefined;
  signals: string[];
  /** Patterns to subscribe to in addition to those of the layout. */
  collect: string[];
  plots: string[][];
  windowUs: number;
  theme: ThemeName | undefined;
  transport: 'sse' | 'ws' | undefined;
  isKiosk: boolean;
  /** How long kiosk mode shows each page. */
  rotateUs: number | undefined;
  /** Identifies this screen among the connected walls. */
  wallName: string | undefined;
  /** The run to open. */
  runId: string | undefined;
  /** The range of the server's history to open. */
  range: Span | undefined;
  /** A user-facing message for each invalid parameter. */
  warnings: string[];
}

/**
 * Normalizes a typed or pasted server address to an HTTP(S) base URL, or returns undefined if `text` is invalid. A path
 * is resolved against `pageUrl`.
 */
export function parseServerUrl(text: string, pageUrl: URL): string | undefined {
  const trimmed = text.trim();
  const urlText = /^([a-z]+:\/\/|[./]|$)/i.test(trimmed) ? trimmed || '.' : `${pageUrl.protocol}//${trimmed}`;
  if (!URL.canParse(urlText, pageUrl)) return undefined;
  const { protocol, origin, pathname } = new URL(urlText.replace(/^ws/i, 'http'), pageUrl);
  const pathPrefix = trimTrailingSlashes(trimTrailingSlashes(pathname).replace(/\/(live\/(sse|ws)|query\/pairs)$/, ''));
  return /^https?:$/.test(protocol) ? origin + pathPrefix : undefined;
}

export function parseUrlParams(pageUrl: URL): UrlParams {
  const query = pageUrl.searchParams;
  const warnings: string[] = [];
  const vehicles = splitPatterns(query.getAll('vehicle').join());
  const parsePatternList = (list: string) =>
    splitPatterns(list).filter((pattern) => {
      const error = findPatternError([pattern]);
      if (error) warnings.push(`The pattern “${pattern}” in the address is ignored: ${error.reason}.`);
      return !error;
    });
  const readParam = <T>(name: string, parse: (text: string) => T | undefined, expected: string): T | undefined => {
    const text = query.get(name);
    const value = text === null ? undefined : parse(text);
    if (text !== null && value === undefined)
      warnings.push(`“${name}=${text}” in the address is ignored: it must be ${expected}.`);
    return value;
  };
  const readEnumParam = <T extends string>(name: string, ...options: T[]) =>
    readParam(name, (text) => options.find((option) => option === text.toLowerCase()), options.join(' or '));
  const parseWindowUs = (text: string) => {
    const windowUs = parseDurationUs(/^\d+$/.test(text) ? `${text}s` : text);
    return windowUs !== undefined && windowUs >= MIN_WINDOW_US && windowUs <= MAX_WINDOW_US ? windowUs : undefined;
  };
  const readRange = (): Span | undefined => {
    // An unescaped + in a query string is decoded as a space.
    const parseTime = (text: string) => parseTimeUs(text.replace(' ', '+')) || undefined;
    const [fromUs, toUs] = ['from', 'to'].map((name) =>
      readParam(name, parseTime, 'a time such as 2027-01-31T14:05:00Z'),
    );
    if (fromUs !== undefined && toUs !== undefined && fromUs < toUs) return { fromUs, toUs };
    if (fromUs !== undefined || toUs !== undefined)
      warnings.push('The range in the address is ignored: it needs “from” and a later “to”.');
    return undefined;
  };
  return {
    server:
      readParam('server', (text) => parseServerUrl(text, pageUrl), 'an http or https address') ??
      parseServerUrl('', pageUrl) ??
      '',
    history:
      query.get('history') === ''
        ? undefined
        : readParam('history', (text) => parseServerUrl(text, pageUrl), 'an http or https address'),
    vehicles,
    selected: readParam(
      'selected',
      (id) => (vehicles.length === 0 || vehicles.includes(id) ? id : undefined),
      vehicles.join(' or '),
    ),
    signals: parsePatternList(query.getAll('signals').join()),
    collect: parsePatternList(query.getAll('collect').join()),
    plots: query
      .getAll('plot')
      .map(parsePatternList)
      .filter((patterns) => patterns.length > 0),
    windowUs: readParam('window', parseWindowUs, 'from 5s to 30m') ?? DEFAULT_WINDOW_US,
    theme: readEnumParam('theme', 'dark', 'light'),
    transport: readEnumParam('transport', 'sse', 'ws'),
    isKiosk: query.has('kiosk') && !['0', 'false'].includes(query.get('kiosk')!),
    rotateUs: readParam('rotate', parseWindowUs, 'from 5s to 30m'),
    wallName: query.get('wall')?.trim() || undefined,
    runId: query.get('run') || undefined,
    range: readRange(),
    warnings,
  };
}

/** The parameters in the fragment of the page's URL, which no server receives. */
export function getFragmentParams(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

export const [provideUrlParams, useUrlParams] = createServiceContext<UrlParams>('UrlParams');
