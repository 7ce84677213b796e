import { createHash, scryptSync, timingSafeEqual } from 'node:crypto';

/** Compares in constant time, so that timing reveals nothing about `secret`. */
export function isSecretEqual(candidate: string, secret: string): boolean {
  const computeDigest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(computeDigest(candidate), computeDigest(secret));
}

/**
 * Returns the secret for `purpose` that belongs to `token`, so that replicas with one token agree on it. The hash is slow
 * because `token` may be a password that a user chose, which the holder of the result must not be able to guess.
 */
export function deriveSecret(token: string, purpose: string): string {
  return scryptSync(token, `pitwall ${purpose}`, 18).toString('hex');
}
