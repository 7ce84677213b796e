const MAX_LISTED_NAMES = 3;

/** Lists the first few of `names` and counts the others, such as `a, b, c and 2 more`. */
export function formatNameList(names: readonly string[]): string {
  const suffix = names.length > MAX_LISTED_NAMES ? ` and ${names.length - MAX_LISTED_NAMES} more` : '';
  return names.slice(0, MAX_LISTED_NAMES).join(', ') + suffix;
}
