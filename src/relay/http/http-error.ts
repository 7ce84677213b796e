import { RequestError } from '../../protocol/request';
import { ArchiveError, InvalidLogError } from '../history/history-archive';
import { RunError } from '../runs/run-error';

const STATUS_BY_RUN_ERROR = { not_found: 404, conflict: 409, busy: 429 } as const;

/** A handler throws this before it starts its response. The router sends the message as JSON, with `status`. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Converts an expected error of a handler. Returns undefined for any other, whose message is not for the client. */
export function toHttpError(error: unknown): HttpError | undefined {
  if (error instanceof RequestError || error instanceof InvalidLogError) return new HttpError(400, error.message);
  if (error instanceof RunError) return new HttpError(STATUS_BY_RUN_ERROR[error.reason], error.message);
  if (error instanceof ArchiveError) return new HttpError(503, error.message);
  return error instanceof HttpError ? error : undefined;
}
