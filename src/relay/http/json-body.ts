import type { IncomingMessage } from 'node:http';
import * as v from 'valibot';
import { parseJson } from '../../protocol/record-buffer';
import { HttpError } from './http-error';

const MAX_BODY_BYTES = 256 * 1024;

/** Throws an {@link HttpError} once the body exceeds `maxBytes`. */
export async function* readBodyChunks(request: IncomingMessage, maxBytes: number): AsyncGenerator<Buffer> {
  let byteCount = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    byteCount += chunk.length;
    if (byteCount > maxBytes) throw new HttpError(413, `the body is larger than ${maxBytes} bytes`);
    yield chunk;
  }
}

/** Reads and validates a request's JSON body. Throws an {@link HttpError} that names the invalid field. */
export async function readJsonBody<Output>(
  request: IncomingMessage,
  schema: v.GenericSchema<unknown, Output>,
  maxBytes = MAX_BODY_BYTES,
): Promise<Output> {
  // An HTML form cannot send this type, so a cross-origin request needs a preflight.
  if (!/^application\/json\s*(?:;|$)/i.test(request.headers['content-type'] ?? ''))
    throw new HttpError(415, 'Content-Type must be application/json');
  const chunks: Buffer[] = [];
  for await (const chunk of readBodyChunks(request, maxBytes)) chunks.push(chunk);
  const body = parseJson(Buffer.concat(chunks).toString());
  if (body === undefined) throw new HttpError(400, 'the body is not valid JSON');
  const result = v.safeParse(schema, body, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new HttpError(400, `${(v.getDotPath(issue) ?? 'the body').slice(0, 100)} ${issue.message}`);
}
