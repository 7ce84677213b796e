/** Returns a random id. Unlike `crypto.randomUUID`, it works outside a secure context. */
export function createId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(2)), (part) => part.toString(36)).join('');
}
