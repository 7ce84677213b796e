/**
 * Returns a short, stable key for `definition`, from two 32-bit multiplicative hashes. A definition includes its
 * inputs' keys, and unhashed it could double in length with each channel in a chain. Snapshots store these keys, so the
 * algorithm must not change.
 */
export function hashDefinition(definition: string): string {
  let firstHash = 0x811c9dc5;
  let secondHash = definition.length;
  for (let index = 0; index < definition.length; index++) {
    firstHash = Math.imul(firstHash ^ definition.charCodeAt(index), 0x01000193);
    secondHash = Math.imul(((secondHash << 13) | (secondHash >>> 19)) ^ definition.charCodeAt(index), 0x9e3779b1);
  }
  return `#${(firstHash >>> 0).toString(36)}.${(secondHash >>> 0).toString(36)}`;
}
