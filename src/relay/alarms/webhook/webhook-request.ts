/** The HTTP request of each service. The URL is a secret, so no result of this file contains it. */
import { unescape as decodePercent } from 'node:querystring';
import type { WebhookMessage } from './message-text';

export const POST_TIMEOUT_MS = 10_000;
const NTFY_PRIORITIES = { info: '3', warning: '4', critical: '5' };
const JSON_HEADERS = { 'Content-Type': 'application/json' };
const DISCORD_SUPPRESS_EMBEDS = 4;

type RequestEncoder = (message: WebhookMessage) => { headers: Record<string, string>; body: string };

const ENCODERS = {
  // Slack's mentions and links are in angle brackets.
  slack: ({ text }) => ({
    headers: JSON_HEADERS,
    body: JSON.stringify({
      text: text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
      mrkdwn: false,
      unfurl_links: false,
      unfurl_media: false,
    }),
  }),
  // Discord renders no markup inside a code block, which only backticks can end.
  discord: ({ text }) => ({
    headers: JSON_HEADERS,
    body: JSON.stringify({
      content: `\`\`\`\n${text.replaceAll('`', "'")}\n\`\`\``,
      allowed_mentions: { parse: [] },
      flags: DISCORD_SUPPRESS_EMBEDS,
    }),
  }),
  ntfy: ({ text, severity }) => ({
    headers: {
      'Content-Type': 'text/plain; charset=utf-8',
      'X-Title': 'Pitwall',
      'X-Priority': NTFY_PRIORITIES[severity ?? 'info'],
    },
    body: text,
  }),
} satisfies Record<string, RequestEncoder>;

export interface WebhookOptions {
  url: URL;
  format: keyof typeof ENCODERS;
}

export interface PostFailure {
  cause: string;
  /** From the response's `Retry-After`. */
  retryAfterMs?: number;
}

/** The public ntfy server accepts 250 messages a day from an address, unless the user has a paid plan. */
export const hasDailyQuota = ({ url }: WebhookOptions): boolean => url.hostname === 'ntfy.sh';

function getRequestUrl({ url, format }: WebhookOptions): URL {
  const requestUrl = new URL(url.origin + url.pathname + url.search);
  if (format === 'discord') {
    // The URL that Discord shows has no API version, and its default version gives retry delays in ms.
    requestUrl.pathname = url.pathname.replace(/^\/api\/webhooks\//, '/api/v10/webhooks/');
    // Otherwise Discord also reports success for a message that it did not save.
    requestUrl.searchParams.set('wait', 'true');
  }
  return requestUrl;
}

/** Resolves to undefined if the receiver accepted `message`. A redirect is a failure, as it could lead to any host. */
export async function postMessage(
  { url, format }: WebhookOptions,
  message: WebhookMessage,
  signal: AbortSignal,
): Promise<PostFailure | undefined> {
  const { headers, body } = ENCODERS[format](message);
  const credentials = Buffer.from(decodePercent(`${url.username}:${url.password}`)).toString('base64');
  try {
    const response = await fetch(getRequestUrl({ url, format }), {
      method: 'POST',
      headers: url.username || url.password ? { ...headers, Authorization: `Basic ${credentials}` } : headers,
      body,
      redirect: 'manual',
      signal: AbortSignal.any([signal, AbortSignal.timeout(POST_TIMEOUT_MS)]),
    });
    await response.body?.cancel();
    if (response.ok) return undefined;
    return { cause: `HTTP ${response.status}`, retryAfterMs: Number(response.headers.get('retry-after')) * 1_000 || 0 };
  } catch (error) {
    // An error's message may contain the URL or its host.
    const { name, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    return { cause: name === 'TimeoutError' ? 'no response' : (cause?.code ?? 'no connection') };
  }
}
