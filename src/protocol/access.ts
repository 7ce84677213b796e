/** What the relay tells a client about its permissions. */
import * as v from 'valibot';

export const ACCESS_PATH = '/live/access';
/** Lets a page recognize a read-only token without asking the relay. */
export const READ_TOKEN_PREFIX = 'read-only-';

export const AccessStatusSchema = v.object({
  /** Why the request's token and origin may only read. */
  writeError: v.optional(v.string()),
  /** Absent if reading needs no token. */
  readToken: v.optional(v.string()),
});
export type AccessStatus = v.InferOutput<typeof AccessStatusSchema>;
