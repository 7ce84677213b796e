/** Matches names such as `imu_accel_lat` and `g_long`, which are not coordinates. */
const NON_POSITION_PATTERN = /acc|force|vel|speed|err|(^|[^a-z])g([^a-z]|$)/;

const DEGREES_PATTERN = /deg/i;
const SUBDEGREE_PATTERN = /min|sec|frac/i;

/** Removes the parts of a coordinate that a logger has split into whole degrees, minutes and so on. */
function omitSplitParts(names: readonly string[]): readonly string[] {
  const partPatterns = [DEGREES_PATTERN, SUBDEGREE_PATTERN];
  const isSplit = partPatterns.every((pattern) => names.some((name) => pattern.test(name)));
  return isSplit ? names.filter((name) => !partPatterns.some((pattern) => pattern.test(name))) : names;
}

function findCoordinateName(
  names: readonly string[],
  fullPattern: RegExp,
  abbreviationPattern: RegExp,
): string | undefined {
  const toSnakeCase = (name: string) => name.replace(/([a-z]|GPS)([A-Z])/g, '$1_$2').toLowerCase();
  const candidates = names.filter((name) => !NON_POSITION_PATTERN.test(toSnakeCase(name)));
  const matches = [fullPattern, abbreviationPattern].flatMap((pattern) =>
    candidates.filter((name) => pattern.test(toSnakeCase(name))),
  );
  return omitSplitParts(matches)[0] ?? matches[0];
}

/** Returns the names of the latitude and longitude signals, from `settings` or else inferred from `names`. */
export function findPositionSignals(
  names: readonly string[],
  settings: { latitude?: string; longitude?: string } = {},
) {
  return {
    latitude: settings.latitude ?? findCoordinateName(names, /latitude/, /(^|[^a-z]|gps)lat([^a-z]|$)/),
    longitude: settings.longitude ?? findCoordinateName(names, /longitude/, /(^|[^a-z]|gps)(lon|long|lng)([^a-z]|$)/),
  };
}
