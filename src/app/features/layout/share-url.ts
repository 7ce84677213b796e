/** Encodes a layout in a URL as deflated JSON in base64url. It is in the fragment, which is never sent to a server. */
import { omitTemporaryPages } from '../../workspace/edits';
import { assertLayoutSize, LayoutError, parseLayout, parseLayoutJson } from '../../workspace/parse-layout';
import type { Layout } from '../../workspace/schema';

/**
 * Deflate compresses by at most about 1,000:1, so one slice cannot expand far beyond the size limit before it is
 * checked.
 */
const SLICE_BYTES = 1024;

export async function encodeLayout(layout: Layout): Promise<string> {
  const compressed = new Blob([JSON.stringify(omitTemporaryPages(layout))])
    .stream()
    .pipeThrough(new CompressionStream('deflate'));
  const bytes = new Uint8Array(await new Response(compressed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  return base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

async function inflate(text: string): Promise<string> {
  const bytes = Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (byte) => byte.charCodeAt(0));
  let offset = 0;
  const slices = new ReadableStream<BufferSource>({
    pull(controller) {
      if (offset < bytes.length) controller.enqueue(bytes.subarray(offset, offset + SLICE_BYTES));
      else controller.close();
      offset += SLICE_BYTES;
    },
  });
  const reader = slices
    .pipeThrough(new DecompressionStream('deflate'))
    .pipeThrough(new TextDecoderStream())
    .getReader();
  let json = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    json += chunk.value;
    assertLayoutSize(json.length);
  }
  return json;
}

export async function decodeLayout(text: string): Promise<Layout> {
  const json = await inflate(text).catch((error) => {
    throw error instanceof LayoutError ? error : new LayoutError('the link is incomplete or damaged', { cause: error });
  });
  return parseLayout(parseLayoutJson(json));
}

interface ShareUrlOptions {
  /** The current page's URL. Only its origin and path are used, so a token cannot leak into the link. */
  pageUrl: URL;
  server: string;
  vehicles: readonly string[];
  /** Without it, the link opens the team's layout. */
  layout: Layout | undefined;
  pageId: string;
  /** Additional query parameters, such as `kiosk`. */
  query: Record<string, string>;
  /** Read-only tokens, by the name of their parameter in the fragment. */
  readTokens?: Record<string, string> | undefined;
}

export async function createShareUrl({
  pageUrl,
  server,
  vehicles,
  layout,
  pageId,
  query,
  readTokens,
}: ShareUrlOptions): Promise<string> {
  const url = new URL(pageUrl.pathname, pageUrl.origin);
  const isDefaultServer = new URL('.', url).href === `${server}/`;
  const parameters = {
    ...(!isDefaultServer && { server }),
    ...(vehicles.length > 0 && { vehicle: vehicles.join() }),
    ...query,
  };
  url.search = new URLSearchParams(parameters).toString();
  url.hash = new URLSearchParams({
    page: pageId,
    ...readTokens,
    ...(layout && { layout: await encodeLayout(layout) }),
  }).toString();
  return url.href;
}
