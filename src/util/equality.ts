export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/**
 * Deep equality of primitives, arrays and plain objects. NaN equals NaN, and a property that is `undefined` equals one
 * that is absent, as after a round trip through JSON. Properties named in `ignoredKeys` are skipped at every depth.
 */
export function isEqual(a: unknown, b: unknown, ignoredKeys?: readonly string[]): boolean {
  if (a === b || Object.is(a, b)) return true;
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, index) => isEqual(item, b[index], ignoredKeys));
  if (!isRecord(a) || !isRecord(b)) return false;
  const isPropertyEqual = (key: string) => ignoredKeys?.includes(key) || isEqual(a[key], b[key], ignoredKeys);
  return (
    Object.keys(a).every(isPropertyEqual) &&
    Object.keys(b).every((key) => Object.hasOwn(a, key) || isPropertyEqual(key))
  );
}
